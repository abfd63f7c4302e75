/* Rows gathered into typed columns, for the public ets_data_table. */
#ifndef ETS_VIEWS_OUTPUT_DATA_TABLE_H
#define ETS_VIEWS_OUTPUT_DATA_TABLE_H

#include <stdatomic.h>

#include "base/keys.h"
#include "views/output/fields.h"

typedef struct ets_gathered_column {
    ets_data_column published; /* Its arrays are those below. */
    size_t field;
    ETS_LIST(uint8_t) known;
    ets_texts texts;
    ETS_LIST(double) numbers;
    ETS_LIST(int64_t) integers;
} ets_gathered_column;

/* Start one zeroed, with an arena of its own. */
struct ets_data_table {
    ets_arena *arena;
    const ets_fields *fields; /* NULL until a view begins it. */
    ETS_LIST(ets_gathered_column) columns;
    size_t row_count;
    ets_keys texts; /* Most texts repeat, and each is kept once. */
    /* The caller and each Arrow stream hold the table. This is their number less one. */
    atomic_size_t other_holders;
};

void ets_data_table_begin(ets_data_table *table, const ets_fields *fields);

/* `scratch` is for making the row's values, which the table then copies. */
void ets_data_table_add(ets_data_table *table, ets_arena *scratch, const void *row);

/* The last holder to let go frees the table. */
void ets_data_table_let_go(ets_data_table *table);

#endif
