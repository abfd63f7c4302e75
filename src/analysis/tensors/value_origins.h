/* Which tensor of the graph each logged value holds.
 *
 * A record ties an instruction to handles, and one handle can cover many nodes, shared out between
 * kernels and delegates. A wrong guess would show as a divergence that is not there, so a slot gets an
 * origin only where the evidence leaves one choice. */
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
