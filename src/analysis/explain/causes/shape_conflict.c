/* An instruction that fails only at some sizes of a dynamic input. ExecuTorch checks none of the constraints
 * that export assumed, such as an even height, and a delegate does not say which of its operators refused. */
#include "analysis/explain/causes/causes.h"
#include "analysis/explain/shape_inference.h"
#include "analysis/labels/describe.h"
#include "analysis/labels/operands.h"
#include "analysis/labels/operator_name.h"

static bool comes_from_constant(const ets_graph_tensor *tensor) {
    const ets_node *node = tensor->producer;
    const ets_graph_tensor *converted = node && ets_node_is_quantization(node) ? ets_first_input(node) : NULL;
    return (converted ? converted : tensor)->is_constant;
}

/* Replaces the upper bounds in a delegate call's label with the sizes that the call was given, if all are
 * known. The call's inputs are the operands of its `nodes` that are neither constants nor made by one of
 * those nodes. */
static void show_given_shapes(ets_failure *failure, const ets_inferred_shapes *shapes,
                              const ets_keys *nodes) {
    ets_label *label = &failure->incident.label, given = {0};
    ets_keys seen = {0};
    for (size_t i = 0; i < label->nodes.count; i++) {
        ets_graph_tensors operands = ets_node_operands(failure->arena, label->nodes.items[i]);
        for (size_t j = 0; j < operands.count; j++) {
            const ets_graph_tensor *tensor = operands.items[j];
            if (comes_from_constant(tensor) || ets_keys_find_address(nodes, tensor->producer) != ETS_NONE ||
                ets_keys_add_address(failure->arena, &seen, tensor) < given.shapes.count) {
                continue;
            }
            const ets_shape *shape = ets_inferred_shape(shapes, tensor);
            if (!shape) {
                return;
            }
            ETS_PUSH(failure->arena, given.shapes, *shape);
        }
    }
    if (given.shapes.count > 0) {
        label->shapes = given.shapes;
    }
}

static void blame(ets_failure *failure, const ets_shape_conflict *conflict) {
    ets_arena *arena = failure->arena;
    ets_label *label = &failure->incident.label;
    const ets_node *node = conflict->node;
    *label =
        (ets_label){ETS_ATTRIBUTION_INFERRED, label->operator_name, label->backend, .shapes = label->shapes};
    ets_label_add_nodes(arena, label, (ets_nodes){&node, 1});
    ets_conclude(
        failure, "shape_conflict",
        ets_format(arena, "worked out from the inputs' sizes, the %s gets %s",
                   ets_operator_stem(arena, node->op_type), conflict->reason),
        "The model works only at some sizes, and ExecuTorch does not check the constraints that it was "
        "exported with. Pad or resize the input to such a size.");
}

void ets_find_shape_conflict(ets_failure *failure) {
    const ets_incident *incident = &failure->incident;
    const ets_graph *graph = failure->method.etrecord ? failure->method.etrecord->graph : NULL;
    if (!graph || incident->evidence != ETS_EVIDENCE_ERROR || incident->inputs.count == 0) {
        return;
    }
    const ets_inferred_shapes *shapes =
        ets_infer_shapes(failure->arena, graph, incident->inputs.items, incident->inputs.count);
    ets_keys nodes = {0};
    for (size_t i = 0; i < incident->label.nodes.count; i++) {
        ets_keys_add_address(failure->arena, &nodes, incident->label.nodes.items[i]);
    }
    if (incident->label.backend) {
        show_given_shapes(failure, shapes, &nodes);
    }
    for (size_t i = 0; i < shapes->conflicts.count; i++) {
        if (ets_keys_find_address(&nodes, shapes->conflicts.items[i].node) != ETS_NONE) {
            blame(failure, &shapes->conflicts.items[i]);
            return;
        }
    }
}
