/* Whether a companion can be the one that ran. Nothing in the files ties them together, so this goes by
 * their content. */
#ifndef ETS_ANALYSIS_CORE_MATCH_H
#define ETS_ANALYSIS_CORE_MATCH_H

#include "analysis/core/analysis.h"

/* A method's instructions, as far as a plan or a trace shows them. */
typedef struct ets_known_method ets_known_method;

/* The instructions that the group's runs executed. Make this once, and compare it with each candidate. */
const ets_known_method *ets_executed_method(ets_arena *arena, const ets_analysis *analysis,
                                            const ets_group *group);

/* Each of these gives NULL if the two can be one method, and otherwise the reason why not. */
const char *ets_plan_mismatch(ets_arena *arena, const ets_known_method *ran, const ets_plan *plan);
const char *ets_etrecord_mismatch(ets_arena *arena, const ets_known_method *known,
                                  const ets_etrecord_method *etrecord);

/* A plan tells more than a trace does, so prefer this where there is one. */
const char *ets_etrecord_mismatch_with_plan(ets_arena *arena, const ets_etrecord_method *etrecord,
                                            const ets_plan *plan);

#endif
