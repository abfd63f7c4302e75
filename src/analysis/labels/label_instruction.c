/* From an instruction to its nodes, shapes and work. */
#include <string.h>

#include "analysis/labels/measure.h"
#include "analysis/labels/operator_name.h"
#include "analysis/labels/unmapped.h"

static bool may_be_same_shape(const ets_shape *a, const ets_shape *b) {
    return a->dynamic || b->dynamic || ets_same_sizes(a, b);
}

ets_nodes ets_matching_nodes(ets_arena *arena, ets_nodes nodes, const char *operator_name,
                             const ets_shape *result) {
    ets_nodes matching = {0};
    for (size_t i = 0; i < nodes.count; i++) {
        const ets_node *node = nodes.items[i];
        if (ets_same_operator(node->op_type, operator_name) &&
            (!result || !node->outputs.count || may_be_same_shape(&node->outputs.items[0]->shape, result))) {
            ETS_PUSH(arena, matching, node);
        }
    }
    return matching;
}

const ets_shape *ets_kernel_result(const ets_plan *plan, const ets_instruction *kernel) {
    const ets_plan_value *result =
        kernel->arguments.count ? &plan->values.items[ETS_LAST(kernel->arguments)] : NULL;
    if (result && result->kind == ETS_PLAN_TENSOR_LIST && result->items.count) {
        result = &plan->values.items[result->items.items[0]];
    }
    return result && result->kind == ETS_PLAN_TENSOR ? &result->shape : NULL;
}

static ets_label label_delegate_call(ets_arena *arena, const ets_method *method, const ets_instruction *call,
                                     const ets_etrecord_instruction *entry) {
    ets_label label = {.backend = call ? call->delegate->backend : entry->backend};
    if (entry) {
        ets_label_add_nodes(arena, &label, ets_instruction_nodes(arena, method->etrecord, entry));
    }
    if (call && entry && entry->output_count >= 0 && (size_t)entry->output_count <= call->arguments.count) {
        ets_label_measure_delegate_call(arena, &label, method, call,
                                        call->arguments.count - (size_t)entry->output_count);
    }
    label.attribution = label.nodes.count ? ETS_ATTRIBUTION_PARTITION : ETS_ATTRIBUTION_NONE;
    return label;
}

ets_label ets_label_kernel(ets_arena *arena, const ets_method *method, int32_t chain, int32_t instruction,
                           const char *stored_name) {
    const ets_instruction *planned = ets_plan_instruction(method->plan, chain, instruction);
    const ets_etrecord_instruction *entry =
        chain == 0 ? ets_etrecord_instruction_at(method->etrecord, instruction) : NULL;
    if (planned ? planned->kind == ETS_INSTRUCTION_DELEGATE : entry && entry->backend) {
        return label_delegate_call(arena, method, planned, entry);
    }
    const ets_instruction *kernel = planned && planned->kind == ETS_INSTRUCTION_KERNEL ? planned : NULL;
    ets_label label = {.operator_name = kernel ? kernel->operator_name : NULL};
    const char *name = kernel ? kernel->operator_name : stored_name;

    /* All the nodes that came from one source operator share a handle, so the operator must choose. */
    ets_nodes nodes = entry ? ets_instruction_nodes(arena, method->etrecord, entry) : (ets_nodes){0};
    bool is_unmapped = !entry && name && chain == 0 && method->etrecord;
    if (is_unmapped) {
        nodes = ets_infer_nodes(arena, method, instruction, name);
    }
    ets_nodes matching = {0};
    if (name) {
        matching =
            ets_matching_nodes(arena, nodes, name, kernel ? ets_kernel_result(method->plan, kernel) : NULL);
    }
    ets_label_add_nodes(arena, &label, matching.count ? matching : nodes);
    if (nodes.count) {
        /* Even with no node of its operator, one module and one line leave no doubt of where it is from. */
        bool is_sure = matching.count || nodes.count == 1 || label.modules.count + label.sources.count <= 2;
        label.attribution = is_sure && !is_unmapped ? ETS_ATTRIBUTION_EXACT : ETS_ATTRIBUTION_INFERRED;
    }
    if (kernel) {
        ets_label_measure_kernel(arena, &label, method, kernel);
    } else if (matching.count == 1) {
        ets_label_measure_node(arena, &label, matching.items[0]);
    }
    return label;
}

ets_label ets_label_instruction(ets_arena *arena, const ets_method *method, int32_t chain,
                                int32_t instruction) {
    return ets_label_kernel(arena, method, chain, instruction, NULL);
}
