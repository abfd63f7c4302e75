/* Which line of the new model is which of the old, when an edit above them has changed their numbers. */
#ifndef ETS_ANALYSIS_DIFF_MOVED_LINES_H
#define ETS_ANALYSIS_DIFF_MOVED_LINES_H

#include "analysis/diff/diff.h"

/* For tables by source. It gives each row a name that it shares with the other side's row of the same file,
 * function and text, or NULL if there is none. Several lines of one text are matched in their order. */
void ets_match_lines(ets_arena *arena, const ets_report_table *const tables[ETS_SIDE_COUNT],
                     const char **names[ETS_SIDE_COUNT]);

#endif
