/* A diff in the writer's format. */
#ifndef ETS_VIEWS_DIFF_DIFF_H
#define ETS_VIEWS_DIFF_DIFF_H

#include "analysis/diff/diff.h"
#include "views/output/fields.h"

/* A row of a table, or its total as a row with no `row` of a report. */
typedef struct ets_diff_line {
    const ets_diff_table *table;
    const ets_diff_row *row;
    ets_grouping by;
} ets_diff_line;

/* Of an ets_diff_line. */
extern const ets_fields *const ets_diff_fields;

void ets_view_diff(ets_writer *out, const ets_diff *diff);

/* ets_view_diff calls these when the format is JSON or CSV. */
void ets_view_diff_json(ets_writer *out, const ets_diff *diff);
void ets_view_diff_csv(ets_writer *out, const ets_diff *diff);

/* "noise", "slower", "faster", "added", "removed" or "too_few_runs". */
const char *ets_change_verdict_name(ets_change_verdict verdict);

#endif
