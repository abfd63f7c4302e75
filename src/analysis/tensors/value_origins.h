/* Which tensor of the graph each logged value holds. value_origins.c explains how that is found. */
#ifndef ETS_ANALYSIS_TENSORS_VALUE_ORIGINS_H
#define ETS_ANALYSIS_TENSORS_VALUE_ORIGINS_H

#include "analysis/tensors/values.h"

/* Loggers with more values than this get no origins. */
enum {
    ETS_MAX_MATCHED_OUTPUTS = 512
};

/* Also narrows each logger's label to the nodes that it ran. */
void ets_find_origins(ets_arena *arena, ets_values *values, uint32_t group);

#endif
