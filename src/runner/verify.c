#include "runner/verify.h"

#include "analysis/labels/describe.h"
#include "analysis/numerics/numerics.h"

ets_trace_tensor runner_as_tensor(const ets_module_value *output, ets_trace_value *scalar) {
    const ets_tensor_view *view = &output->tensor;
    if (output->type == ETS_MODULE_TENSOR) {
        return (ets_trace_tensor){.shape = {view->sizes, view->rank, (int16_t)view->scalar_type},
                                  .strides = view->strides,
                                  .state = ETS_TENSOR_STORED,
                                  .data = {view->data, output->data_size}};
    }
    *scalar = (ets_trace_value){.kind = output->type == ETS_MODULE_DOUBLE ? ETS_VALUE_DOUBLE
                                        : output->type == ETS_MODULE_BOOL ? ETS_VALUE_BOOL
                                                                          : ETS_VALUE_INT,
                                .integer = output->integer,
                                .real = output->real};
    return ets_scalar_as_tensor(scalar);
}

/* NULL if the output is close to what is expected. */
static const char *find_mismatch(const runner_job *job, const ets_module_value *output,
                                 const ets_trace_value *expected) {
    if (output->type == ETS_MODULE_OTHER || expected->kind == ETS_VALUE_NONE) {
        bool both = output->type == ETS_MODULE_OTHER && expected->kind == ETS_VALUE_NONE;
        return both ? NULL : "is not the kind of value that is expected";
    }
    ets_trace_value scalar;
    ets_trace_tensor given = runner_as_tensor(output, &scalar);
    ets_trace_tensor wanted =
        expected->kind == ETS_VALUE_TENSOR ? *expected->tensors : ets_scalar_as_tensor(expected);
    ets_elements actual, reference;
    if (ets_resolve_tensor(&given, (ets_bytes){0}, &actual) != ETS_PRESENT ||
        ets_resolve_tensor(&wanted, (ets_bytes){0}, &reference) != ETS_PRESENT) {
        return "cannot be compared: it, or the expected value, has a type or a layout that cannot be read";
    }
    if (given.shape.type != wanted.shape.type || !ets_same_sizes(&given.shape, &wanted.shape)) {
        return ets_format(job->arena, "is %s, where %s is expected",
                          ets_describe_tensor(job->arena, &given.shape),
                          ets_describe_tensor(job->arena, &wanted.shape));
    }
    ets_closeness closeness = ets_check_close(&actual, &reference, job->rtol, job->atol);
    if (closeness.outside == 0) {
        return NULL;
    }
    return ets_format(
        job->arena,
        "differs in %llu of %zu elements, by up to %.3g; element %zu is %.7g, where %.7g is expected",
        (unsigned long long)closeness.outside, actual.count, ets_compare_tensors(&actual, &reference).largest,
        closeness.first, closeness.actual, closeness.reference);
}

bool runner_verify(const runner_job *job, const ets_module *module, const ets_test_suite *suite,
                   size_t index) {
    const ets_test_case *test_case = &suite->cases.items[index];
    size_t count = ets_module_find_method(module, suite->method)->output_count;
    if (count != test_case->outputs.count) {
        runner_say(RUNNER_MISMATCHED, "%s, test case %zu: it expects %zu output%s, and the method has %zu",
                   suite->method, index, test_case->outputs.count, ets_plural(test_case->outputs.count),
                   count);
        return false;
    }
    bool passed = true;
    for (size_t i = 0; i < count; i++) {
        const char *mismatch =
            find_mismatch(job, ets_module_output_at(module, i), &test_case->outputs.items[i]);
        if (mismatch) {
            runner_say(RUNNER_MISMATCHED, "%s, test case %zu: output %zu %s", suite->method, index, i,
                       mismatch);
            passed = false;
        }
    }
    return passed;
}
