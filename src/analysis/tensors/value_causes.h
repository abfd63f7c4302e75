/* Why values went wrong, where they did so in one of the ways that can be recognised. */
#ifndef ETS_ANALYSIS_TENSORS_VALUE_CAUSES_H
#define ETS_ANALYSIS_TENSORS_VALUE_CAUSES_H

#include "analysis/tensors/tensors.h"

typedef struct ets_value_cause {
    const char *rule;
    const ets_logged_value *value; /* The value in which the fault shows. */
    const char *cause, *fix;       /* Whole sentences. `fix` is NULL where the evidence gives none. */
    bool explains_divergence;      /* So there is no need to say where to look next. */
} ets_value_cause;

typedef ETS_LIST(ets_value_cause) ets_value_causes;

ets_value_causes ets_find_value_causes(ets_arena *arena, const ets_tensors *tensors);

#endif
