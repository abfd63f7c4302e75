/* Finds the nodes of the edge graph that each step came from. A handle is shared by all that one operator of
 * the model became, so its nodes are narrowed by kind and size; and some steps have lost their handle. */
#include "analysis/backends/xnnpack/steps.h"

#include <string.h>

#include "analysis/labels/operands.h"
#include "analysis/labels/operator_name.h"

typedef struct finder {
    ets_arena *arena;
    const ets_etrecord_method *etrecord;
    bool dynamic;
    ets_keys handles; /* The call's, without repeats, last first. */
    bool *claimed;    /* For each of those: a node of the payload computes it. */
    size_t budget;    /* How many more nodes may be looked at in search of unclaimed ones. */
} finder;

static bool is_of_type(const ets_node *node, ets_xnn_type type) {
    /* The largest along a dimension is done as pooling. */
    return ets_operator_is(node->op_type, ets_xnn_kinds[type].operators) ||
           (type == ETS_XNN_MAX_POOL && ets_operator_is(node->op_type, "amax max"));
}

static bool has_size(const ets_graph_tensor *tensor, const ets_xnn_value *value) {
    return !tensor || tensor->shape.dynamic ||
           ets_shape_elements(&tensor->shape) == ets_shape_elements(&value->shape);
}

static bool takes_weights(const ets_node *node, const ets_xnn_value *weights) {
    for (size_t i = 0; i < node->arguments.count; i++) {
        const ets_node_argument *argument = &node->arguments.items[i];
        if (argument->tensors.count == 1 && has_size(argument->tensors.items[0], weights)) {
            return true;
        }
    }
    return false;
}

static bool sizes_agree(const finder *f, const ets_node *node, const ets_xnn_node *payload) {
    const ets_xnn_value *weights = payload->inputs[1];
    bool weighted =
        ets_xnn_is(payload, ETS_XNN_PRODUCT) && weights->is_constant && weights->shape.type != ETS_NO_TYPE;
    return (!weighted || takes_weights(node, weights)) &&
           (f->dynamic || node->outputs.count == 0 || has_size(node->outputs.items[0], payload->output));
}

static ets_nodes nodes_of(const finder *f, uint32_t handle) {
    ets_nodes nodes = ets_etrecord_nodes(f->etrecord, handle);
    nodes.count = ETS_MIN(nodes.count, (size_t)ETS_XNN_MAX_HANDLE_NODES);
    return nodes;
}

static uint32_t handle_at(const finder *f, size_t index) {
    uint32_t handle = 0;
    memcpy(&handle, f->handles.list.items[index].text, sizeof handle);
    return handle;
}

/* Gives the step those of its handle's nodes that it can be. False if the ETRecord cannot be this payload's.
 */
static bool follow_handle(const finder *f, ets_xnn_step *step) {
    const ets_xnn_node *payload = step->node;
    uint32_t index = ets_keys_find(&f->handles, &payload->handle, sizeof payload->handle);
    ets_nodes nodes = nodes_of(f, payload->handle), alike = {0};
    for (size_t i = 0; i < nodes.count; i++) {
        if (is_of_type(nodes.items[i], payload->type)) {
            ETS_PUSH(f->arena, alike, nodes.items[i]);
            if (sizes_agree(f, nodes.items[i], payload)) {
                ETS_PUSH(f->arena, step->origin, nodes.items[i]);
            }
        }
    }
    bool complete = nodes.count > 0 && nodes.count < ETS_XNN_MAX_HANDLE_NODES;
    if (ets_xnn_is(payload, ETS_XNN_PLUMBING)) {
        /* What the backend adds around an operator may carry that operator's handle. */
        step->inserted = complete && alike.count == 0;
    } else if (index == ETS_NONE) {
        return false;
    } else {
        f->claimed[index] = true;
    }
    if (step->origin.count == 0 && !step->kernel.is_product) {
        step->origin = alike; /* One operator may be done in parts, each of another size. */
    }
    return !step->kernel.is_product || step->origin.count > 0 || !complete;
}

/* The call's nodes of one type that no node of the payload has the handle of, in the payload's order. */
static ets_nodes unclaimed_nodes(finder *f, ets_xnn_type type) {
    ets_nodes found = {0};
    for (size_t index = f->handles.list.count; index-- > 0;) {
        ets_nodes nodes = f->claimed[index] ? (ets_nodes){0} : nodes_of(f, handle_at(f, index));
        if (nodes.count >= f->budget) {
            return (ets_nodes){0};
        }
        f->budget -= nodes.count + 1;
        for (size_t i = 0; i < nodes.count; i++) {
            if (is_of_type(nodes.items[i], type)) {
                ETS_PUSH(f->arena, found, nodes.items[i]);
            }
        }
    }
    return found;
}

/* A batch norm that follows one of the call's products was folded into its weights. */
static bool was_folded(const finder *f, const ets_node *node) {
    const ets_node *source = ets_source_node(node);
    return ets_operator_is(node->op_type, ETS_XNN_BATCH_NORM) && source &&
           ets_operator_is(source->op_type, "convolution linear addmm") &&
           ets_keys_find(&f->handles, &source->handle, sizeof source->handle) != ETS_NONE;
}

/* An orphan is a step that came from the model but has lost its debug handle. */
static bool is_orphan(const ets_xnn_step *step, ets_xnn_type type) {
    return step->node->type == type && step->node->handle == 0 && step->origin.count == 0 &&
           !step->inserted && !step->is_activation;
}

/* The exporter's passes make nodes with no handle: linear layers after to_edge and to_backend, and a batch
 * norm on its own. They pair in order with the unclaimed nodes, if the counts and every size agree. */
static void adopt_orphans(finder *f, ets_xnn_steps steps, ets_xnn_type type) {
    ets_nodes unclaimed = unclaimed_nodes(f, type), parents = {0};
    for (size_t i = 0; i < unclaimed.count; i++) {
        if (!was_folded(f, unclaimed.items[i])) {
            ETS_PUSH(f->arena, parents, unclaimed.items[i]);
        }
    }
    size_t paired = 0;
    for (size_t i = 0; i < steps.count; i++) {
        if (!is_orphan(&steps.items[i], type)) {
            continue;
        }
        if (paired == parents.count || !sizes_agree(f, parents.items[paired], steps.items[i].node)) {
            return;
        }
        paired++;
    }
    for (size_t i = 0, next = 0; i < steps.count && paired == parents.count; i++) {
        if (is_orphan(&steps.items[i], type)) {
            ETS_PUSH(f->arena, steps.items[i].origin, parents.items[next++]);
        }
    }
}

/* The activation that was fused into a node and is run after it has no node in the payload. */
static void find_activations(finder *f, ets_xnn_steps steps) {
    ets_nodes activations = unclaimed_nodes(f, ETS_XNN_CLAMP), by_source = {0};
    ets_keys sources = {0};
    for (size_t i = 0; i < activations.count; i++) {
        const ets_node *source = ets_source_node(activations.items[i]);
        if (ets_keys_add_address(f->arena, &sources, source) == by_source.count) {
            ETS_PUSH(f->arena, by_source, activations.items[i]);
        }
    }
    for (size_t i = 1; i < steps.count; i++) {
        ets_nodes host = steps.items[i - 1].origin;
        for (size_t j = 0; steps.items[i].is_activation && j < host.count; j++) {
            uint32_t index = ets_keys_find_address(&sources, host.items[j]);
            if (index < by_source.count) {
                ETS_PUSH(f->arena, steps.items[i].origin, by_source.items[index]);
            }
        }
    }
}

static bool is_concatenation(const ets_xnn_node *node) {
    return node && ets_same_text(ets_xnn_kinds[node->type].operators, "cat");
}

/* A long concatenation is done in parts. Each takes the one before as its first input, and has no handle. */
static void continue_concatenations(ets_xnn_steps steps) {
    for (size_t i = 1; i < steps.count; i++) {
        ets_xnn_step *step = &steps.items[i];
        if (is_concatenation(step->node) && is_orphan(step, step->node->type) &&
            is_concatenation(step[-1].node) && step->node->inputs[0] == step[-1].node->output) {
            step->origin = step[-1].origin;
        }
    }
}

static finder open_finder(ets_arena *arena, const ets_etrecord_method *etrecord, ets_indices handles,
                          bool dynamic) {
    finder f = {.arena = arena,
                .etrecord = etrecord,
                .dynamic = dynamic,
                .claimed = ETS_NEW(arena, bool, handles.count)};
    /* A node that replaces several takes the place of the last. */
    for (size_t i = handles.count; i-- > 0;) {
        ets_keys_add(arena, &f.handles, &handles.items[i], sizeof handles.items[i]);
    }
    return f;
}

const ets_xnn_node *ets_xnn_find_origins(ets_arena *arena, const ets_etrecord_method *etrecord,
                                         ets_indices handles, bool dynamic, ets_xnn_steps steps) {
    finder f = open_finder(arena, etrecord, handles, dynamic);
    f.budget = ETS_XNN_MAX_HANDLE_NODES + ETS_XNN_SEARCH_PER_STEP * steps.count;
    bool has_activation = false, has_orphans[ETS_XNN_TYPE_COUNT] = {false};
    for (size_t i = 0; i < steps.count; i++) {
        ets_xnn_step *step = &steps.items[i];
        has_activation |= step->is_activation;
        if (step->node->handle && !step->inserted && !step->is_activation && !follow_handle(&f, step)) {
            return step->node;
        }
    }
    continue_concatenations(steps);
    for (size_t i = 0; i < steps.count; i++) {
        ets_xnn_type type = steps.items[i].node->type;
        if (!has_orphans[type] && is_orphan(&steps.items[i], type)) {
            has_orphans[type] = true;
            adopt_orphans(&f, steps, type);
        }
    }
    if (has_activation) {
        find_activations(&f, steps);
    }
    return NULL;
}

static bool dequantizes_weights(const ets_node *node) {
    const ets_graph_tensor *input = ets_first_input(node);
    return input && input->is_constant && strstr(node->op_type, "dequantize_per_channel");
}

ets_xnn_census ets_xnn_take_census(ets_arena *arena, const ets_etrecord_method *etrecord,
                                   ets_indices handles) {
    finder f = open_finder(arena, etrecord, handles, false);
    ets_xnn_census census = {.complete = handles.count > 0};
    for (size_t index = 0; index < f.handles.list.count; index++) {
        ets_nodes nodes = nodes_of(&f, handle_at(&f, index));
        census.complete = census.complete && nodes.count > 0 && nodes.count < ETS_XNN_MAX_HANDLE_NODES;
        for (size_t i = 0; i < nodes.count; i++) {
            const ets_node *node = nodes.items[i];
            census.products += is_of_type(node, ETS_XNN_FULLY_CONNECTED) ||
                               is_of_type(node, ETS_XNN_DEPTHWISE) ||
                               is_of_type(node, ETS_XNN_MATRIX_MULTIPLY);
            census.has_quantization = census.has_quantization || ets_node_is_quantization(node);
        }
        /* Alone under its handle, it is certain to be part of this call. */
        census.has_quantized_weights =
            census.has_quantized_weights || (nodes.count == 1 && dequantizes_weights(nodes.items[0]));
    }
    return census;
}
