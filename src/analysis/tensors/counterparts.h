/* The same tensor in two exports of one model. Their handles and operators differ, so the operators that
 * the source called are paired by module, source line and shape. */
#ifndef ETS_ANALYSIS_TENSORS_COUNTERPARTS_H
#define ETS_ANALYSIS_TENSORS_COUNTERPARTS_H

#include "analysis/labels/dataflow.h"

/* For each of `flow`'s tensors, the one in `other` that should hold the same values, or ETS_NONE. */
uint32_t *ets_find_counterparts(ets_arena *arena, const ets_dataflow *flow, const ets_dataflow *other);

#endif
