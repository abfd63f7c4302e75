/* Which of a delegate call's nodes computed each of its outputs, and which of them rounded it. */
#ifndef ETS_ANALYSIS_TENSORS_VALUE_WRITERS_H
#define ETS_ANALYSIS_TENSORS_VALUE_WRITERS_H

#include "analysis/tensors/values.h"

/* A new label with the attribution, operator and backend of `whole`, but with only these nodes. */
ets_label *ets_narrow_label(ets_arena *arena, const ets_label *whole, ets_nodes nodes);

/* Narrows the label of a slot that has an origin to those of the call's `nodes` that computed it, and finds
 * the one that wrote it. */
void ets_label_output(ets_arena *arena, const ets_value_group *group, ets_slot *slot, ets_nodes nodes);

bool ets_has_quantized_weights(ets_arena *arena, const ets_dataflow *flow, const ets_node *node);

#endif
