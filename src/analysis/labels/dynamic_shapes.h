/* A program stores a dynamic shape as its upper bound alone, and only the ETRecord has its formulas. Nothing
 * names the ETRecord's tensor for a program's, so it is found by its sizes at the upper bound.
 *
 * Sizes can mislead: with at most 64 tokens, [tokens, 64] and [64, tokens] look alike. So the likeliest
 * tensors are tried first, and formulas are taken only if all the tensors that match agree on them. The
 * likeliest are in the same place among the arguments of the label's nodes. Next come those nodes' other
 * tensors, and last all of the graph's, for what the exporter added after the ETRecord was made. */
#ifndef ETS_ANALYSIS_LABELS_DYNAMIC_SHAPES_H
#define ETS_ANALYSIS_LABELS_DYNAMIC_SHAPES_H

#include "analysis/labels/work.h"

/* How the program may have laid out a tensor. Either way, dimensions of size 1 may have come and gone. */
typedef enum ets_layouts {
    ETS_LAYOUT_AS_IN_GRAPH = 1,
    ETS_LAYOUT_CHANNELS_LAST = 2,
} ets_layouts;

/* Gives formulas to the operation's dynamic shapes where it can, and makes static those that prove to be.
 * `nodes` are those that the operation may have come from. */
void ets_find_formulas(ets_arena *arena, const ets_method *method, ets_nodes nodes, ets_layouts layouts,
                       ets_operation *operation);

/* If the label has no FLOPs, gives it those that its nodes all agree on. */
void ets_borrow_flops(ets_arena *arena, const ets_method *method, ets_label *label);

#endif
