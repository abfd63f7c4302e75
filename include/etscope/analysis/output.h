/* Where an answer goes, and in what form. */
#ifndef ETSCOPE_ANALYSIS_OUTPUT_H
#define ETSCOPE_ANALYSIS_OUTPUT_H

#include <etscope/analysis/table.h>

typedef enum ets_output_format {
    ETS_FORMAT_TEXT = 0,
    ETS_FORMAT_JSON = 1,
    ETS_FORMAT_CSV = 2,
    ETS_FORMAT_MARKDOWN = 3,
} ets_output_format;

typedef struct ets_output {
    size_t size; /* sizeof(ets_output) */
    ets_output_format format;
    uint32_t width; /* Columns that text must fit in. 0 is no limit. */
    /* A file that appears whole or not at all, and must not be one of the profile's. NULL uses `write`. */
    const char *path;
    ets_write_fn write;
    /* Takes each warning, which may quote a file, so escape it for display. NULL drops them. */
    void (*warn)(void *context, const char *message);
    void *context; /* For `write` and `warn`. */
    /* If not NULL, it gets the answer's rows, or NULL on failure, and only `warn` and `context` are used
     * besides. Close the table with ets_data_table_close. A question that has no CSV form refuses this. */
    ets_data_table **table;
} ets_output;

#endif
