/* A data table as a stream of record batches, in Apache Arrow's C stream interface. */
#ifndef ETS_VIEWS_OUTPUT_ARROW_H
#define ETS_VIEWS_OUTPUT_ARROW_H

#include "views/output/data_table.h"

/* The interface is these three layouts. They never change, and each program declares them for itself. */
struct ArrowSchema {
    const char *format, *name, *metadata;
    int64_t flags, n_children;
    struct ArrowSchema **children, *dictionary;
    void (*release)(struct ArrowSchema *schema);
    void *private_data;
};

struct ArrowArray {
    int64_t length, null_count, offset, n_buffers, n_children;
    const void **buffers;
    struct ArrowArray **children, *dictionary;
    void (*release)(struct ArrowArray *array);
    void *private_data;
};

struct ArrowArrayStream {
    int (*get_schema)(struct ArrowArrayStream *stream, struct ArrowSchema *out);
    int (*get_next)(struct ArrowArrayStream *stream, struct ArrowArray *out);
    const char *(*get_last_error)(struct ArrowArrayStream *stream);
    void (*release)(struct ArrowArrayStream *stream);
    void *private_data;
};

/* The stream holds the table until it is released. Returns false if there is no memory. */
bool ets_open_arrow_stream(ets_data_table *table, struct ArrowArrayStream *stream);

#endif
