/* From an instruction to its nodes, shapes and work. */
#include <string.h>

#include "analysis/labels/measure.h"
#include "analysis/labels/operator_name.h"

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

/* The maps have no entry for a custom operator that writes to its arguments, such as update_cache. Its calls
 * pair in order with the nodes that wrap it, if there are as many of each. */
static ets_nodes wrapper_of_kernel(ets_arena *arena, const ets_method *method,
                                   const ets_instruction *kernel) {
    ets_nodes wrappers =
        ets_etrecord_wrappers(method->record, ets_operator_stem(arena, kernel->operator_name));
    bool are_paired = wrappers.count == method->plan->operators.items[kernel->operator_index].call_count;
    return are_paired ? (ets_nodes){&wrappers.items[kernel->occurrence], 1, 1} : (ets_nodes){0};
}

/* Nor have they for the copy that the exporter adds to store a buffer's new value. That belongs with the
 * kernel that computed the value. */
static ets_nodes writer_of_copied_value(ets_arena *arena, const ets_method *method,
                                        const ets_instruction *copy) {
    const ets_plan *plan = method->plan;
    const ets_instruction *writer =
        copy->arguments.count > 1 ? plan->values.items[copy->arguments.items[1]].producer : NULL;
    if (!writer || plan->chains.count != 1) {
        return (ets_nodes){0};
    }
    const ets_etrecord_instruction *entry =
        ets_etrecord_instruction_at(method->record, (int32_t)(writer - plan->chains.items[0].items));
    return entry && !entry->backend ? ets_instruction_nodes(arena, method->record, entry) : (ets_nodes){0};
}

static ets_nodes nodes_of_unmapped_kernel(ets_arena *arena, const ets_method *method,
                                          const ets_instruction *kernel) {
    bool is_copy = ets_same_operator(kernel->operator_name, "copy");
    return (is_copy ? writer_of_copied_value : wrapper_of_kernel)(arena, method, kernel);
}

/* The first handle of the nearest instruction that has one, going by `step`. 0 if none is near. */
static uint32_t neighbouring_handle(const ets_etrecord_method *etrecord, int32_t instruction, int32_t step) {
    enum {
        REACH = 16
    };
    for (int64_t id = (int64_t)instruction + step; llabs(id - instruction) <= REACH && id <= INT32_MAX;
         id += step) {
        const ets_etrecord_instruction *entry = ets_etrecord_instruction_at(etrecord, (int32_t)id);
        if (entry && entry->handles.count) {
            return entry->handles.items[0];
        }
    }
    return 0;
}

/* With no program to count the calls in, it is one of the wrappers between its neighbours. */
static ets_nodes wrappers_near(ets_arena *arena, const ets_etrecord_method *etrecord, int32_t instruction,
                               const char *name) {
    enum {
        MOST_WRAPPERS = 1024
    };
    ets_nodes wrappers = ets_etrecord_wrappers(etrecord, ets_operator_stem(arena, name));
    ets_nodes near = {0};
    if (!wrappers.count || wrappers.count > MOST_WRAPPERS) {
        return near;
    }
    uint32_t before = neighbouring_handle(etrecord, instruction, -1);
    uint32_t after = neighbouring_handle(etrecord, instruction, 1);
    for (size_t i = 0; before && i < wrappers.count; i++) {
        if (wrappers.items[i]->handle > before && wrappers.items[i]->handle < after) {
            ETS_PUSH(arena, near, wrappers.items[i]);
        }
    }
    return near;
}

static ets_label label_delegate_call(ets_arena *arena, const ets_method *method, const ets_instruction *call,
                                     const ets_etrecord_instruction *entry) {
    ets_label label = {.backend = call ? call->delegate->backend : entry->backend};
    if (entry) {
        ets_label_add_nodes(arena, &label, ets_instruction_nodes(arena, method->record, entry));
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
        chain == 0 ? ets_etrecord_instruction_at(method->record, instruction) : NULL;
    if (planned ? planned->kind == ETS_INSTRUCTION_DELEGATE : entry && entry->backend) {
        return label_delegate_call(arena, method, planned, entry);
    }
    const ets_instruction *kernel = planned && planned->kind == ETS_INSTRUCTION_KERNEL ? planned : NULL;
    ets_label label = {.operator_name = kernel ? kernel->operator_name : NULL};
    const char *name = kernel ? kernel->operator_name : stored_name;

    /* All the nodes that came from one source operator share a handle, so the operator must choose. */
    ets_nodes nodes = entry ? ets_instruction_nodes(arena, method->record, entry) : (ets_nodes){0};
    bool is_unmapped = !entry && name && chain == 0;
    if (is_unmapped) {
        nodes = kernel ? nodes_of_unmapped_kernel(arena, method, kernel)
                       : wrappers_near(arena, method->record, instruction, name);
    }
    ets_nodes matching = {0};
    if (name) {
        matching =
            ets_matching_nodes(arena, nodes, name, kernel ? ets_kernel_result(method->plan, kernel) : NULL);
    }
    ets_label_add_nodes(arena, &label, matching.count ? matching : nodes);
    if (nodes.count) {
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
