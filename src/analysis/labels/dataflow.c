#include "analysis/labels/dataflow.h"

#include <math.h>
#include <string.h>

#include "analysis/labels/label.h"

static uint32_t number_of(ets_arena *arena, ets_dataflow *flow, const ets_graph_tensor *tensor) {
    uint32_t number = ets_keys_add_address(arena, &flow->numbers, tensor);
    if (number == flow->tensors.count) {
        ETS_PUSH(arena, flow->tensors,
                 (ets_flow_tensor){.tensor = tensor, .origin = number, .viewed = number});
    }
    return number;
}

static ets_flow_tensor *origin_of(ets_arena *arena, ets_dataflow *flow, const ets_graph_tensor *tensor) {
    uint32_t number = number_of(arena, flow, tensor);
    return &flow->tensors.items[flow->tensors.items[number].origin];
}

static double number_argument(const ets_node *node, const char *name) {
    for (size_t i = 0; i < node->arguments.count; i++) {
        const ets_node_argument *argument = &node->arguments.items[i];
        if (argument->numbers.count == 1 && ets_same_text(argument->name, name)) {
            return argument->numbers.items[0];
        }
    }
    return NAN;
}

static bool is_unary(const ets_node *node) {
    return node->outputs.count == 1 && node->arguments.count > 0 &&
           node->arguments.items[0].tensors.count == 1;
}

/* A node that only chooses the parameters has two outputs, and is passed over. */
static void add_conversion(ets_arena *arena, ets_dataflow *flow, const ets_node *node) {
    if (!is_unary(node)) {
        return;
    }
    uint32_t from = number_of(arena, flow, node->arguments.items[0].tensors.items[0]);
    uint32_t to = number_of(arena, flow, node->outputs.items[0]);
    flow->tensors.items[to].origin = flow->tensors.items[from].origin;
    ets_quantization quantization = {number_argument(node, "scale"), number_argument(node, "zero_point")};
    if (isfinite(quantization.scale) && isfinite(quantization.zero_point)) {
        flow->tensors.items[strstr(node->op_type, "dequantize") ? from : to].quantization = quantization;
    }
}

static void add_computation(ets_arena *arena, ets_dataflow *flow, const ets_node *node) {
    for (size_t i = 0; i < node->arguments.count; i++) {
        const ets_node_argument *argument = &node->arguments.items[i];
        for (size_t j = 0; j < argument->tensors.count; j++) {
            ets_flow_tensor *read = origin_of(arena, flow, argument->tensors.items[j]);
            if (read->readers.count == 0 || ETS_LAST(read->readers) != node) {
                ETS_PUSH(arena, read->readers, node);
            }
        }
    }
    for (size_t i = 0; i < node->outputs.count; i++) {
        number_of(arena, flow, node->outputs.items[i]);
    }
    ETS_PUSH(arena, flow->nodes, node);
}

static void note_view(ets_arena *arena, ets_dataflow *flow, const ets_node *node) {
    if (is_unary(node) && ets_ends_with(node->op_type, "view_copy.default")) {
        uint32_t viewed = origin_of(arena, flow, node->arguments.items[0].tensors.items[0])->viewed;
        origin_of(arena, flow, node->outputs.items[0])->viewed = viewed;
    }
}

/* The reader limits how deep subgraphs go. */
static void add_graph(ets_arena *arena, ets_dataflow *flow, const ets_graph *graph) {
    for (size_t i = 0; i < graph->nodes.count; i++) {
        const ets_node *node = graph->nodes.items[i];
        for (size_t j = 0; j < node->subgraphs.count; j++) {
            add_graph(arena, flow, node->subgraphs.items[j]);
        }
        if (ets_node_is_quantization(node)) {
            add_conversion(arena, flow, node);
        } else {
            add_computation(arena, flow, node);
        }
        note_view(arena, flow, node);
    }
    for (size_t i = 0; i < graph->outputs.count; i++) {
        origin_of(arena, flow, graph->outputs.items[i])->is_output = true;
    }
}

ets_dataflow *ets_trace_dataflow(ets_arena *arena, const ets_graph *graph) {
    ets_dataflow *flow = ETS_NEW(arena, ets_dataflow, 1);
    for (size_t i = 0; i < graph->inputs.count; i++) {
        if (!graph->inputs.items[i]->is_constant) {
            uint32_t input = number_of(arena, flow, graph->inputs.items[i]);
            ETS_PUSH(arena, flow->inputs, input);
        }
    }
    add_graph(arena, flow, graph);
    return flow;
}

const ets_flow_tensor *ets_flow_find(const ets_dataflow *flow, const ets_graph_tensor *tensor) {
    uint32_t number = ets_keys_find_address(&flow->numbers, tensor);
    return number == ETS_NONE ? NULL : &flow->tensors.items[number];
}

uint32_t ets_flow_origin(const ets_dataflow *flow, const ets_graph_tensor *tensor) {
    const ets_flow_tensor *found = ets_flow_find(flow, tensor);
    return found ? found->origin : ETS_NONE;
}

typedef struct search {
    ets_keys candidates; /* By address. */
    bool *reached;       /* By candidate. */
    ets_nodes found;
} search;

static void reach(ets_arena *arena, search *s, const ets_node *node) {
    uint32_t number = ets_keys_find_address(&s->candidates, node);
    if (number != ETS_NONE && !s->reached[number]) {
        s->reached[number] = true;
        ETS_PUSH(arena, s->found, node);
    }
}

ets_nodes ets_flow_ancestors(ets_arena *arena, const ets_dataflow *flow, uint32_t origin, ets_nodes nodes) {
    search s = {.reached = ETS_NEW(arena, bool, nodes.count)};
    uint32_t *numbers = ETS_NEW(arena, uint32_t, nodes.count);
    for (size_t i = 0; i < nodes.count; i++) {
        numbers[i] = ets_keys_add_address(arena, &s.candidates, nodes.items[i]);
    }
    reach(arena, &s, flow->tensors.items[origin].tensor->producer);
    for (size_t i = 0; i < s.found.count; i++) {
        const ets_node *node = s.found.items[i];
        for (size_t j = 0; j < node->arguments.count; j++) {
            for (size_t k = 0; k < node->arguments.items[j].tensors.count; k++) {
                uint32_t read = ets_flow_origin(flow, node->arguments.items[j].tensors.items[k]);
                reach(arena, &s, read == ETS_NONE ? NULL : flow->tensors.items[read].tensor->producer);
            }
        }
    }
    ets_nodes ancestors = {0};
    for (size_t i = 0; i < nodes.count; i++) {
        if (s.reached[numbers[i]]) {
            ETS_PUSH(arena, ancestors, nodes.items[i]);
        }
    }
    return ancestors;
}
