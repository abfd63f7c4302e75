/* What a trace's values show: the first NaN, the first infinity and the first divergence. */
#ifndef ETS_ANALYSIS_TENSORS_TENSORS_H
#define ETS_ANALYSIS_TENSORS_TENSORS_H

#include "analysis/tensors/divergence.h"
#include "analysis/tensors/first_nan.h"

typedef struct ets_tensors {
    const ets_values *values;
    const ets_divergence *divergence; /* NULL without a baseline. */
    const bool *selected;             /* By run. All below is of these runs. */
    size_t run_count, value_count;
    size_t counts[ETS_UNREADABLE + 1]; /* By presence. */

    /* Each is NULL if there is none. */
    const ets_logged_value *first_nan, *first_infinity, *first_divergence;
    const ets_logged_value *largest_drop;    /* Only where every layer adds error. */
    const ets_logged_value *different_input; /* An input of the model that is not the baseline's. */
    uint32_t telling_run;                    /* The one to show, where there is room for only one. */
} ets_tensors;

/* `baseline` may be NULL. */
ets_tensors ets_examine_tensors(ets_arena *arena, ets_values *values, const bool *selected,
                                const ets_values *baseline, ets_tolerance tolerance);

static inline const ets_slot *ets_slot_of(const ets_values *values, const ets_logged_value *value) {
    return &values->slots.items[value->slot];
}

/* NULL without a baseline. */
static inline const ets_comparison *ets_comparison_of(const ets_tensors *tensors,
                                                      const ets_logged_value *value) {
    return tensors->divergence ? &tensors->divergence->comparisons[value - tensors->values->values.items]
                               : NULL;
}

#endif
