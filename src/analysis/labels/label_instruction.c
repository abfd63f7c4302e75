/* From an instruction to its nodes, shapes and work. */
#include <string.h>

#include "analysis/labels/flops.h"
#include "analysis/labels/label.h"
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

/* More would be read by nobody, and a shared list could be made to cost its length for every instruction. */
enum {
    MOST_SHAPES = 64
};

static void add_shape(ets_arena *arena, ets_label *label, const ets_plan_value *value) {
    if (value->kind == ETS_PLAN_TENSOR && label->shapes.count < MOST_SHAPES) {
        ETS_PUSH(arena, label->shapes, value->shape);
    }
}

static void add_argument_shapes(ets_arena *arena, ets_label *label, const ets_plan *plan,
                                const uint32_t *arguments, size_t count) {
    for (size_t i = 0; i < count; i++) {
        const ets_plan_value *value = &plan->values.items[arguments[i]];
        add_shape(arena, label, value);
        for (size_t j = 0;
             value->kind == ETS_PLAN_TENSOR_LIST && j < ETS_MIN(value->items.count, MOST_SHAPES); j++) {
            add_shape(arena, label, &plan->values.items[value->items.items[j]]);
        }
    }
}

static void set_flops(ets_label *label, const char *name, bool transposed, const ets_shape *result) {
    name = transposed && ets_same_operator(name, "convolution") ? ETS_TRANSPOSED_CONVOLUTION : name;
    label->flops = ets_count_flops(name, label->shapes.items, label->shapes.count, result);
}

static void measure_from_plan(ets_arena *arena, ets_label *label, const ets_plan *plan,
                              const ets_instruction *kernel) {
    enum {
        TRANSPOSED = 6
    }; /* Its place among aten::convolution's arguments. */
    /* A kernel that works in place may have no argument but the one that it writes. */
    size_t inputs = kernel->arguments.count == 2 ? 1 : ets_count_kernel_inputs(plan, kernel);
    add_argument_shapes(arena, label, plan, kernel->arguments.items, inputs);
    bool transposed = kernel->arguments.count > TRANSPOSED &&
                      plan->values.items[kernel->arguments.items[TRANSPOSED]].integer;
    set_flops(label, kernel->operator_name, transposed, ets_kernel_result(plan, kernel));
}

static void measure_from_node(ets_arena *arena, ets_label *label, const ets_node *node) {
    bool transposed = false;
    for (size_t i = 0; i < node->arguments.count; i++) {
        const ets_node_argument *argument = &node->arguments.items[i];
        if (ets_same_text(argument->name, "transposed") && argument->numbers.count) {
            transposed = argument->numbers.items[0] != 0;
        }
        bool is_output = ets_starts_with(argument->name, "out");
        for (size_t j = 0; !is_output && j < argument->tensors.count && label->shapes.count < MOST_SHAPES;
             j++) {
            ETS_PUSH(arena, label->shapes, argument->tensors.items[j]->shape);
        }
    }
    set_flops(label, node->op_type, transposed, node->outputs.count ? &node->outputs.items[0]->shape : NULL);
}

static ets_label label_delegate_call(ets_arena *arena, const ets_method *method, const ets_instruction *call,
                                     const ets_etrecord_instruction *entry) {
    ets_label label = {.backend = call ? call->delegate->backend : entry->backend};
    if (entry) {
        ets_label_add_nodes(arena, &label, ets_instruction_nodes(arena, method->record, entry));
    }
    if (call && entry && entry->output_count >= 0 && (size_t)entry->output_count <= call->arguments.count) {
        add_argument_shapes(arena, &label, method->plan, call->arguments.items,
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
    ets_nodes matching = {0};
    if (name) {
        matching =
            ets_matching_nodes(arena, nodes, name, kernel ? ets_kernel_result(method->plan, kernel) : NULL);
    }
    ets_label_add_nodes(arena, &label, matching.count ? matching : nodes);
    if (nodes.count) {
        bool is_sure = matching.count || nodes.count == 1 || label.modules.count + label.sources.count <= 2;
        label.attribution = is_sure ? ETS_ATTRIBUTION_EXACT : ETS_ATTRIBUTION_INFERRED;
    }
    if (kernel) {
        measure_from_plan(arena, &label, method->plan, kernel);
    } else if (matching.count == 1) {
        measure_from_node(arena, &label, matching.items[0]);
    }
    return label;
}

ets_label ets_label_instruction(ets_arena *arena, const ets_method *method, int32_t chain,
                                int32_t instruction) {
    return ets_label_kernel(arena, method, chain, instruction, NULL);
}
