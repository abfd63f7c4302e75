/* A table as aligned text, CSV or Markdown, by the writer's format. Cells may hold any text. */
#ifndef ETS_VIEWS_OUTPUT_TABLE_H
#define ETS_VIEWS_OUTPUT_TABLE_H

#include "views/output/writer.h"

typedef enum ets_column_kind {
    ETS_COLUMN_NUMBER, /* Right-aligned, and never cut. */
    ETS_COLUMN_TEXT,   /* Loses its end if the table is too wide. */
    ETS_COLUMN_PATH,   /* Loses its start. */
} ets_column_kind;

typedef struct ets_column {
    const char *title;
    ets_column_kind kind;
    /* When cutting text is not enough, columns go, the highest first. 0 always stays. */
    uint8_t expendable;
} ets_column;

/* Start one as (ets_table){out, columns, ETS_COUNT(columns)}. Except in CSV, a column with nothing in it
 * is left out. */
typedef struct ets_table {
    ets_writer *out;
    const ets_column *columns;
    size_t column_count;
    ets_texts cells;
} ets_table;

/* Adds the next cell, row by row. The text must last until the table is written. NULL is empty. */
void ets_table_add(ets_table *table, const char *text);

void ets_table_write(const ets_table *table);

/* One cell of CSV or the like, in quotes if it has a character of `needs_quotes`. Unless it `is_harmless`, a
 * cell that would be a formula gets a leading apostrophe. */
void ets_put_delimited_cell(ets_writer *out, const char *text, const char *needs_quotes, bool is_harmless);

/* For output too long to hold: one row at a time. With no cells they write the titles. */
void ets_put_csv_row(ets_writer *out, const ets_column *columns, const char *const *cells, size_t count);
void ets_put_markdown_row(ets_writer *out, const ets_column *columns, const char *const *cells, size_t count);

#endif
