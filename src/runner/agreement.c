#include "runner/agreement.h"

#include "analysis/labels/describe.h"
#include "analysis/numerics/numerics.h"
#include "runner/verify.h"

/* Two values, ready to be compared element by element. */
typedef struct value_pair {
    ets_trace_value scalars[RUNNER_SIDE_COUNT];
    ets_elements elements[RUNNER_SIDE_COUNT];
} value_pair;

/* False unless both can be read and have the same sizes. Their types may differ, as after quantising. */
static bool line_up(const ets_module_value *changed, const ets_module_value *base, value_pair *pair) {
    const ets_module_value *values[] = {[RUNNER_NEW] = changed, [RUNNER_BASELINE] = base};
    bool readable = true;
    for (runner_side side = 0; side < RUNNER_SIDE_COUNT; side++) {
        ets_trace_tensor tensor = runner_as_tensor(values[side], &pair->scalars[side]);
        readable &= ets_resolve_tensor(&tensor, (ets_bytes){0}, &pair->elements[side]) == ETS_PRESENT;
    }
    return readable &&
           ets_same_sizes(&pair->elements[RUNNER_NEW].shape, &pair->elements[RUNNER_BASELINE].shape);
}

static ets_closeness check_close(const value_pair *pair, double rtol, double atol) {
    return ets_check_close(&pair->elements[RUNNER_NEW], &pair->elements[RUNNER_BASELINE], rtol, atol);
}

static bool have_same_inputs(const ets_module_call *changed, const ets_module_call *base) {
    bool same = changed->input_count == base->input_count;
    for (size_t i = 0; same && i < changed->input_count; i++) {
        value_pair pair;
        same = line_up(&changed->inputs[i], &base->inputs[i], &pair) && check_close(&pair, 0, 0).outside == 0;
    }
    return same;
}

static const char *describe_difference(const runner_job *job, size_t output, const value_pair *pair,
                                       uint64_t outside) {
    ets_difference difference =
        ets_compare_tensors(&pair->elements[RUNNER_NEW], &pair->elements[RUNNER_BASELINE]);
    const char *extent = difference.mismatches
                             ? ets_format(job->arena, "and in %llu only one side is NaN or infinite",
                                          (unsigned long long)difference.mismatches)
                             : ets_format(job->arena, "by up to %.3g, with an SNR of %.1f dB",
                                          difference.largest, difference.snr);
    return ets_format(job->arena, "The outputs differ: output %zu in %llu of %zu elements, %s.", output,
                      (unsigned long long)outside, pair->elements[RUNNER_NEW].count, extent);
}

const char *runner_describe_agreement(const runner_job *job, const ets_module_call *changed,
                                      const ets_module_call *base) {
    const ets_module *new_module = job->models[RUNNER_NEW].module,
                     *base_module = job->models[RUNNER_BASELINE].module;
    size_t count = ets_module_find_method(new_module, changed->method)->output_count;
    size_t base_count = ets_module_find_method(base_module, base->method)->output_count;
    if (!have_same_inputs(changed, base)) {
        return "The outputs were not compared, since the two models had different inputs.";
    }
    if (count != base_count) {
        return ets_format(job->arena,
                          "The outputs were not compared: the model has %zu, and the baseline %zu.", count,
                          base_count);
    }
    bool identical = true;
    for (size_t i = 0; i < count; i++) {
        value_pair pair;
        if (!line_up(ets_module_output_at(new_module, i), ets_module_output_at(base_module, i), &pair)) {
            return ets_format(job->arena,
                              "The outputs were not compared: output %zu is %s, and the baseline's is %s.", i,
                              ets_describe_tensor(job->arena, &pair.elements[RUNNER_NEW].shape),
                              ets_describe_tensor(job->arena, &pair.elements[RUNNER_BASELINE].shape));
        }
        uint64_t outside = check_close(&pair, job->rtol, job->atol).outside;
        if (outside > 0) {
            return describe_difference(job, i, &pair, outside);
        }
        identical = identical && check_close(&pair, 0, 0).outside == 0;
    }
    return identical ? "The outputs agree exactly."
                     : ets_format(job->arena, "The outputs agree (rtol %g, atol %g).", job->rtol, job->atol);
}
