/* The fields of a row, declared once. JSON, CSV, Markdown and the public table's columns are all written from
 * the declaration, so a field has one name and one meaning everywhere. To declare some:
 *
 *     #define BUFFER_FIELDS(FIELD)                                            \
 *         FIELD(name, text, ETS_IN_ALL, buffer->name, "The tensor's name.")   \
 *         FIELD(bytes, integer, ETS_IN_ALL, buffer->size, "Its size in bytes.")
 *     ETS_DEFINE_FIELDS(buffer_fields, ets_buffer, buffer, BUFFER_FIELDS);
 *
 * The parts of a field are its name, its type, the formats that have it, its value and its meaning. The value
 * is an expression, which may use the row and `arena`. CSV has the fields in the order of the declaration, so
 * a new one goes at the end. */
#ifndef ETS_VIEWS_OUTPUT_FIELDS_H
#define ETS_VIEWS_OUTPUT_FIELDS_H

#include <math.h>

#include "base/units.h"
#include "views/output/json.h"
#include "views/output/table.h"

/* One field's value in one row. Its type says which member holds it. */
typedef struct ets_cell { /* NOLINT(bugprone-tagged-union-member-count): `unit` is not the tag. */
    bool is_known;
    ets_unit unit; /* Of an amount. */
    union {
        int64_t integer;
        double number;
        const char *text;
        ets_texts texts;
        const void *object;
    };
} ets_cell;

/* A type called T is the constant ets_T_field, and a function ets_T_cell that makes a cell from a value. The
 * functions here are given only cells that are known. */
typedef struct ets_field_type {
    ets_data_type column;
    void (*put_json)(ets_json *json, const char *key, const ets_cell *cell);
    const char *(*as_text)(ets_arena *arena, const ets_cell *cell); /* Whole, as in CSV. */
    /* Rounded or shortened for people to read. NULL uses `as_text`. */
    const char *(*for_people)(ets_arena *arena, const ets_cell *cell);
} ets_field_type;

enum {
    ETS_IN_JSON = 1,
    ETS_IN_CSV = 2, /* And in the public table. */
    ETS_IN_ALL = ETS_IN_JSON | ETS_IN_CSV,
    ETS_IN_LAYOUTS = 0, /* Only in a table for people, whose layout may name any field. */
};

typedef struct ets_field {
    const char *name;
    const ets_field_type *type;
    unsigned formats;
    const char *meaning;
} ets_field;

typedef struct ets_fields {
    const ets_field *items;
    size_t count;
    ets_cell (*get)(ets_arena *arena, const void *row, size_t field);
} ets_fields;

/* NOLINTBEGIN(bugprone-macro-parentheses) */
#define ETS_FIELD_ENTRY(name, type, formats, value, meaning) {#name, &ets_##type##_field, formats, meaning},
#define ETS_FIELD_NUMBER(name, type, formats, value, meaning) FIELD_##name##_##formats,
#define ETS_FIELD_CASE(name, type, formats, value, meaning) \
    case FIELD_##name##_##formats:                          \
        return ets_##type##_cell(value);

/* Defines a static ets_fields called `set`. In the values of LIST, `row` is a pointer to a `row_type`. */
#define ETS_DEFINE_FIELDS(set, row_type, row, LIST)                               \
    static ets_cell set##_get(ets_arena *arena, const void *item, size_t field) { \
        enum {                                                                    \
            LIST(ETS_FIELD_NUMBER)                                                \
        };                                                                        \
        const row_type *row = item;                                               \
        (void)arena;                                                              \
        switch (field) {                                                          \
            LIST(ETS_FIELD_CASE)                                                  \
        default:                                                                  \
            return (ets_cell){0};                                                 \
        }                                                                         \
    }                                                                             \
    static const ets_field set##_items[] = {LIST(ETS_FIELD_ENTRY)};               \
    static const ets_fields set = {set##_items, ETS_COUNT(set##_items), set##_get}
/* NOLINTEND(bugprone-macro-parentheses) */

/* ---- The types that any view may use. views/labels/label.h has those for labels. ---- */

extern const ets_field_type ets_text_field, ets_texts_field, ets_flag_field, ets_integer_field,
    ets_index_field, ets_ticks_field, ets_number_field, ets_positive_field, ets_share_field, ets_amount_field;

/* Unknown if NULL. */
static inline ets_cell ets_text_cell(const char *text) {
    return (ets_cell){text != NULL, .text = text};
}

/* An array in JSON, and joined with spaces in CSV. */
static inline ets_cell ets_texts_cell(ets_texts texts) {
    return (ets_cell){true, .texts = texts};
}

static inline ets_cell ets_flag_cell(bool flag) {
    return (ets_cell){true, .integer = flag};
}

static inline ets_cell ets_integer_cell(int64_t integer) {
    return (ets_cell){true, .integer = integer};
}

/* An integer that is unknown if negative. */
static inline ets_cell ets_index_cell(int64_t index) {
    return (ets_cell){index >= 0, .integer = index};
}

/* A clock's reading, unknown if NULL. JSON has it as a string, since a double would lose its last digits. */
static inline ets_cell ets_ticks_cell(const uint64_t *ticks) {
    return (ets_cell){ticks != NULL, .integer = ticks ? (int64_t)*ticks : 0};
}

/* Unknown if NaN. JSON has no infinity, so it has null for that too. */
static inline ets_cell ets_number_cell(double number) {
    return (ets_cell){!isnan(number), .number = number};
}

/* A number that is unknown unless it is above 0. */
static inline ets_cell ets_positive_cell(double number) {
    return (ets_cell){number > 0, .number = number};
}

/* A fraction, which people see as a percentage. */
static inline ets_cell ets_share_cell(double share) {
    return ets_number_cell(share);
}

typedef struct ets_amount {
    double value;
    ets_unit unit;
} ets_amount;

/* For use in a declaration, where a comma would end the value. */
static inline ets_amount ets_amount_of(double value, ets_unit unit) {
    return (ets_amount){value, unit};
}

/* A number that people see with its unit, as "1.23 ms". */
static inline ets_cell ets_amount_cell(ets_amount amount) {
    return (ets_cell){!isnan(amount.value), amount.unit, .number = amount.value};
}

/* ---- Writing ---- */

/* Writes the row's fields as members of the object that is open. */
void ets_json_fields(ets_json *json, const ets_fields *fields, const void *row);

/* The same as an object of their own. */
void ets_json_row(ets_json *json, const char *key, const ets_fields *fields, const void *row);

/* These write the titles, and then one row at a time: as CSV, as Markdown, or to the writer's data table. */
void ets_put_titles(ets_writer *out, const ets_fields *fields);
void ets_put_row(ets_writer *out, const ets_fields *fields, const void *row);

/* A column of a table for people: the name of the field that it shows, and how it looks. */
typedef struct ets_layout_column {
    const char *field;
    ets_column column;
} ets_layout_column;

/* A table for people, being filled. */
typedef struct ets_layout {
    ets_table table;
    const ets_fields *fields;
    ets_indices shown; /* By column: its field. */
} ets_layout;

/* `columns` ends with a zeroed one. Add the rows, and then write the layout's `table`. */
ets_layout ets_begin_layout(ets_writer *out, const ets_fields *fields, const ets_layout_column *columns);
void ets_layout_add(ets_layout *layout, const void *row);

#endif
