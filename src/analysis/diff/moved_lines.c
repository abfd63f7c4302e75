#include "analysis/diff/moved_lines.h"

#include <string.h>

#include "analysis/labels/describe.h"

typedef struct line_row {
    const char *key;
    uint32_t line;
    size_t row;
} line_row;

typedef ETS_LIST(line_row) line_rows;

static int by_key_and_line(const void *left, const void *right) {
    const line_row *a = left, *b = right;
    int order = strcmp(a->key, b->key);
    return order ? order : ETS_COMPARE(a->line, b->line);
}

static line_rows sorted_lines(ets_arena *arena, const ets_report_table *table) {
    line_rows lines = {0};
    for (size_t i = 0; i < table->rows.count; i++) {
        const ets_row *row = &table->rows.items[i];
        /* Other rows have sources too, such as that of a whole partition, but are not named for one. */
        if (row->label.sources.count && ets_same_text(row->name, ets_describe_sources(arena, &row->label))) {
            const ets_frame *frame = row->label.sources.items[0].frame;
            const char *key = ets_format(arena, "%d %zu %s", (int)row->section, row->label.sources.count,
                                         ets_line_key(arena, frame));
            ETS_PUSH(arena, lines, (line_row){key, frame->line, i});
        }
    }
    ETS_SORT(lines, by_key_and_line);
    return lines;
}

void ets_match_lines(ets_arena *arena, const ets_report_table *const tables[ETS_SIDE_COUNT],
                     const char **names[ETS_SIDE_COUNT]) {
    line_rows base = sorted_lines(arena, tables[ETS_SIDE_BASE]);
    line_rows changed = sorted_lines(arena, tables[ETS_SIDE_NEW]);
    for (ets_side side = 0; side < ETS_SIDE_COUNT; side++) {
        names[side] = ETS_NEW(arena, const char *, tables[side]->rows.count);
    }
    for (size_t i = 0, j = 0; i < base.count && j < changed.count;) {
        int order = strcmp(base.items[i].key, changed.items[j].key);
        if (order == 0) {
            names[ETS_SIDE_BASE][base.items[i].row] = names[ETS_SIDE_NEW][changed.items[j].row] =
                ets_format(arena, "match %zu", i);
        }
        i += order <= 0;
        j += order >= 0;
    }
}
