/* A diff in the writer's format. */
#ifndef ETS_VIEWS_DIFF_DIFF_H
#define ETS_VIEWS_DIFF_DIFF_H

#include "analysis/diff/diff.h"
#include "views/output/writer.h"

void ets_view_diff(ets_writer *out, const ets_diff *diff);

/* The forms for programs, which ets_view_diff chooses among the others. */
void ets_view_diff_json(ets_writer *out, const ets_diff *diff);
void ets_view_diff_csv(ets_writer *out, const ets_diff *diff);

/* "noise", "slower", "faster", "added", "removed" or "too_few_runs". */
const char *ets_change_verdict_name(ets_change_verdict verdict);

#endif
