#include "runner/feed.h"

#include <unistd.h>

#include "analysis/labels/describe.h"
#include "base/units.h"
#include "runner/input_files.h"
#include "runner/made_up.h"
#include "runner/plan.h"

ets_module_value runner_tensor_value(const ets_shape *shape, const int64_t *strides, const void *data) {
    return (ets_module_value){.type = ETS_MODULE_TENSOR,
                              .tensor = {shape->type, shape->rank, shape->sizes, strides, data},
                              .data_size = (size_t)ETS_MAX(ets_shape_bytes(shape), 0)};
}

ets_module_value *runner_add_call(ets_arena *arena, runner_feed *feed, const ets_plan *plan, size_t count) {
    ets_module_value *values = ETS_NEW(arena, ets_module_value, count);
    ets_module_call call = {
        .size = sizeof call, .method = plan->name, .inputs = values, .input_count = count};
    ETS_PUSH(arena, feed->calls, call);
    return values;
}

const ets_test_suite *runner_find_suite(const runner_model *model, const char *method) {
    const ets_bundle *bundle = model->bundle;
    for (size_t i = 0; bundle && i < bundle->suites.count; i++) {
        if (ets_same_text(bundle->suites.items[i].method, method) &&
            bundle->suites.items[i].cases.count > 0) {
            return &bundle->suites.items[i];
        }
    }
    return NULL;
}

static uint32_t bundled_scalar_type(ets_value_kind kind) {
    switch (kind) {
    case ETS_VALUE_INT:
        return ETS_MODULE_INT;
    case ETS_VALUE_BOOL:
        return ETS_MODULE_BOOL;
    case ETS_VALUE_DOUBLE:
        return ETS_MODULE_DOUBLE;
    default:
        return ETS_MODULE_OTHER;
    }
}

static ets_module_value bundled_value(const ets_trace_value *value) {
    if (value->kind != ETS_VALUE_TENSOR) {
        return (ets_module_value){
            .type = bundled_scalar_type(value->kind), .integer = value->integer, .real = value->real};
    }
    ets_module_value tensor =
        runner_tensor_value(&value->tensors->shape, value->tensors->strides, value->tensors->data.data);
    tensor.data_size = ETS_MIN(tensor.data_size, value->tensors->data.size);
    return tensor;
}

static void add_test_cases(ets_arena *arena, runner_feed *feed) {
    for (size_t i = 0; i < feed->suite->cases.count; i++) {
        const ets_test_case *test_case = &feed->suite->cases.items[i];
        ets_module_value *values = runner_add_call(arena, feed, feed->plan, test_case->inputs.count);
        for (size_t j = 0; j < test_case->inputs.count; j++) {
            values[j] = bundled_value(&test_case->inputs.items[j]);
        }
        ETS_LAST(feed->calls).has_bundled_input = true;
        ETS_LAST(feed->calls).bundled_input = (int32_t)i;
    }
}

ets_status runner_open_feed(runner_job *job, const runner_model *model, const ets_plan *plan,
                            runner_feed *feed) {
    *feed = (runner_feed){.plan = plan};
    if (job->input_files.count > 0) {
        feed->source = RUNNER_FILES;
        return runner_read_input_files(job, model, feed);
    }
    feed->suite = runner_find_suite(model, plan->name);
    feed->source = feed->suite ? RUNNER_TEST_CASES : RUNNER_MADE_UP;
    if (feed->suite) {
        add_test_cases(job->arena, feed);
    }
    return ETS_OK;
}

ets_status runner_make_up_call(runner_job *job, runner_feed *feed) {
    const ets_plan *plan = feed->plan;
    ets_module_value *values = runner_add_call(job->arena, feed, plan, plan->inputs.count);
    /* Each input is held twice: here, and in the method's own memory. */
    double room = (double)sysconf(_SC_PHYS_PAGES) * (double)sysconf(_SC_PAGESIZE) / 2;
    for (size_t i = 0; i < plan->inputs.count; i++) {
        const ets_plan_value *input = runner_input(plan, i);
        if (input->kind != ETS_PLAN_TENSOR) {
            continue; /* A zeroed value stands for the one that it was exported with. */
        }
        double size = (double)ets_shape_bytes(&input->shape);
        room -= size;
        if (room < 0) {
            return ets_fail(&job->error, ETS_OVER_LIMIT,
                            "input %zu of %s is %s, and %s is too much to make up on this machine; give a "
                            "smaller one with --input",
                            i, plan->name, ets_describe_tensor(job->arena, &input->shape),
                            ets_format_amount(job->arena, size, ETS_UNIT_BYTES));
        }
        values[i] = runner_tensor_value(&input->shape, NULL, runner_make_up_tensor(job->arena, plan, i));
    }
    return ETS_OK;
}
