#include "views/output/data_table.h"

void ets_data_table_begin(ets_data_table *table, const ets_fields *fields) {
    table->fields = fields;
    for (size_t i = 0; i < fields->count; i++) {
        const ets_field *field = &fields->items[i];
        if (field->formats & ETS_IN_CSV) {
            ets_data_column column = {sizeof column, field->name, field->meaning, field->type->column};
            ETS_PUSH(table->arena, table->columns, (ets_gathered_column){column, i});
        }
    }
}

static const char *keep_text(ets_data_table *table, const char *text) {
    uint32_t index = ets_keys_add_text(table->arena, &table->texts, text);
    return table->texts.list.items[index].text;
}

void ets_data_table_add(ets_data_table *table, ets_arena *scratch, const void *row) {
    for (size_t i = 0; i < table->columns.count; i++) {
        ets_gathered_column *column = &table->columns.items[i];
        ets_cell cell = table->fields->get(scratch, row, column->field);
        if (column->published.type == ETS_DATA_TEXT) {
            const ets_field_type *type = table->fields->items[column->field].type;
            const char *text = cell.is_known ? type->as_text(scratch, &cell) : NULL;
            cell.is_known = text != NULL;
            ETS_PUSH(table->arena, column->texts, text ? keep_text(table, text) : NULL);
        } else if (column->published.type == ETS_DATA_NUMBER) {
            ETS_PUSH(table->arena, column->numbers, cell.is_known ? cell.number : NAN);
        } else {
            ETS_PUSH(table->arena, column->integers, cell.is_known ? cell.integer : 0);
        }
        ETS_PUSH(table->arena, column->known, cell.is_known);
        column->published.known = column->known.items;
        column->published.texts = column->texts.items;
        column->published.numbers = column->numbers.items;
        column->published.integers = column->integers.items;
    }
    table->row_count++;
}

void ets_data_table_let_go(ets_data_table *table) {
    if (atomic_fetch_sub(&table->other_holders, 1) == 0) {
        ets_arena_close(table->arena);
    }
}
