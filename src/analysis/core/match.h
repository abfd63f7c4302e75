/* Whether a companion can be the one that ran. Nothing in the files ties them together, so this goes by
 * their content. Each function gives NULL if it can, and otherwise the reason. */
#ifndef ETS_ANALYSIS_CORE_MATCH_H
#define ETS_ANALYSIS_CORE_MATCH_H

#include "analysis/core/analysis.h"

const char *ets_plan_mismatch(ets_arena *arena, const ets_analysis *analysis, const ets_group *group,
                              const ets_plan *plan);

/* A plan tells more than a trace does, so prefer the first of these. */
const char *ets_etrecord_mismatch_with_plan(ets_arena *arena, const ets_etrecord_method *record,
                                            const ets_plan *plan);
const char *ets_etrecord_mismatch_with_group(ets_arena *arena, const ets_etrecord_method *record,
                                             const ets_analysis *analysis, const ets_group *group);

#endif
