/* One method's part of a diff. */
#ifndef ETS_ANALYSIS_DIFF_DIFF_TABLE_H
#define ETS_ANALYSIS_DIFF_DIFF_TABLE_H

#include "analysis/diff/diff.h"

/* The standard deviation between processes that is assumed of each row, and at most of the total, unless the
 * machine is seen to have changed speed. */
#define ETS_MOST_DRIFT 0.03

/* Fills in the total and the rows of a table whose sides are set. `by_instruction` holds the same two
 * groups by instruction, which show how far the machine drifted. */
void ets_compare_sides(ets_arena *arena, ets_diff_table *table, ets_grouping by,
                       const ets_report_table *const by_instruction[ETS_SIDE_COUNT]);

#endif
