#include "analysis/advice/steps.h"

#include <math.h>

#include "analysis/labels/operator_name.h"

/* The rates of an ordinary core, in GFLOP/s and GB/s. For a program that was not run, they decide only which
 * advice is too small to give, and the order of the rest. */
static const double delegate_flop_rate = 50, portable_flop_rate = 2, bandwidth = 10;

static const ets_shape unknown_shape = {.type = ETS_NO_TYPE};

static bool is_xnnpack(const char *backend) {
    return ets_same_text(backend, "XnnpackBackend");
}

static const char *delegated_operator(ets_arena *arena, const ets_site *site) {
    /* XNNPACK's own names need no ETRecord, and also cover the work that it adds. */
    static const struct {
        const char *prefix, *op;
    } xnnpack_kernels[] = {
        {"Fully Connected", "linear"},   {"Batch Matrix Multiply", "bmm"}, {"Convolution", "convolution"},
        {"Static Reshape", "view_copy"}, {"Transpose", "permute_copy"},    {"Softmax", "_softmax"},
    };
    const ets_label *label = &site->label;
    for (size_t i = 0; is_xnnpack(label->backend) && i < ETS_COUNT(xnnpack_kernels); i++) {
        if (ets_starts_with(site->op, xnnpack_kernels[i].prefix)) {
            return xnnpack_kernels[i].op;
        }
    }
    for (size_t i = 0; label->attribution >= ETS_ATTRIBUTION_INFERRED && i < label->nodes.count; i++) {
        if (!ets_node_is_quantization(label->nodes.items[i])) {
            return ets_operator_stem(arena, label->nodes.items[i]->op_type);
        }
    }
    return "";
}

/* What a portable kernel takes for each element, in nanoseconds. */
static double element_time(const ets_step *kernel) {
    if (ets_step_is(kernel, "et_view sym_size") || ets_starts_with(kernel->op, "update_cache")) {
        return 0;
    }
    if (ets_only_moves(kernel) || ets_ends_with(kernel->op, "_copy") ||
        ets_step_is(kernel, "cat full full_like embedding")) {
        return 0.5;
    }
    return ets_step_is(kernel, "mean sum native_layer_norm add sub mul index_put") ? 1 : 3;
}

static double estimate_time(const ets_step *step) {
    const ets_cost *cost = step->cost;
    if (step->kind == ETS_STEP_KERNEL) {
        bool looks_up = ets_step_is(step, "select_copy slice_copy index index_select gather") ||
                        ets_starts_with(step->op, "embedding");
        int64_t read = looks_up ? 0 : ets_shape_elements(ets_largest_input(step));
        double elements = fmax((double)read, (double)ets_shape_elements(step->result));
        return cost->flops / portable_flop_rate + fmax(elements, 0) * element_time(step);
    }
    if (cost->site->wraps) {
        return 0;
    }
    ets_linear linear;
    double flops = ets_read_linear(step, &linear) ? 2 * linear.rows * linear.features_in * linear.features_out
                                                  : cost->flops;
    double rate = ets_is_large_depthwise(step) ? portable_flop_rate : delegate_flop_rate;
    return fmax(flops / rate, cost->bytes / bandwidth);
}

static int compare_steps(const void *left, const void *right) {
    const ets_step *a = left;
    const ets_step *b = right;
    if (a->cost->chain != b->cost->chain) {
        return ETS_COMPARE(a->cost->chain, b->cost->chain);
    }
    if (a->cost->instruction != b->cost->instruction) {
        return ETS_COMPARE(a->cost->instruction, b->cost->instruction);
    }
    return a->kind != b->kind ? ETS_COMPARE(a->kind, b->kind) : ETS_COMPARE(a->cost, b->cost);
}

static ets_step make_step(ets_arena *arena, const ets_workload *workload, const ets_cost *cost) {
    const ets_site *site = cost->site;
    const ets_plan *plan = workload->method->plan;
    const ets_label *label = &site->label;
    ets_step step = {
        .cost = cost,
        .label = label,
        .instruction = ets_plan_instruction(plan, cost->chain, cost->instruction),
        .op = "",
        .first = label->shapes.count > 0 ? &label->shapes.items[0] : &unknown_shape,
        .second = label->shapes.count > 1 ? &label->shapes.items[1] : &unknown_shape,
        .result = label->result ? label->result : &unknown_shape,
    };
    if (site->role == ETS_ROLE_DELEGATE_CALL) {
        step.kind = ETS_STEP_DELEGATE_CALL;
    } else if (site->role == ETS_ROLE_DELEGATED) {
        step.kind = ETS_STEP_DELEGATED;
        step.op = delegated_operator(arena, site);
    } else {
        step.op = ets_operator_stem(arena, site->op);
    }
    step.time = isnan(workload->total) ? estimate_time(&step) : fmax(cost->time, 0);
    return step;
}

ets_steps ets_list_steps(ets_arena *arena, const ets_workload *workload) {
    ets_steps steps = {0};
    for (size_t i = 0; i < workload->costs.count; i++) {
        const ets_cost *cost = &workload->costs.items[i];
        ets_role role = cost->site->role;
        bool is_work = role == ETS_ROLE_KERNEL || role == ETS_ROLE_DELEGATED ||
                       role == ETS_ROLE_DELEGATE_CALL ||
                       (role == ETS_ROLE_OPERATOR_CALL && !cost->site->wraps);
        if (is_work && (cost->site->counted || isnan(workload->total))) {
            ETS_PUSH(arena, steps, make_step(arena, workload, cost));
        }
    }
    ETS_SORT(steps, compare_steps);
    return steps;
}

static bool is_embedded_kernel(const ets_step *step) {
    const char *name = step->label->operator_name;
    /* A trace alone has no namespaces, but these libraries name their kernels alike. */
    return name ? ets_starts_with(name, "cortex_m::") || ets_starts_with(name, "cadence::")
                : step->kind == ETS_STEP_KERNEL && ets_starts_with(step->op, "quantized_");
}

ets_target ets_find_target(const ets_workload *workload, ets_steps steps) {
    bool is_delegated = false;
    /* Only firmware counts in cycles or bare ticks. */
    bool is_embedded = workload->is_firmware || (!isnan(workload->total) && workload->unit != ETS_UNIT_NS) ||
                       (workload->processor && strcasestr(workload->processor, "cortex-m"));
    for (size_t i = 0; i < steps.count; i++) {
        const ets_step *step = &steps.items[i];
        if (is_xnnpack(step->label->backend)) {
            return ETS_TARGET_XNNPACK;
        }
        is_delegated = is_delegated || step->kind != ETS_STEP_KERNEL;
        is_embedded = is_embedded || is_embedded_kernel(step);
    }
    if (is_delegated) {
        return ETS_TARGET_OTHER_BACKEND;
    }
    return is_embedded ? ETS_TARGET_EMBEDDED : ETS_TARGET_UNDELEGATED;
}

bool ets_step_is(const ets_step *step, const char *names) {
    return ets_is_listed(step->op, names);
}

bool ets_is_kernel(const ets_step *step, const char *names) {
    return step->kind == ETS_STEP_KERNEL && ets_step_is(step, names);
}

bool ets_only_moves(const ets_step *step) {
    return ets_step_is(step, "view_copy permute_copy transpose_copy expand_copy unsqueeze_copy squeeze_copy "
                             "alias_copy clone _clone_dim_order copy copy_");
}

bool ets_is_added_transpose(const ets_step *step) {
    return step->label->attribution == ETS_ATTRIBUTION_INSERTED && ets_step_is(step, "permute_copy");
}

/* A depthwise filter is stored as [1, height, width, channels], but so is one with a single output. */
bool ets_is_large_depthwise(const ets_step *step) {
    const ets_shape *filter = step->second;
    if (step->kind != ETS_STEP_DELEGATED || !ets_step_is(step, "convolution") || filter->rank != 4 ||
        filter->sizes[0] != 1 || ets_shape_elements(filter) <= 0 || strstr(step->cost->site->op, "DWConv")) {
        return false;
    }
    return filter->sizes[1] * filter->sizes[2] > ETS_MOST_DEPTHWISE_TAPS && filter->sizes[3] > 1 &&
           ets_size_at(step->result, -1) == filter->sizes[3];
}

int64_t ets_size_at(const ets_shape *shape, int dimension) {
    int64_t index = dimension < 0 ? (int64_t)shape->rank + dimension : dimension;
    return index >= 0 && index < shape->rank ? shape->sizes[index] : 0;
}

const ets_shape *ets_largest_input(const ets_step *step) {
    const ets_shape *largest = step->first;
    for (size_t i = 1; i < step->label->shapes.count; i++) {
        const ets_shape *shape = &step->label->shapes.items[i];
        int64_t more = ets_shape_elements(shape) - ets_shape_elements(largest);
        largest = more > 0 || (more == 0 && largest->type == ETS_BOOL) ? shape : largest;
    }
    return largest;
}

const ets_plan_value *ets_step_argument(const ets_workload *workload, const ets_step *step, size_t place) {
    static const ets_plan_value unknown = {.kind = ETS_PLAN_OTHER};
    bool is_known =
        step->kind == ETS_STEP_KERNEL && step->instruction && place < step->instruction->arguments.count;
    return is_known ? &workload->method->plan->values.items[step->instruction->arguments.items[place]]
                    : &unknown;
}

bool ets_read_linear(const ets_step *step, ets_linear *linear) {
    const ets_label *label = step->label;
    size_t first = ets_is_kernel(step, "addmm"); /* Its bias comes before its input. */
    if (!ets_step_is(step, "linear addmm mm") || label->shapes.count < first + 2) {
        return false;
    }
    const ets_shape *input = &label->shapes.items[first];
    const ets_shape *weights = input + 1;
    double features = (double)ets_size_at(input, -1);
    double elements = (double)ets_shape_elements(weights);
    if (weights->rank != 2 || weights->dynamic || elements <= 0 || features <= 0) {
        return false;
    }
    /* The shapes may be only bounds, but FLOPs are those of the sizes that ran. */
    double rows = (double)ets_shape_elements(input) / features;
    if (step->cost->flops > 0 && step->cost->calls > 0) {
        rows = step->cost->flops / step->cost->calls / (2 * elements);
    } else if (input->dynamic && rows > 1 && !isnan(step->cost->time)) {
        rows = NAN;
    }
    *linear = (ets_linear){weights, features, elements / features, rows};
    return true;
}

double ets_passes_over_weights(const ets_workload *workload, const ets_step *step, const ets_linear *linear) {
    const ets_peak *peak = &workload->peaks.memory;
    double rate = ets_peak_is_real(peak) ? peak->rate : bandwidth;
    double reading = (double)ets_shape_bytes(linear->weights) * step->cost->calls / rate;
    return workload->unit == ETS_UNIT_NS && reading > 0 ? step->cost->time / reading : NAN;
}
