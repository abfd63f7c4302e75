/* A kernel that was given tensors in different memory formats, which export lets through. */
#include "analysis/explain/causes/causes.h"
#include "analysis/labels/describe.h"

static const char *describe_order(ets_arena *arena, const ets_plan_value *tensor) {
    if (!tensor->dim_order) {
        return "contiguous";
    }
    uint32_t rank = tensor->shape.rank;
    int64_t order[ETS_MAX_RANK];
    bool is_channels_last = rank >= 4;
    for (uint32_t i = 0; i < rank; i++) {
        order[i] = tensor->dim_order[i];
        is_channels_last &= order[i] == (i == 0 ? 0 : i + 1 == rank ? 1 : i + 1);
    }
    return is_channels_last
               ? "channels-last"
               : ets_format(arena, "in the order %s", ets_describe_shape(arena, &(ets_shape){order, rank}));
}

static const char *describe_tensor(ets_arena *arena, const ets_plan *plan, uint32_t value, size_t position) {
    for (size_t i = 0; i < plan->inputs.count; i++) {
        if (plan->inputs.items[i] == value) {
            return ets_format(arena, "input %zu of %s", i, plan->name);
        }
    }
    const ets_plan_value *tensor = &plan->values.items[value];
    return tensor->name ? tensor->name
                        : ets_format(arena, "%s %zu",
                                     tensor->is_constant ? "its constant operand" : "its operand", position);
}

/* Names the kernel's first tensor, and the first whose order differs from that one's. NULL if none does. */
static const char *find_pair(ets_arena *arena, const ets_plan *plan, const ets_instruction *kernel) {
    const char *first = NULL, *first_order = NULL;
    size_t position = 0, inputs = ets_count_kernel_inputs(plan, kernel);
    for (size_t i = 0; i < kernel->arguments.count; i++) {
        ets_indices tensors = ets_argument_tensors(plan, &kernel->arguments.items[i]);
        for (size_t j = 0; j < tensors.count; j++) {
            const ets_plan_value *tensor = &plan->values.items[tensors.items[j]];
            if (tensor->kind != ETS_PLAN_TENSOR) {
                continue;
            }
            const char *order = describe_order(arena, tensor);
            if (!first) {
                first = describe_tensor(arena, plan, tensors.items[j], position);
                first_order = order;
            } else if (!ets_same_text(order, first_order)) {
                return ets_format(arena, "%s is %s, and %s is %s", first, first_order,
                                  i < inputs ? describe_tensor(arena, plan, tensors.items[j], position)
                                             : "its result",
                                  order);
            }
            position++;
        }
    }
    return NULL;
}

void ets_find_mixed_dim_orders(ets_failure *failure) {
    if (!ets_find_line(failure, ETS_MESSAGE_MIXED_DIM_ORDERS)) {
        return;
    }
    const ets_plan *plan = failure->method.plan;
    const ets_instruction *kernel =
        ets_plan_instruction(plan, failure->incident.chain, failure->incident.instruction);
    const char *pair =
        kernel && kernel->kind == ETS_INSTRUCTION_KERNEL ? find_pair(failure->arena, plan, kernel) : NULL;
    ets_conclude(
        failure, "dim_order",
        ets_format(failure->arena, "the kernel's tensors have different dim orders: %s",
                   pair ? pair : "one is channels-last and another is not"),
        "Export again with contiguous tensors: call .contiguous() on the example inputs, and on any weight "
        "or buffer that is channels-last.");
}
