/* Telling runs that did more work from runs that were only held up, by their times alone. */
#ifndef ETS_ANALYSIS_TABLE_LONG_RUNS_H
#define ETS_ANALYSIS_TABLE_LONG_RUNS_H

#include "analysis/core/analysis.h"

/* Those of the group's `runs` that are clearly of a longer kind, in stored order; or none. Unless such runs
 * `are_expected`, as a language model's prompts are, there must be several of each kind, and they must agree.
 */
ets_indices ets_find_long_runs(ets_arena *arena, const ets_analysis *analysis, const ets_group *group,
                               ets_indices runs, bool are_expected);

#endif
