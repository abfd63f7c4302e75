/* A tensor's elements, of any scalar type and in any layout, read where they lie. */
#ifndef ETS_ANALYSIS_NUMERICS_ELEMENTS_H
#define ETS_ANALYSIS_NUMERICS_ELEMENTS_H

#include "base/file.h"
#include "formats/traces/trace.h"

/* Only ets_resolve_tensor makes one, so every element is known to lie within `bytes`. */
typedef struct ets_elements {
    ets_shape shape;
    const int64_t *strides; /* NULL if they lie in row-major order. */
    bool dense;             /* In some order, they fill `bytes` with no gaps. */
    size_t count;
    ets_bytes bytes; /* May be unaligned. */

    /* The caller may set these. */
    double scale, zero_point; /* Unless `scale` is 0, an element reads as (stored - zero_point) * scale. */
    ets_mapping mapping;      /* The file that `bytes` are in, for ets_release_elements. */
} ets_elements;

typedef enum ets_presence {
    ETS_PRESENT,
    ETS_ONLY_SUMMARY,    /* The trace's tensor has `summary`. */
    ETS_NOT_KEPT,        /* The recorder's sink had no room. */
    ETS_NO_DEBUG_BUFFER, /* It is in a debug buffer, and none was given. */
    ETS_OUT_OF_BOUNDS,   /* It passes the end of its data: the file is cut short, or is another trace's. */
    ETS_UNREADABLE,      /* Its type is unknown, complex or packed, or its sizes or strides are impossible. */
} ets_presence;

enum {
    ETS_MAX_READ_RANK = 32
};

/* Finds a tensor's elements. With none given, `debug_buffer` is zeroed. Unless the tensor is present,
 * `elements` has its shape and a count of 0. */
ets_presence ets_resolve_tensor(const ets_trace_tensor *tensor, ets_bytes debug_buffer,
                                ets_elements *elements);

/* For a cell or a message: "dropped by the recorder", "no debug buffer" and so on. */
const char *ets_presence_text(ets_presence presence);

/* An int, a bool or a double as a stored tensor of rank 0, which points into `value`. */
ets_trace_tensor ets_scalar_as_tensor(const ets_trace_value *value);

/* These take `count` elements from `first`, in row-major order whatever the strides. The range must lie
 * within the tensor. The first gives their values, and the second their bytes. */
void ets_read_elements(const ets_elements *elements, size_t first, size_t count, double *values);
void ets_copy_elements(const ets_elements *elements, size_t first, size_t count, void *bytes);

/* Keeps memory bounded in a pass over a mapped file: call it after each range, from first to last, and now
 * and then it gives back the pages behind. Those of a tensor with strides go only at its end. */
void ets_release_elements(const ets_elements *elements, size_t first, size_t count);

/* Whether the type is one of floating point. */
bool ets_scalar_is_real(int type);

#endif
