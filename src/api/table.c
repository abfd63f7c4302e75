#include <etscope/analysis/table.h>

#include "views/output/data_table.h"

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

void ets_data_table_close(ets_data_table *table) {
    ets_arena_close(table ? table->arena : NULL);
}
