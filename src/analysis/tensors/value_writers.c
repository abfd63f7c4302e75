#include "analysis/tensors/value_writers.h"

#include "analysis/labels/operands.h"
#include "analysis/labels/operator_name.h"

/* These only finish or rearrange the result of the node before them, which a backend fuses them with. Each
 * has a space on both sides. */
static const char followers[] =
    " _native_batch_norm_legit_no_training alias_copy clamp clone hardtanh permute_copy relu "
    "squeeze_copy unsqueeze_copy view_copy ";

bool ets_has_quantized_weights(ets_arena *arena, const ets_dataflow *flow, const ets_node *node) {
    ets_graph_tensors operands = ets_node_operands(arena, node);
    for (size_t i = 0; i < operands.count; i++) {
        uint32_t origin = ets_flow_origin(flow, operands.items[i]);
        const ets_graph_tensor *stored = origin == ETS_NONE ? NULL : flow->tensors.items[origin].tensor;
        if (stored && stored != operands.items[i] && stored->is_constant) {
            return true;
        }
    }
    return false;
}

/* The origin's producer and, while that is only a follower, the nodes before it; in the graph's order.
 * `ancestors` are in that order too. */
static ets_nodes find_writers(ets_arena *arena, const ets_dataflow *flow, uint32_t origin,
                              ets_nodes ancestors) {
    const ets_node **writers = ETS_NEW(arena, const ets_node *, ancestors.count);
    size_t first = ancestors.count;
    for (size_t i = ancestors.count; i-- > 0 && origin != ETS_NONE;) {
        const ets_node *node = ancestors.items[i];
        if (node == flow->tensors.items[origin].tensor->producer) {
            writers[--first] = node;
            ets_graph_tensors operands = ets_node_operands(arena, node);
            bool follows =
                operands.count > 0 &&
                strstr(followers, ets_format(arena, " %s ", ets_operator_stem(arena, node->op_type)));
            origin = follows ? ets_flow_origin(flow, operands.items[0]) : ETS_NONE;
        }
    }
    return (ets_nodes){writers + first, ancestors.count - first};
}

static ets_nodes find_rounders(ets_arena *arena, const ets_value_group *group, const ets_slot *slot,
                               ets_nodes ancestors) {
    ets_nodes with_weights = {0}, with_scales = {0};
    for (size_t i = 0; i < ancestors.count; i++) {
        const ets_node *node = ancestors.items[i];
        uint32_t result =
            node->outputs.count > 0 ? ets_flow_origin(group->flow, node->outputs.items[0]) : ETS_NONE;
        if (ets_has_quantized_weights(arena, group->flow, node)) {
            ETS_PUSH(arena, with_weights, node);
        } else if (result != ETS_NONE && result != slot->origin && group->scales[result] > 0) {
            ETS_PUSH(arena, with_scales, node);
        }
    }
    /* A float operator's result has a scale too if a quantised layer reads it, so those come second. */
    return with_weights.count > 0 ? with_weights : with_scales;
}

ets_label *ets_narrow_label(ets_arena *arena, const ets_label *whole, ets_nodes nodes) {
    ets_label *label = ETS_NEW(arena, ets_label, 1);
    *label = (ets_label){whole->attribution, whole->operator_name, whole->backend};
    ets_label_add_nodes(arena, label, nodes);
    return label;
}

void ets_label_output(ets_arena *arena, const ets_value_group *group, ets_slot *slot, ets_nodes nodes) {
    ets_arena *scratch = ets_arena_open_child(arena);
    ets_nodes ancestors = ets_flow_ancestors(scratch, group->flow, slot->origin, nodes);
    ets_nodes writers = find_writers(scratch, group->flow, slot->origin, ancestors);
    ets_nodes rounders = find_rounders(scratch, group, slot, ancestors);
    slot->rounders = rounders.count > 0 ? ets_narrow_label(arena, slot->label, rounders) : NULL;
    if (ancestors.count > 0) {
        ets_label *label = ets_narrow_label(arena, slot->label, ancestors);
        if (writers.count > 0 && writers.count < ancestors.count) {
            slot->writer = ets_narrow_label(arena, slot->label, writers);
            ets_label_union ordered = {0};
            ets_label_union_add(arena, &ordered, slot->writer);
            ets_label_union_add(arena, &ordered, label);
            label->modules = ordered.label.modules;
            label->sources = ordered.label.sources;
        }
        slot->label = label;
        slot->operator_count = ETS_MIN(slot->operator_count, ancestors.count);
    }
    ets_arena_close(scratch);
}
