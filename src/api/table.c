#include <etscope/analysis/table.h>

#include "views/output/arrow.h"

size_t ets_data_table_row_count(const ets_data_table *table) {
    return table ? table->row_count : 0;
}

const ets_data_column *ets_data_table_column_at(const ets_data_table *table, size_t column) {
    return table && column < table->columns.count ? &table->columns.items[column].published : NULL;
}

const ets_data_column *ets_data_table_find(const ets_data_table *table, const char *name) {
    for (size_t i = 0; table && i < table->columns.count; i++) {
        if (ets_same_text(table->columns.items[i].published.name, name)) {
            return &table->columns.items[i].published;
        }
    }
    return NULL;
}

ets_status ets_data_table_stream(ets_data_table *table, struct ArrowArrayStream *stream, ets_error *error) {
    if (stream) {
        *stream = (struct ArrowArrayStream){0};
    }
    if (!table || !stream) {
        return ets_fail(error, ETS_INVALID_ARGUMENT, "a stream needs a table, and somewhere to be put");
    }
    return ets_open_arrow_stream(table, stream)
               ? ETS_OK
               : ets_fail(error, ETS_OUT_OF_MEMORY, "there is not enough memory for an Arrow stream");
}

void ets_data_table_close(ets_data_table *table) {
    if (table) {
        ets_data_table_let_go(table);
    }
}
