/* Gives a label its shapes, type, FLOPs and bytes, from whichever description of the work there is. Add the
 * label's nodes first, since dynamic shapes get their formulas from those. See also ets_label_measure_node.
 */
#ifndef ETS_ANALYSIS_LABELS_MEASURE_H
#define ETS_ANALYSIS_LABELS_MEASURE_H

#include "analysis/labels/label.h"
#include "formats/program/xnnpack.h"

void ets_label_measure_kernel(ets_arena *arena, ets_label *label, const ets_method *method,
                              const ets_instruction *kernel);

/* A whole delegate call gets only the shapes of its inputs, which are the first of its arguments. */
void ets_label_measure_delegate_call(ets_arena *arena, ets_label *label, const ets_method *method,
                                     const ets_instruction *call, size_t input_count);

/* `node` is in the payload of `call`, and need not outlive this function. With `is_activation`, the work is
 * that of the node's clamp, run as a kernel of its own. */
void ets_label_measure_xnnpack(ets_arena *arena, ets_label *label, const ets_method *method,
                               const ets_instruction *call, const ets_xnn_node *node, bool is_activation);

/* Whether any of the call's tensors is dynamic. If so, any size in its payload may be an upper bound. */
bool ets_has_dynamic_argument(const ets_plan *plan, const ets_instruction *call);

#endif
