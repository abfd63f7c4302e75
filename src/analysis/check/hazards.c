/* The advice of `check`: first what is wrong with the program as a file, and then whatever the rules for slow
 * methods can see with no times. */
#include <math.h>

#include "analysis/check/stages.h"
#include "analysis/labels/describe.h"
#include "analysis/labels/kernel_libraries.h"
#include "base/units.h"

enum {
    MOST_NAMES = 5
};

static const char *bytes_text(ets_arena *arena, uint64_t bytes) {
    return ets_format_amount(arena, (double)bytes, ETS_UNIT_BYTES);
}

static void add_advice(ets_arena *arena, ets_check *check, const ets_checked_method *method,
                       ets_advice piece) {
    piece.time = piece.gain = NAN;
    ETS_PUSH(arena, check->advice, (ets_checked_advice){method ? method->method.name : NULL, piece});
}

/* Returns whether there are any. */
static bool find_missing_kernels(ets_arena *arena, ets_check *check, const ets_checked_method *method) {
    ets_keys missing = {0};
    ets_texts names = {0};
    ets_label_union places = {0};
    for (size_t i = 0; i < method->operators.count; i++) {
        const ets_operator_use *use = &method->operators.items[i];
        if (!use->backend && ets_kernel_library_of(use->name) == ETS_KERNELS_NONE) {
            ets_keys_add_text(arena, &missing, use->name);
            ETS_PUSH(arena, names, use->name);
        }
    }
    if (!names.count) {
        return false;
    }
    for (size_t i = 0; i < method->costs.count; i++) {
        if (ets_keys_find_text(&missing, method->costs.items[i].site->op) != ETS_NONE) {
            ets_label_union_add(arena, &places, &method->costs.items[i].site->label);
        }
    }
    add_advice(
        arena, check, method,
        (ets_advice){.rule = "missing_kernel",
                     .cause = ets_format(arena,
                                         "ExecuTorch " ETS_KERNELS_VERSION
                                         " has no kernel for %s, so the method will not load.",
                                         ets_describe_names(arena, names, MOST_NAMES)),
                     .change = "Write those lines with other operators, or register kernels of your own.",
                     .results = "Results need not change.",
                     .label = places.label});
    return true;
}

static const ets_plan_value *largest_planned_tensor(const ets_plan *plan) {
    const ets_plan_value *largest = NULL;
    for (size_t i = 0; i < plan->values.count; i++) {
        const ets_plan_value *value = &plan->values.items[i];
        if (value->memory_id &&
            (!largest || ets_shape_bytes(&value->shape) > ets_shape_bytes(&largest->shape))) {
            largest = value;
        }
    }
    return largest;
}

/* The label of the kernel that writes a value, if one does. */
static ets_label label_of_writer(const ets_checked_method *method, const ets_plan_value *value) {
    for (size_t i = 0; value->producer && i < method->costs.count; i++) {
        const ets_cost *cost = &method->costs.items[i];
        if (ets_plan_instruction(method->method.plan, cost->chain, cost->instruction) == value->producer) {
            return cost->site->label;
        }
    }
    return (ets_label){0};
}

/* A plan is out of proportion if it is large for a phone and outweighs the model itself. */
static void find_inflated_plan(ets_arena *arena, ets_check *check, const ets_checked_method *method) {
    const uint64_t large = 64 << 20;
    uint64_t working = method->planned_bytes - ETS_MIN(method->planned_bytes, method->state_bytes);
    if (!method->is_dynamic || working < large ||
        working < ets_total_file_bytes(check->program, check->data_files)) {
        return;
    }
    const ets_plan_value *largest = largest_planned_tensor(method->method.plan);
    if (!largest || !largest->shape.dynamic) {
        return;
    }
    add_advice(arena, check, method,
               (ets_advice){
                   .rule = "dynamic_bounds",
                   .cause = ets_format(arena,
                                       "The memory plan needs %s whatever the inputs are, because a dynamic "
                                       "tensor is planned at its upper bound. The largest is %s, of %s.",
                                       bytes_text(arena, method->planned_bytes),
                                       ets_describe_tensor(arena, &largest->shape),
                                       bytes_text(arena, (uint64_t)ets_shape_bytes(&largest->shape))),
                   .change = "Export with the least `max` that you need in each torch.export.Dim.",
                   .results = "Results do not change, but larger inputs are refused.",
                   .label = label_of_writer(method, largest)});
}

/* A cache is filled before it is read, so it needs no first value. Other state does. */
static void find_uninitialized_state(ets_arena *arena, ets_check *check, const ets_checked_method *method) {
    ets_texts names = {0};
    ets_label_union places = {0};
    for (size_t i = 0; i < method->states.count; i++) {
        const ets_state *state = &method->states.items[i];
        if (!state->value->is_initialized && !state->is_cache && state->first_use) {
            ETS_PUSH(arena, names,
                     state->name ? state->name : ets_describe_tensor(arena, &state->value->shape));
            ets_label_union_add(arena, &places, state->first_use);
        }
    }
    if (names.count) {
        add_advice(arena, check, method,
                   (ets_advice){.rule = "uninitialized_state",
                                .cause = ets_format(arena,
                                                    "The export dropped the initial value of %s, so the "
                                                    "first run reads whatever is in that memory.",
                                                    ets_describe_names(arena, names, MOST_NAMES)),
                                .change = "Keep it, by giving the buffer's name to this pass from "
                                          "executorch.exir.passes.init_mutable_pass:",
                                .code = "edge.to_executorch(ExecutorchBackendConfig(passes=["
                                        "InitializedMutableBufferPass([name])]))",
                                .results = "Results become those of PyTorch.",
                                .changes_results = true,
                                .label = places.label});
    }
}

static void find_repeated_weights(ets_arena *arena, ets_check *check) {
    const double least_share = 0.01;
    const uint64_t least_bytes = 4096;
    const ets_weight *largest = NULL;
    uint64_t total = 0;
    size_t count = 0;
    for (size_t i = 0; i < check->weights.count; i++) {
        const ets_weight *weight = &check->weights.items[i];
        if (weight->same_as) {
            largest = !largest || weight->bytes > largest->bytes ? weight : largest;
            ets_accumulate(&total, weight->bytes);
            count++;
        }
    }
    double share = (double)total / (double)ets_total_file_bytes(check->program, check->data_files);
    if (!largest || total < least_bytes || share < least_share) {
        return;
    }
    const char *others =
        count > 1 ? ets_format(arena, ", and so %s %zu more", count == 2 ? "is" : "are", count - 1) : "";
    add_advice(
        arena, check, NULL,
        (ets_advice){
            .rule = "stored_twice",
            .cause = ets_format(
                arena,
                "%s (%s) is stored twice%s. The extra bytes are %s of the model. Kernels and delegates keep "
                "their weights apart, so a tensor that both read is stored for each, as a tied embedding is.",
                largest->same_as, bytes_text(arena, largest->bytes), others, ets_format_share(arena, share)),
            .change = "Have one side run both uses, or quantize each copy to make it smaller.",
            .results = "Results change only if you quantize.",
            .label = largest->users.label});
}

void ets_advise_on_program(ets_arena *arena, ets_check *check) {
    bool *cannot_load = ETS_NEW(arena, bool, check->methods.count);
    for (size_t i = 0; i < check->methods.count; i++) {
        cannot_load[i] = find_missing_kernels(arena, check, &check->methods.items[i]);
        find_inflated_plan(arena, check, &check->methods.items[i]);
        find_uninitialized_state(arena, check, &check->methods.items[i]);
    }
    find_repeated_weights(arena, check);
    for (size_t i = 0; i < check->methods.count; i++) {
        const ets_checked_method *method = &check->methods.items[i];
        if (cannot_load[i]) {
            continue;
        }
        ets_advice_list advice = ets_advise(
            arena, &(ets_workload){.costs = method->costs, .total = NAN, .method = &method->method});
        for (size_t j = 0; j < advice.pieces.count; j++) {
            ETS_PUSH(arena, check->advice, (ets_checked_advice){method->method.name, advice.pieces.items[j]});
        }
    }
}
