/* The kinds of failure that can be told from the evidence. Each has a file in this folder, or, if one message
 * is all its evidence, an entry in stated.c. diagnose.c lists them in the order that they are tried. */
#ifndef ETS_ANALYSIS_EXPLAIN_CAUSES_CAUSES_H
#define ETS_ANALYSIS_EXPLAIN_CAUSES_CAUSES_H

#include "analysis/explain/failure.h"

/* Each function recognises one kind of failure, and then sets the incident's rule, cause and advice. Even if
 * it finds no cause, it may narrow down the incident's instruction or label. */
typedef void (*ets_cause)(ets_failure *failure);

void ets_find_missing_operators(ets_failure *failure);
void ets_find_wrong_weights(ets_failure *failure);
void ets_find_refused_delegate(ets_failure *failure);
void ets_find_large_plan(ets_failure *failure);
void ets_find_exceeded_bound(ets_failure *failure);
void ets_find_mixed_dim_orders(ets_failure *failure);
void ets_find_shape_conflict(ets_failure *failure);
void ets_find_stated_cause(ets_failure *failure);

static inline void ets_conclude(ets_failure *failure, const char *rule, const char *cause,
                                const char *advice) {
    failure->incident.rule = rule;
    failure->incident.cause = cause;
    failure->incident.advice = advice;
}

#endif
