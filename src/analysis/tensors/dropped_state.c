#include "analysis/tensors/dropped_state.h"

#include "analysis/labels/operands.h"

/* Without the program, a buffer is taken to have lost its value, since that is export's default. */
static bool is_initialized(const ets_plan *plan, const ets_graph_tensor *buffer) {
    for (size_t i = 0; plan && i < plan->values.count; i++) {
        const ets_plan_value *value = &plan->values.items[i];
        if (value->is_initialized && (value->name ? ets_same_text(value->name, buffer->qualified_name)
                                                  : ets_same_sizes(&value->shape, &buffer->shape))) {
            return true;
        }
    }
    return false;
}

const ets_graph_tensor *ets_find_dropped_state(ets_arena *arena, const ets_values *values,
                                               const ets_logged_value *value) {
    const ets_slot *slot = ets_slot_of(values, value);
    if (slot->origin == ETS_NONE) {
        return NULL;
    }
    const ets_dataflow *flow = values->groups[slot->logger->group].flow;
    const ets_plan *plan = values->analysis->groups.items[slot->logger->group].method.plan;
    bool *is_settled = ETS_NEW(arena, bool, flow->tensors.count);
    for (const ets_logged_value *earlier = value - value->index; earlier < value; earlier++) {
        uint32_t origin = ets_slot_of(values, earlier)->origin;
        if (origin != ETS_NONE && earlier->comparison.verdict == ETS_AGREES) {
            is_settled[origin] = true;
        }
    }
    ets_indices suspects = {0};
    ETS_PUSH(arena, suspects, slot->origin);
    for (size_t i = 0; i < suspects.count; i++) {
        const ets_graph_tensor *tensor = flow->tensors.items[suspects.items[i]].tensor;
        if (tensor->is_mutated && tensor->qualified_name && !is_initialized(plan, tensor)) {
            return tensor;
        }
        ets_graph_tensors operands =
            tensor->producer ? ets_node_operands(arena, tensor->producer) : (ets_graph_tensors){0};
        for (size_t j = 0; j < operands.count; j++) {
            uint32_t origin = ets_flow_origin(flow, operands.items[j]);
            if (origin != ETS_NONE && !is_settled[origin]) {
                is_settled[origin] = true;
                ETS_PUSH(arena, suspects, origin);
            }
        }
    }
    return NULL;
}
