/* A trace as ExecuTorch's Inspector presents it: runs with the same events form a block, and each event of
 * a block has a sample from every run. docs/compatibility.md lists where the two differ. */
#ifndef ETSCOPE_ANALYSIS_INSPECT_H
#define ETSCOPE_ANALYSIS_INSPECT_H

#include <etscope/analysis/output.h>
#include <etscope/analysis/profile.h>
#include <stdbool.h>

#ifdef __cplusplus
extern "C" {
#endif

typedef enum ets_time_scale {
    ETS_SCALE_DEFAULT = 0,
    ETS_SCALE_NS = 1,
    ETS_SCALE_US = 2,
    ETS_SCALE_MS = 3,
    ETS_SCALE_S = 4,
    ETS_SCALE_CYCLES = 5, /* For both source and target, or neither. */
} ets_time_scale;

typedef struct ets_inspect_options {
    size_t size;             /* sizeof(ets_inspect_options) */
    ets_time_scale source;   /* Of the ticks. By default, the profile's tick rate if it has one, or ns. */
    ets_time_scale target;   /* Of the samples. By default, ms. */
    bool delegate_metadata;  /* Adds a column of decoded metadata to the table. */
    bool requires_etrecord;  /* Fails unless the profile has one, or a bundled program in its place. */
    bool converts_delegated; /* The caller scales delegated events' ticks itself, so needs no warning of their
                                units. */
} ets_inspect_options;

/* The library owns the structs from here on, which live as long as the inspection. Later versions add
 * fields at their ends, so they come in arrays of pointers. */

typedef struct ets_inspected_module {
    size_t size;
    const char *key, *path, *class_name;
} ets_inspected_module;

/* A node of the ETRecord's graph. Events that share a node point to the same struct. */
typedef struct ets_inspected_node {
    size_t size;
    const char *name;
    const char *op_type;
    const char *stack_trace;                    /* NULL if it has none. */
    const ets_inspected_module *const *modules; /* Outermost first. NULL if it has no module stack. */
    size_t module_count;
} ets_inspected_node;

typedef enum ets_inspected_kind {
    ETS_INSPECTED_NONE = 0, /* Also a tensor whose elements are not to be had. */
    ETS_INSPECTED_INT = 1,
    ETS_INSPECTED_BOOL = 2,
    ETS_INSPECTED_DOUBLE = 3,
    ETS_INSPECTED_TENSOR = 4,
    ETS_INSPECTED_LIST = 5,
} ets_inspected_kind;

typedef struct ets_inspected_value {
    size_t size;
    ets_inspected_kind kind;
    int64_t integer; /* For an int or a bool. */
    double real;
    const char *type; /* Of a tensor's elements, as PyTorch spells it: "float32". */
    const int64_t *sizes;
    size_t rank;
    size_t byte_count;                              /* What ets_inspected_value_copy writes. */
    const struct ets_inspected_value *const *items; /* Of a list. */
    size_t item_count;
} ets_inspected_value;

typedef struct ets_inspected_event {
    size_t size;
    const char *name;          /* Its delegate id or name, if it has one. */
    int32_t instruction;       /* As stored. */
    int32_t delegate_id;       /* -1 if there is none. */
    const char *delegate_name; /* NULL if there is none. */

    /* In run order. An event that is only logged values has no samples, and its statistics are NaN. */
    size_t sample_count;
    const double *samples;         /* Durations in the target scale. */
    const uint64_t *starts, *ends; /* Ticks as stored. */
    double p10, p50, p90, mean, min, max;
    const uint8_t *const *metadata; /* A delegate's bytes for each sample. NULL if no sample has any. */
    const size_t *metadata_sizes;

    /* From the ETRecord. */
    const char *backend;     /* NULL unless it is a delegate call or a delegated event. */
    const uint32_t *handles; /* NULL if the ETRecord does not map it. */
    size_t handle_count;
    bool has_handle_list; /* Otherwise there is one handle, stored by itself. */
    uint32_t output_count;
    const ets_inspected_node *const *nodes; /* For each handle in turn, repeats included. */
    size_t node_count;

    const ets_inspected_value *values; /* A list: what the first run logged. NULL if nothing. */
} ets_inspected_event;

typedef struct ets_inspected_block {
    size_t size;
    const char *name;
    const char *method;    /* NULL if unknown. */
    int32_t bundled_input; /* As stored: -1 if there is none. */
    const ets_inspected_event *const *events;
    size_t event_count;
    const ets_inspected_value *outputs; /* A list, from the first run that logged any. NULL if none did. */
    /* A list: the outputs of test case `test_case` in the ETRecord or bundled program. NULL if there is
     * none. Without `bundled_input`, the case is the one nearest to `outputs`, or else the last. */
    const ets_inspected_value *reference_outputs;
    size_t test_case;
} ets_inspected_block;

/* It never changes once open, so threads may share it. */
typedef struct ets_inspection ets_inspection;

/* `options` may be NULL. On failure `*inspection` is NULL. */
ETS_API ets_status ets_inspection_open(ets_inspection **inspection, const ets_profile *profile,
                                       const ets_inspect_options *options, ets_error *error);

/* Close it before its profile. Takes NULL. */
ETS_API void ets_inspection_close(ets_inspection *inspection);

/* These return NULL past the end. A warning may quote a file, so escape it for display. */
ETS_API const ets_inspected_block *ets_inspection_block_at(const ets_inspection *inspection, size_t block);
ETS_API const char *ets_inspection_warning_at(const ets_inspection *inspection, size_t warning);

/* Writes a tensor's `byte_count` bytes in row-major order, whatever its strides were. */
ETS_API void ets_inspected_value_copy(const ets_inspected_value *tensor, void *bytes);

typedef enum ets_inspection_part {
    ETS_INSPECTION_TABLE = 0,      /* In the output's format, with the warnings. Text is a box grid. */
    ETS_INSPECTION_TSV = 1,        /* The table as the Inspector saves it. */
    ETS_INSPECTION_COMPARISON = 2, /* SNR, MSE and cosine similarity of outputs to the reference, as text. */
} ets_inspection_part;

ETS_API ets_status ets_inspection_write(const ets_inspection *inspection, ets_inspection_part part,
                                        const ets_output *output, ets_error *error);

#ifdef __cplusplus
}
#endif

#endif
