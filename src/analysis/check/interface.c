/* What a method takes, gives and keeps. */
#include "analysis/check/stages.h"
#include "analysis/labels/operator_name.h"
#include "analysis/numerics/elements.h"

enum {
    MOST_NUMBERS = 64 /* A constant with more is given by its shape alone. */
};

static void read_fixed_numbers(ets_arena *arena, const ets_plan *plan, ets_port *port) {
    const ets_plan_value *value = port->value;
    if (value->kind == ETS_PLAN_INT_LIST && value->items.count <= MOST_NUMBERS) {
        for (size_t i = 0; i < value->items.count; i++) {
            ETS_PUSH(arena, port->numbers, (double)plan->values.items[value->items.items[i]].integer);
        }
    }
    ets_trace_tensor tensor = {.shape = value->shape, .state = ETS_TENSOR_STORED, .data = value->data};
    ets_elements elements;
    if (value->data.size && !value->dim_order &&
        ets_resolve_tensor(&tensor, (ets_bytes){0}, &elements) == ETS_PRESENT &&
        elements.count <= MOST_NUMBERS) {
        ETS_RESERVE(arena, port->numbers, elements.count);
        ets_read_elements(&elements, 0, elements.count, port->numbers.items);
        port->numbers.count = elements.count;
    }
}

/* `tensors` are the ETRecord's for the same ports, and are ignored unless there are as many. */
static ets_ports read_ports(ets_arena *arena, const ets_plan *plan, ets_indices values,
                            ets_graph_tensors tensors) {
    ets_ports ports = {0};
    for (size_t i = 0; i < values.count; i++) {
        const ets_plan_value *value = &plan->values.items[values.items[i]];
        const ets_graph_tensor *tensor = tensors.count == values.count ? tensors.items[i] : NULL;
        ets_port port = {value, tensor ? tensor->name : NULL, value->shape};
        if (tensor && value->shape.dynamic && ets_same_sizes(&tensor->shape, &value->shape)) {
            port.shape = tensor->shape;
            port.shape.type = value->shape.type;
        }
        ETS_PUSH(arena, ports, port);
    }
    return ports;
}

/* A graph returns the new values of its buffers first. */
static ets_graph_tensors user_outputs(const ets_graph *graph, size_t count) {
    bool has_enough = graph && count && graph->outputs.count >= count;
    return has_enough ? (ets_graph_tensors){graph->outputs.items + (graph->outputs.count - count), count}
                      : (ets_graph_tensors){0};
}

static bool stores_entries(const char *operator_name) {
    return operator_name &&
           ets_operator_is(operator_name, "update_cache update_cache_with_indices sdpa_with_kv_cache "
                                          "index_put index_copy slice_scatter select_scatter copy");
}

static void note_first_uses(ets_checked_method *checked, const uint32_t *state_of_value) {
    for (size_t i = 0; i < checked->costs.count; i++) {
        const ets_cost *cost = &checked->costs.items[i];
        const ets_instruction *call =
            ets_plan_instruction(checked->method.plan, cost->chain, cost->instruction);
        for (size_t j = 0; cost->site->role != ETS_ROLE_DELEGATED && j < call->arguments.count; j++) {
            uint32_t index = state_of_value[call->arguments.items[j]];
            if (index != ETS_NONE && !checked->states.items[index].first_use) {
                checked->states.items[index].first_use = &cost->site->label;
                checked->states.items[index].is_cache = stores_entries(call->operator_name);
            }
        }
    }
}

/* A program names its buffers only if asked to. The ETRecord has them in the same order. */
static void name_states(ets_arena *arena, ets_checked_method *checked, const ets_graph *graph) {
    ets_graph_tensors buffers = {0};
    for (size_t i = 0; graph && i < graph->inputs.count; i++) {
        if (graph->inputs.items[i]->is_mutated) {
            ETS_PUSH(arena, buffers, graph->inputs.items[i]);
        }
    }
    for (size_t i = 0; buffers.count == checked->states.count && i < buffers.count; i++) {
        ets_state *state = &checked->states.items[i];
        if (!state->name && ets_same_sizes(&state->value->shape, &buffers.items[i]->shape)) {
            state->name = buffers.items[i]->qualified_name;
        }
    }
}

/* The exporter numbers a method's buffers before its inputs, and gives them planned memory. */
static void find_states(ets_arena *arena, ets_checked_method *checked) {
    const ets_plan *plan = checked->method.plan;
    uint32_t first_input = plan->inputs.count ? plan->inputs.items[0] : 0;
    uint32_t *state_of_value = ets_new_indices(arena, plan->values.count);
    for (uint32_t i = 0; i < plan->values.count; i++) {
        const ets_plan_value *value = &plan->values.items[i];
        if (value->memory_id && !value->is_input &&
            (i < first_input || value->is_initialized || value->name)) {
            state_of_value[i] = (uint32_t)checked->states.count;
            ETS_PUSH(arena, checked->states, (ets_state){value, value->name});
            ets_accumulate(&checked->state_bytes, (uint64_t)ets_shape_bytes(&value->shape));
        }
    }
    note_first_uses(checked, state_of_value);
}

void ets_read_interface(ets_arena *arena, ets_checked_method *checked) {
    const ets_plan *plan = checked->method.plan;
    const ets_graph *graph = ets_method_graph(&checked->method);
    checked->inputs =
        read_ports(arena, plan, plan->inputs, graph ? graph->user_inputs : (ets_graph_tensors){0});
    checked->outputs = read_ports(arena, plan, plan->outputs, user_outputs(graph, plan->outputs.count));
    checked->is_constant = !plan->inputs.count && !ets_plan_instruction(plan, 0, 0);
    for (size_t i = 0; i < checked->inputs.count; i++) {
        checked->is_dynamic |= checked->inputs.items[i].shape.dynamic;
    }
    for (size_t i = 0; checked->is_constant && i < checked->outputs.count; i++) {
        checked->outputs.items[i].is_fixed = true;
        read_fixed_numbers(arena, plan, &checked->outputs.items[i]);
    }
    for (size_t i = 0; i < plan->arena_sizes.count; i++) {
        ets_accumulate(&checked->planned_bytes, plan->arena_sizes.items[i]);
    }
    find_states(arena, checked);
    name_states(arena, checked, graph);
}
