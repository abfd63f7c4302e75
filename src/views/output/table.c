#include "views/output/table.h"

#include <string.h>

#include "base/escape.h"

enum {
    GAP = 2,
    /* A column is dropped rather than let the text of those that stay be cut shorter than these. */
    COMFORTABLE_ESSENTIAL = 40,
    COMFORTABLE_EXPENDABLE = 20,
    NARROWEST = 8,
    WIDEST = 400, /* Or one long name would pad every row to its length. */
};

void ets_table_add(ets_table *table, const char *text) {
    ETS_PUSH(table->out->arena, table->cells, text ? text : "");
}

/* Most cells are a number or a name, and need no care. */
static bool is_word(char character) {
    return (uint8_t)(character - '0') <= 9 || (uint8_t)((character | 0x20) - 'a') < 26 || character == '_' ||
           character == '.' || character == ':';
}

void ets_put_delimited_cell(ets_writer *out, const char *text, const char *needs_quotes, bool is_harmless) {
    size_t word = 0;
    while (is_word(text[word])) {
        word++;
    }
    if (!text[word]) {
        ets_put_bytes(out, text, word);
        return;
    }
    /* A spreadsheet would run such a cell as a formula. */
    const char *first = text + strspn(text, " ");
    bool is_formula = !is_harmless && *first && strchr("=+-@", *first);
    bool is_quoted = strpbrk(text, needs_quotes) != NULL;
    ets_put(out, is_quoted ? "\"" : "");
    ets_put(out, is_formula ? "'" : "");
    size_t plain = strchr(text, '"') ? 0 : ets_plain_length(text);
    ets_put_bytes(out, text, plain);
    for (text += plain; *text;) {
        ets_glyph glyph = ets_next_glyph(text);
        ets_put_bytes(out, "\"", *text == '"');
        ets_put_bytes(out, glyph.text, glyph.size);
        text += glyph.consumed;
    }
    ets_put(out, is_quoted ? "\"" : "");
}

void ets_put_csv_row(ets_writer *out, const ets_column *columns, const char *const *cells, size_t count) {
    for (size_t i = 0; i < count; i++) {
        const char *text = cells ? cells[i] : columns[i].title;
        ets_put_bytes(out, ",", i > 0);
        ets_put_delimited_cell(out, text ? text : "", "\",;", cells && columns[i].kind == ETS_COLUMN_NUMBER);
    }
    ets_put(out, "\n");
}

/* If `widths` is not NULL, the columns whose width is 0 are left out. */
static void put_markdown_row(ets_writer *out, const ets_column *columns, const char *const *cells,
                             size_t count, const size_t *widths) {
    for (size_t i = 0; i < count; i++) {
        const char *text = cells ? cells[i] : columns[i].title;
        if (!widths || widths[i]) {
            ets_put(out, "| ");
            ets_put_text(out, text ? text : "");
            ets_put(out, " ");
        }
    }
    ets_put(out, "|\n");
    for (size_t i = 0; !cells && i < count; i++) {
        if (!widths || widths[i]) {
            ets_put(out, columns[i].kind == ETS_COLUMN_NUMBER ? "|--:" : "|---");
        }
    }
    ets_put(out, cells ? "" : "|\n");
}

void ets_put_markdown_row(ets_writer *out, const ets_column *columns, const char *const *cells,
                          size_t count) {
    put_markdown_row(out, columns, cells, count, NULL);
}

/* Each column's widest cell, its title included; 0 for a column with nothing in it. */
static size_t *measure(const ets_table *table) {
    size_t *widths = ETS_NEW(table->out->arena, size_t, table->column_count);
    for (size_t i = 0; i < table->cells.count; i++) {
        size_t width = ets_text_columns(table->cells.items[i]);
        widths[i % table->column_count] = ETS_MAX(widths[i % table->column_count], ETS_MIN(width, WIDEST));
    }
    for (size_t i = 0; i < table->column_count; i++) {
        size_t title = ets_text_columns(table->columns[i].title);
        widths[i] = widths[i] ? ETS_MAX(widths[i], title) : 0;
    }
    return widths;
}

static size_t comfortable_width(const ets_column *column, size_t width) {
    size_t enough = column->expendable ? COMFORTABLE_EXPENDABLE : COMFORTABLE_ESSENTIAL;
    return column->kind == ETS_COLUMN_NUMBER ? width : ETS_MIN(width, enough);
}

static size_t total_width(const ets_table *table, const size_t *widths, bool when_cut) {
    size_t total = 0;
    for (size_t i = 0; i < table->column_count; i++) {
        size_t width = when_cut ? comfortable_width(&table->columns[i], widths[i]) : widths[i];
        total += width ? width + (total ? GAP : 0) : 0;
    }
    return total;
}

static bool drop_a_column(const ets_table *table, size_t *widths) {
    size_t *chosen = NULL;
    uint8_t highest = 1;
    for (size_t i = 0; i < table->column_count; i++) {
        if (widths[i] && table->columns[i].expendable >= highest) {
            highest = table->columns[i].expendable;
            chosen = &widths[i];
        }
    }
    if (chosen) {
        *chosen = 0;
    }
    return chosen != NULL;
}

/* Takes one from the text column that has the most to spare. */
static bool narrow_a_column(const ets_table *table, size_t *widths) {
    size_t *chosen = NULL;
    ptrdiff_t most = PTRDIFF_MIN;
    for (size_t i = 0; i < table->column_count; i++) {
        ptrdiff_t spare = (ptrdiff_t)widths[i] - (ptrdiff_t)comfortable_width(&table->columns[i], WIDEST);
        if (table->columns[i].kind != ETS_COLUMN_NUMBER && widths[i] > NARROWEST && spare > most) {
            most = spare;
            chosen = &widths[i];
        }
    }
    if (chosen) {
        --*chosen;
    }
    return chosen != NULL;
}

static void fit_to_width(const ets_table *table, size_t *widths) {
    size_t room = table->out->width ? table->out->width : SIZE_MAX;
    while (total_width(table, widths, true) > room && drop_a_column(table, widths)) {
    }
    while (total_width(table, widths, false) > room && narrow_a_column(table, widths)) {
    }
}

/* Writes text of `columns` columns in at most `room`, and returns how many it took. */
static size_t put_cut(ets_writer *out, const char *text, size_t columns, size_t room, bool keeps_end) {
    static const char ellipsis[] = "..";
    size_t used = sizeof ellipsis - 1;
    while (keeps_end && columns + used > room) {
        ets_glyph glyph = ets_next_glyph(text);
        columns -= glyph.columns;
        text += glyph.consumed;
    }
    ets_put(out, keeps_end ? ellipsis : "");
    for (ets_glyph glyph; *text && used + (glyph = ets_next_glyph(text)).columns <= room;
         text += glyph.consumed) {
        ets_put_bytes(out, glyph.text, glyph.size);
        used += glyph.columns;
    }
    ets_put(out, keeps_end ? "" : ellipsis);
    return used;
}

static void put_text_row(const ets_table *table, const size_t *widths, const char *const *cells) {
    size_t column_start = 0;
    size_t position = 0;
    for (size_t i = 0; i < table->column_count; i++) {
        const char *text = cells ? cells[i] : table->columns[i].title;
        ets_column_kind kind = table->columns[i].kind;
        if (widths[i] && *text) {
            size_t columns = ets_text_columns(text);
            bool fits = columns <= widths[i];
            size_t start = column_start + (kind == ETS_COLUMN_NUMBER && fits ? widths[i] - columns : 0);
            ets_put_repeated(table->out, ' ', start - position);
            if (fits) {
                ets_put_text(table->out, text);
            } else {
                columns = put_cut(table->out, text, columns, widths[i], kind == ETS_COLUMN_PATH);
            }
            position = start + columns;
        }
        column_start += widths[i] ? widths[i] + GAP : 0;
    }
    ets_put(table->out, "\n");
}

static void put_row(const ets_table *table, const size_t *widths, const char *const *cells) {
    if (table->out->format == ETS_FORMAT_CSV) {
        ets_put_csv_row(table->out, table->columns, cells, table->column_count);
    } else if (ets_is_markdown(table->out)) {
        put_markdown_row(table->out, table->columns, cells, table->column_count, widths);
    } else {
        put_text_row(table, widths, cells);
    }
}

void ets_table_write(const ets_table *table) {
    if (!table->cells.count && table->out->format != ETS_FORMAT_CSV) {
        return;
    }
    size_t *widths = measure(table);
    if (table->out->format == ETS_FORMAT_TEXT) {
        fit_to_width(table, widths);
    }
    put_row(table, widths, NULL);
    for (size_t i = 0; i + table->column_count <= table->cells.count; i += table->column_count) {
        put_row(table, widths, table->cells.items + i);
    }
}
