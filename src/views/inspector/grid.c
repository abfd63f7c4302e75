#include "views/inspector/grid.h"

#include <string.h>

#include "base/escape.h"

enum {
    TITLE_MARGIN = 2
};

typedef struct extent {
    size_t width;
    size_t fraction; /* The most characters from a number's point to its end. */
} extent;

typedef struct rule_style {
    const char *left, *line, *joint, *right;
} rule_style;

static size_t fraction_of(const char *number) {
    const char *point = strchr(number, '.') ? strchr(number, '.') : strchr(number, 'e');
    return point ? strlen(point) : 0;
}

static extent measure_column(const ets_table *table, size_t column, size_t *cell_widths) {
    size_t whole = 0;
    size_t fraction = 0;
    for (size_t i = column; i < table->cells.count; i += table->column_count) {
        size_t own =
            table->columns[column].kind == ETS_COLUMN_NUMBER ? fraction_of(table->cells.items[i]) : 0;
        cell_widths[i] = ets_text_columns(table->cells.items[i]);
        fraction = ETS_MAX(fraction, own);
        whole = ETS_MAX(whole, cell_widths[i] - own);
    }
    size_t title = strlen(table->columns[column].title) + TITLE_MARGIN;
    size_t widest = ETS_GRID_MAX_COLUMN_AREA / (table->cells.count / table->column_count + 1);
    size_t width = fraction ? whole + fraction : ETS_MIN(whole, widest);
    return (extent){ETS_MAX(title, width), fraction};
}

/* Half of all lines are the same rule, so it is made once. */
static const char *make_rule(const ets_table *table, const extent *extents, rule_style style) {
    size_t width = 1;
    for (size_t i = 0; i < table->column_count; i++) {
        width += extents[i].width + 3;
    }
    char *rule = ETS_NEW(table->out->arena, char, (width * strlen(style.line)) + sizeof "\n");
    char *end = rule;
    for (size_t i = 0; i < table->column_count; i++) {
        end = stpcpy(end, i ? style.joint : style.left);
        for (size_t j = 0; j < extents[i].width + 2; j++) {
            end = stpcpy(end, style.line);
        }
    }
    stpcpy(stpcpy(end, style.right), "\n");
    return rule;
}

static void put_cell(ets_writer *out, const char *text, size_t padding, size_t padding_after) {
    ets_put(out, "│ ");
    ets_put_repeated(out, ' ', padding - padding_after);
    ets_put_text(out, text);
    ets_put_repeated(out, ' ', padding_after + 1);
}

void ets_grid_write(const ets_table *table) {
    ets_writer *out = table->out;
    extent *extents = ETS_NEW(out->arena, extent, table->column_count);
    size_t *cell_widths = ETS_NEW(out->arena, size_t, table->cells.count);
    for (size_t i = 0; i < table->column_count; i++) {
        extents[i] = measure_column(table, i, cell_widths);
    }
    ets_put(out, make_rule(table, extents, (rule_style){"╒", "═", "╤", "╕"}));
    for (size_t i = 0; i < table->column_count; i++) {
        size_t padding = extents[i].width - strlen(table->columns[i].title);
        put_cell(out, table->columns[i].title, padding,
                 table->columns[i].kind == ETS_COLUMN_NUMBER ? 0 : padding);
    }
    ets_put(out, "│\n");
    ets_put(out, make_rule(table, extents, (rule_style){"╞", "═", "╪", "╡"}));
    const char *between = make_rule(table, extents, (rule_style){"├", "─", "┼", "┤"});
    for (size_t first = 0; first < table->cells.count && !out->failed; first += table->column_count) {
        ets_put(out, first ? between : "");
        for (size_t i = 0; i < table->column_count; i++) {
            const char *cell = table->cells.items[first + i];
            size_t padding = extents[i].width - ETS_MIN(extents[i].width, cell_widths[first + i]);
            bool is_number = table->columns[i].kind == ETS_COLUMN_NUMBER;
            put_cell(out, cell, padding, is_number ? extents[i].fraction - fraction_of(cell) : padding);
        }
        ets_put(out, "│\n");
    }
    ets_put(out, make_rule(table, extents, (rule_style){"╘", "═", "╧", "╛"}));
}
