/* The rows of any question, as typed columns. Set `table` in the ets_output that you give to a question, and
 * it makes one of these in place of writing. The rows and columns are those of the question's CSV:
 *
 *     ets_data_table *table;
 *     ets_output output = {.size = sizeof output, .table = &table};
 *     if (ets_write_diff(profile, baseline, NULL, &output, NULL, &error) == ETS_OK) {
 *         const double *changes = ets_data_table_find(table, "change")->numbers;
 *         ...
 *         ets_data_table_close(table);
 *     }
 */
#ifndef ETSCOPE_ANALYSIS_TABLE_H
#define ETSCOPE_ANALYSIS_TABLE_H

#include <etscope/status.h>

#ifdef __cplusplus
extern "C" {
#endif

/* It is a copy, so it may outlive its profile. It never changes, so threads may share it. */
typedef struct ets_data_table ets_data_table;

/* Later versions may add types. Pass over a column whose type you do not know. */
typedef enum ets_data_type {
    ETS_DATA_TEXT = 0,    /* In `texts`. A list is one text, joined as in CSV. */
    ETS_DATA_NUMBER = 1,  /* In `numbers`. */
    ETS_DATA_INTEGER = 2, /* In `integers`. */
    ETS_DATA_BOOL = 3,    /* In `integers`, as 0 or 1. */
} ets_data_type;

/* The library owns it, and later versions add fields at the end. Each array has an item for each row. */
typedef struct ets_data_column {
    size_t size;
    const char *name;
    const char *meaning; /* One sentence, with the unit if there is one. */
    ets_data_type type;
    const uint8_t *known;     /* 0 where the value is not known. It is then NULL, NaN or 0. */
    const char *const *texts; /* As stored, so they may not be valid UTF-8. */
    const double *numbers;
    const int64_t *integers;
} ets_data_column;

ETS_API size_t ets_data_table_row_count(const ets_data_table *table);

/* These return NULL if there is no such column. What they return lives as long as the table. */
ETS_API const ets_data_column *ets_data_table_column_at(const ets_data_table *table, size_t column);
ETS_API const ets_data_column *ets_data_table_find(const ets_data_table *table, const char *name);

/* Apache Arrow's C stream interface. Its own header, or nanoarrow's, defines the struct. */
struct ArrowArrayStream;

/* Fills `stream` with the table's rows, in batches. The columns are utf8, float64, int64 and boolean, with
 * nulls for what is not known and with their meanings as metadata. A byte that is not UTF-8 is spelled out,
 * as \xff. The stream may outlive the table, and its batches may outlive it: release each through its own
 * callback. A table may give any number of streams. On failure the stream is marked as released. */
ETS_API ets_status ets_data_table_stream(ets_data_table *table, struct ArrowArrayStream *stream,
                                         ets_error *error);

/* Takes NULL. */
ETS_API void ets_data_table_close(ets_data_table *table);

#ifdef __cplusplus
}
#endif

#endif
