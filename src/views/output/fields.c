#include "views/output/fields.h"

#include <assert.h>

#include "views/output/data_table.h"

static void put_text(ets_json *json, const char *key, const ets_cell *cell) {
    ets_json_string(json, key, cell->text);
}

static const char *text_itself(ets_arena *arena, const ets_cell *cell) {
    (void)arena;
    return cell->text;
}

static void put_texts(ets_json *json, const char *key, const ets_cell *cell) {
    ets_json_strings(json, key, cell->texts);
}

static const char *join_texts(ets_arena *arena, const ets_cell *cell) {
    return ets_join(arena, cell->texts.items, cell->texts.count, " ");
}

static void put_flag(ets_json *json, const char *key, const ets_cell *cell) {
    ets_json_bool(json, key, cell->integer != 0);
}

static const char *spell_flag(ets_arena *arena, const ets_cell *cell) {
    (void)arena;
    return cell->integer ? "true" : "false";
}

static void put_integer(ets_json *json, const char *key, const ets_cell *cell) {
    ets_json_integer(json, key, cell->integer);
}

static const char *spell_integer(ets_arena *arena, const ets_cell *cell) {
    return ets_format_integer(arena, cell->integer);
}

static void put_ticks(ets_json *json, const char *key, const ets_cell *cell) {
    char digits[ETS_NUMBER_SIZE] = {0};
    ets_print_integer(digits, (uint64_t)cell->integer);
    ets_json_string(json, key, digits);
}

static const char *spell_ticks(ets_arena *arena, const ets_cell *cell) {
    char *digits = ETS_NEW(arena, char, ETS_NUMBER_SIZE);
    ets_print_integer(digits, (uint64_t)cell->integer);
    return digits;
}

static void put_number(ets_json *json, const char *key, const ets_cell *cell) {
    ets_json_number(json, key, cell->number);
}

static const char *spell_number(ets_arena *arena, const ets_cell *cell) {
    return ets_format_number(arena, cell->number);
}

static const char *round_number(ets_arena *arena, const ets_cell *cell) {
    return ets_format(arena, cell->number == floor(cell->number) ? "%.0f" : "%.2f", cell->number);
}

static const char *round_positive(ets_arena *arena, const ets_cell *cell) {
    return ets_format(arena, "%.*f", cell->number < 9.995 ? 2 : 1, cell->number);
}

static const char *round_share(ets_arena *arena, const ets_cell *cell) {
    return ets_format_share(arena, cell->number);
}

static const char *round_amount(ets_arena *arena, const ets_cell *cell) {
    return ets_format_amount(arena, cell->number, cell->unit);
}

const ets_field_type ets_text_field = {ETS_DATA_TEXT, put_text, text_itself};
const ets_field_type ets_texts_field = {ETS_DATA_TEXT, put_texts, join_texts};
const ets_field_type ets_flag_field = {ETS_DATA_BOOL, put_flag, spell_flag};
const ets_field_type ets_integer_field = {ETS_DATA_INTEGER, put_integer, spell_integer};
const ets_field_type ets_index_field = {ETS_DATA_INTEGER, put_integer, spell_integer};
const ets_field_type ets_ticks_field = {ETS_DATA_INTEGER, put_ticks, spell_ticks};
const ets_field_type ets_number_field = {ETS_DATA_NUMBER, put_number, spell_number, round_number};
const ets_field_type ets_positive_field = {ETS_DATA_NUMBER, put_number, spell_number, round_positive};
const ets_field_type ets_share_field = {ETS_DATA_NUMBER, put_number, spell_number, round_share};
const ets_field_type ets_amount_field = {ETS_DATA_NUMBER, put_number, spell_number, round_amount};

void ets_json_fields(ets_json *json, const ets_fields *fields, const void *row) {
    for (size_t i = 0; i < fields->count; i++) {
        const ets_field *field = &fields->items[i];
        if (!(field->formats & ETS_IN_JSON)) {
            continue;
        }
        ets_cell cell = fields->get(json->out->arena, row, i);
        if (cell.is_known) {
            field->type->put_json(json, field->name, &cell);
        } else {
            ets_json_null(json, field->name);
        }
    }
}

void ets_json_row(ets_json *json, const char *key, const ets_fields *fields, const void *row) {
    ets_json_begin_object(json, key);
    ets_json_fields(json, fields, row);
    ets_json_end_object(json);
}

static bool is_numeric(const ets_field *field) {
    return field->type->column == ETS_DATA_NUMBER || field->type->column == ETS_DATA_INTEGER;
}

/* With no `row`, it writes the titles. */
static void put_line(ets_writer *out, const ets_fields *fields, const void *row) {
    enum {
        MOST_COLUMNS = 64
    };
    assert(fields->count <= MOST_COLUMNS);
    ets_column columns[MOST_COLUMNS];
    const char *cells[MOST_COLUMNS];
    size_t count = 0;
    for (size_t i = 0; i < fields->count; i++) {
        const ets_field *field = &fields->items[i];
        if (field->formats & ETS_IN_CSV) {
            ets_cell cell = row ? fields->get(out->arena, row, i) : (ets_cell){0};
            columns[count] =
                (ets_column){field->name, is_numeric(field) ? ETS_COLUMN_NUMBER : ETS_COLUMN_TEXT};
            cells[count++] = cell.is_known ? field->type->as_text(out->arena, &cell) : NULL;
        }
    }
    (ets_is_markdown(out) ? ets_put_markdown_row : ets_put_csv_row)(out, columns, row ? cells : NULL, count);
}

void ets_put_titles(ets_writer *out, const ets_fields *fields) {
    if (out->table) {
        ets_data_table_begin(out->table, fields);
    } else {
        put_line(out, fields, NULL);
    }
}

void ets_put_row(ets_writer *out, const ets_fields *fields, const void *row) {
    if (out->table) {
        ets_data_table_add(out->table, out->arena, row);
    } else {
        put_line(out, fields, row);
    }
}

static uint32_t field_named(const ets_fields *fields, const char *name) {
    uint32_t field = 0;
    while (field < fields->count && strcmp(fields->items[field].name, name) != 0) {
        field++;
    }
    assert(field < fields->count);
    return field;
}

ets_layout ets_begin_layout(ets_writer *out, const ets_fields *fields, const ets_layout_column *columns) {
    ets_layout layout = {.fields = fields};
    ETS_LIST(ets_column) looks = {0};
    for (; columns->field; columns++) {
        ETS_PUSH(out->arena, looks, columns->column);
        ETS_PUSH(out->arena, layout.shown, field_named(fields, columns->field));
    }
    layout.table = (ets_table){out, looks.items, looks.count};
    return layout;
}

void ets_layout_add(ets_layout *layout, const void *row) {
    ets_arena *arena = layout->table.out->arena;
    for (size_t i = 0; i < layout->shown.count; i++) {
        ets_cell cell = layout->fields->get(arena, row, layout->shown.items[i]);
        const char *text = NULL;
        if (cell.is_known) {
            const ets_field_type *type = layout->fields->items[layout->shown.items[i]].type;
            text = (type->for_people ? type->for_people : type->as_text)(arena, &cell);
        }
        ets_table_add(&layout->table, text);
    }
}
