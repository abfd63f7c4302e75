/* Any other costly kernel that runs outside a delegate, with why the backend left it there. */
#include "analysis/advice/rule.h"
#include "analysis/advice/xnnpack_operators.h"
#include "analysis/backends/backends.h"
#include "analysis/labels/describe.h"
#include "analysis/labels/operator_name.h"

static const ets_cure add_partitioner = {
    .change = "For the CPU of a phone or a computer, export with XNNPACK's partitioner:",
    .code = "from executorch.backends.xnnpack.partition.xnnpack_partitioner import XnnpackPartitioner\n"
            "edge = to_edge_transform_and_lower(exported, partitioner=[XnnpackPartitioner()])",
    .results = "Results change only by rounding.",
};

static const char depends[] = "Whether results change depends on how you do it.";

/* A kernel from any other library was chosen on purpose: it is the fast path, or quantizes at an
 * accelerator's boundary. With no program, only the overload in its name tells a kernel from firmware's own
 * span. */
static bool is_fallback(const ets_step *step) {
    const char *name = step->label->operator_name;
    if (step->kind != ETS_STEP_KERNEL || step->is_explained) {
        return false;
    }
    if (!name) {
        const char *overload = strchr(step->cost->site->op, '.');
        bool is_operator =
            overload && (strstr(overload, "out") || strstr(overload, "values") || strstr(overload, "dim_"));
        return is_operator && !ets_starts_with(step->op, "quantized_") && !strstr(step->op, "sdpa");
    }
    return ets_starts_with(name, "aten::") || ets_starts_with(name, "dim_order_ops::");
}

/* With no delegate at all, the kernels that XNNPACK would take have one cause between them. */
static void find_missing_partitioner(ets_search *search) {
    for (size_t i = 0; i < search->steps.count; i++) {
        ets_step *step = &search->steps.items[i];
        if (is_fallback(step) && !ets_xnnpack_refusal(search->arena, search->workload, step).cause) {
            ets_blame(search, step, ets_saved_by_delegating(search, step));
        }
    }
    ets_conclude(search,
                 "Nothing is delegated, so even the operators that a backend would take run in ExecuTorch's "
                 "own kernels.",
                 &add_partitioner);
}

/* What is known of the backend that the program was exported for. */
typedef struct backend {
    const char *name; /* NULL if unknown. */
    ets_keys taken;   /* The operators in its partitions. */
} backend;

static backend find_backend(const ets_search *search) {
    backend found = {0};
    for (size_t i = 0; i < search->steps.count; i++) {
        const ets_step *step = &search->steps.items[i];
        if (step->kind != ETS_STEP_DELEGATE_CALL) {
            continue;
        }
        found.name = found.name ? found.name : step->label->backend;
        for (size_t j = 0; j < step->label->ops.count; j++) {
            ets_keys_add_text(search->arena, &found.taken,
                              ets_operator_stem(search->arena, step->label->ops.items[j]));
        }
    }
    return found;
}

/* Other backends' rules are not known here, but the program shows what they took. */
static ets_refusal refusal_of_backend(ets_arena *arena, const backend *other, const ets_step *step) {
    const char *name = other->name ? other->name : "The backend";
    const char *change = ets_partitioner_advice(other->name);
    if (!other->taken.list.count) {
        return (ets_refusal){ets_format(arena, "%s did not take it", name), change};
    }
    if (ets_keys_find_text(&other->taken, step->op) != ETS_NONE) {
        return (ets_refusal){
            ets_format(arena,
                       "%s takes %s elsewhere in this model, so it refused this type, shape or argument",
                       name, step->op),
            change};
    }
    return (ets_refusal){
        ets_format(arena, "%s took no %s in this model, so it may have no such operator", name, step->op),
        change};
}

static ets_refusal find_refusal(const ets_search *search, const backend *other, const ets_step *step) {
    if (search->target == ETS_TARGET_OTHER_BACKEND) {
        return refusal_of_backend(search->arena, other, step);
    }
    if (search->target == ETS_TARGET_EMBEDDED) {
        return (ets_refusal){"It is a general kernel, and not one written for this processor",
                             "Quantize it so that the target's own passes can replace it, or use an operator "
                             "that they cover."};
    }
    ets_refusal refusal = ets_xnnpack_refusal(search->arena, search->workload, step);
    if (refusal.cause) {
        return refusal;
    }
    return (ets_refusal){
        step->instruction
            ? "XNNPACK has this operator, and nothing in its type or shapes explains why it was left out"
            : "XNNPACK has this operator, and the .pte would show whether its type or shapes ruled it out",
        ets_partitioner_advice("XnnpackBackend")};
}

/* The kernels of one operator that were refused for one reason. */
typedef struct kernel_group {
    ets_refusal refusal;
    ETS_LIST(ets_step *) steps;
} kernel_group;

static void conclude_group(ets_search *search, const kernel_group *group) {
    ets_arena *arena = search->arena;
    for (size_t i = 0; i < group->steps.count; i++) {
        ets_blame(search, group->steps.items[i], ets_saved_by_delegating(search, group->steps.items[i]));
    }
    const ets_step *worst = ets_costliest(search);
    const ets_shape *input = ets_largest_input(worst);
    const char *kernel = input->type == ETS_NO_TYPE ? worst->cost->site->op
                                                    : ets_format(arena, "%s on %s", worst->cost->site->op,
                                                                 ets_describe_tensor(arena, input));
    ets_conclude(search, ets_format(arena, "%s is not delegated. %s.", kernel, group->refusal.cause),
                 &(ets_cure){.change = group->refusal.change, .results = depends});
}

static void find(ets_search *search) {
    ets_arena *arena = search->arena;
    if (search->target == ETS_TARGET_UNDELEGATED) {
        find_missing_partitioner(search);
    }
    backend other = search->target == ETS_TARGET_OTHER_BACKEND ? find_backend(search) : (backend){0};
    ets_keys keys = {0};
    ETS_LIST(kernel_group) groups = {0};
    for (size_t i = 0; i < search->steps.count; i++) {
        ets_step *step = &search->steps.items[i];
        if (!is_fallback(step)) {
            continue;
        }
        ets_refusal refusal = find_refusal(search, &other, step);
        uint32_t index =
            ets_keys_add_text(arena, &keys, ets_format(arena, "%s %s", step->cost->site->op, refusal.cause));
        if (index == groups.count) {
            ETS_PUSH(arena, groups, (kernel_group){refusal});
        }
        ETS_PUSH(arena, groups.items[index].steps, step);
    }
    for (size_t i = 0; i < groups.count; i++) {
        conclude_group(search, &groups.items[i]);
    }
}

const ets_rule ets_not_delegated_rule = {"not_delegated", find};
