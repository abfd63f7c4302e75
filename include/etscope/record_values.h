/* Records the values that a model computes: tensors, lists of tensors and scalars. Freestanding. */
#ifndef ETSCOPE_RECORD_VALUES_H
#define ETSCOPE_RECORD_VALUES_H

#include <etscope/record.h>

#ifdef __cplusplus
extern "C" {
#endif

#define ETS_MAX_TENSOR_RANK 16

typedef struct ets_tensor_view {
    int32_t scalar_type; /* ExecuTorch's ScalarType: 1 is int8, 5 half, 6 float, 15 bfloat16, and so on. */
    uint32_t rank;       /* Up to ETS_MAX_TENSOR_RANK. */
    const int64_t *sizes;
    const int64_t *strides; /* In elements: any order of the dimensions, with no gaps. NULL is row-major. */
    const void *data;       /* NULL records the tensor as missing. */
} ets_tensor_view;

/* The numbers are an ETDump's. */
enum {
    ETS_RECORD_INT = 1,
    ETS_RECORD_BOOL = 2,
    ETS_RECORD_FLOAT = 3,
    ETS_RECORD_DOUBLE = 4,
    ETS_RECORD_TENSOR = 5,
    ETS_RECORD_TENSOR_LIST = 6
};

enum {
    ETS_RECORD_OUTPUT = 1,   /* An output of the program. */
    ETS_RECORD_DELEGATED = 2 /* Logged by a delegate, and known by its name or, if that is NULL, its id. */
};

/* Everything that it points to is copied or stored before the call returns. */
typedef struct ets_value_view {
    uint32_t size;  /* sizeof(ets_value_view) */
    uint32_t type;  /* ETS_RECORD_INT and the like. */
    uint32_t flags; /* ETS_RECORD_OUTPUT, ETS_RECORD_DELEGATED. */
    int32_t chain;
    int32_t instruction;
    int32_t delegate_id;
    const char *delegate_name;
    int64_t integer; /* Of an int or a bool. */
    double real;     /* Of a float or a double. */
    const ets_tensor_view *tensors;
    size_t tensor_count; /* 1 for a tensor. */
} ets_value_view;

/* Where tensor data goes. `store` takes a whole tensor, sets `*offset` to its place in the debug buffer
 * and returns 0; or it returns anything else, and the tensor is counted and recorded as missing. The two
 * sinks below take no lock, so recorders on different threads cannot share one. */
typedef struct ets_sink {
    int (*store)(void *context, const void *data, size_t size, uint64_t *offset);
    void *context;
} ets_sink;

typedef struct ets_id_range {
    int32_t first;
    int32_t last; /* Included. */
} ets_id_range;

/* All zeros, apart from `size`, stores every tensor inside the journal, which then needs no other file. */
typedef struct ets_value_options {
    uint32_t size; /* sizeof(ets_value_options) */
    /* Keep only each tensor's least, greatest and mean value and its counts of NaN and infinity. */
    bool summaries_only;
    ets_sink sink;
    /* With names or ranges, only program outputs and the values that match one are recorded. A name is
     * matched whole against a delegate's name, and may hold `*` for any text. A range is matched against
     * a delegate's integer id, or against the instruction of a value that is not delegated. */
    const char *const *names;
    size_t name_count;
    const ets_id_range *ranges;
    size_t range_count;
} ets_value_options;

/* `options` may be NULL. Returns ETS_NOT_FOUND if recording is off or a filter left the value out,
 * ETS_FULL if the value or some of its data was dropped, which is counted, or ETS_INVALID_ARGUMENT.
 * Inside a journal a value holds up to 128 MiB, and under the ring and stream policies up to a chunk. */
ETS_API ets_status ets_record_value(ets_recorder *recorder, const ets_value_options *options,
                                    const ets_value_view *value);

/* A sink that fills a buffer. Set `memory` and `capacity`; the first `used` bytes are the debug buffer. */
typedef struct ets_buffer_sink {
    void *memory;
    size_t capacity;
    size_t used;
} ets_buffer_sink;

/* Each tensor starts at a multiple of 64 bytes, after zeros. `state` must outlive the sink. */
ETS_API ets_sink ets_sink_to_buffer(ets_buffer_sink *state);

/* A sink that hands tensors, end to end, to `write`. For a file, use ets_write_to_file() in host.h. */
typedef struct ets_callback_sink {
    ets_write_fn write;
    void *context;
    uint64_t used;
    bool failed; /* Once `write` refuses, later offsets would be in doubt, so later tensors are dropped. */
} ets_callback_sink;

/* Set `write` and `context`, and zero the rest. `state` must outlive the sink. */
ETS_API ets_sink ets_sink_to_callback(ets_callback_sink *state);

#ifdef __cplusplus
}
#endif

#endif
