#include "runner/feed.h"

#include "analysis/numerics/elements.h"
#include "base/file.h"
#include "formats/containers/npy.h"
#include "runner/made_up.h"

static const uint32_t scalar_input_types[] = {
    [ETS_PLAN_INT] = ETS_MODULE_INT,
    [ETS_PLAN_BOOL] = ETS_MODULE_BOOL,
    [ETS_PLAN_DOUBLE] = ETS_MODULE_DOUBLE,
    [ETS_PLAN_TENSOR_LIST] = ETS_MODULE_OTHER,
};

static ets_module_value tensor_value(const ets_shape *shape, const int64_t *strides, const void *data) {
    return (ets_module_value){.type = ETS_MODULE_TENSOR,
                              .tensor = {shape->type, shape->rank, shape->sizes, strides, data},
                              .data_size = (size_t)ETS_MAX(ets_shape_bytes(shape), 0)};
}

static ets_module_value make_up(ets_arena *arena, const ets_plan *plan, size_t input) {
    const ets_plan_value *value = &plan->values.items[plan->inputs.items[input]];
    return value->kind == ETS_PLAN_TENSOR
               ? tensor_value(&value->shape, NULL, runner_make_up_tensor(arena, plan, input))
               : (ets_module_value){.type = ETS_MODULE_OTHER};
}

static ets_status read_array(runner_job *job, const char *path, ets_trace_tensor *array) {
    ets_source source = {
        .name = path, .arena = job->arena, .warnings = &job->inputs.warnings, .error = &job->error};
    ETS_TRY(ets_map_file(job->arena, path, &source.bytes, &job->error));
    ETS_TRY(ets_read_npy(&source, array));
    ets_elements elements;
    ets_presence presence = ets_resolve_tensor(array, (ets_bytes){0}, &elements);
    if (presence != ETS_PRESENT) {
        return ets_fail(&job->error, ETS_UNSUPPORTED, "%s: %s", path, ets_presence_text(presence));
    }
    if (array->strides) {
        void *rows = ets_allocate(job->arena, elements.count, ets_scalar_size(array->shape.type));
        ets_copy_elements(&elements, 0, elements.count, rows);
        array->data.data = rows;
        array->strides = NULL;
    }
    return ETS_OK;
}

static ets_status read_series(runner_job *job, const char *path, const ets_plan_value *input,
                              runner_series *series) {
    ets_trace_tensor array;
    ETS_TRY(read_array(job, path, &array));
    ets_shape shape = array.shape;
    bool is_tensor = input->kind == ETS_PLAN_TENSOR;
    if (shape.rank == (is_tensor ? input->shape.rank : 0) + 1) {
        series->length = (size_t)*shape.sizes++;
        shape.rank--;
    }
    if (series->length == 0) {
        return ets_fail(&job->error, ETS_INVALID_ARGUMENT,
                        "%s: its leading axis is empty, so no run has an input", path);
    }
    series->first = tensor_value(&shape, NULL, array.data.data);
    if (!is_tensor && shape.rank == 0) {
        series->first.type = scalar_input_types[input->kind];
        series->scalars = array;
    }
    return ETS_OK;
}

const ets_test_suite *runner_find_suite(const runner_job *job, const char *method) {
    const ets_bundle *bundle = job->inputs.bundle;
    for (size_t i = 0; bundle && i < bundle->suites.count; i++) {
        if (ets_same_text(bundle->suites.items[i].method, method) &&
            bundle->suites.items[i].cases.count > 0) {
            return &bundle->suites.items[i];
        }
    }
    return NULL;
}

static void open_suite(runner_job *job, runner_feed *feed) {
    size_t most = 0;
    feed->length = feed->suite->cases.count;
    for (size_t i = 0; i < feed->length; i++) {
        most = ETS_MAX(most, feed->suite->cases.items[i].inputs.count);
    }
    feed->values = ETS_NEW(job->arena, ets_module_value, most);
}

ets_status runner_open_feed(runner_job *job, const ets_plan *plan, runner_feed *feed) {
    size_t count = plan->inputs.count, given = job->input_files.count;
    *feed =
        (runner_feed){.plan = plan, .suite = given ? NULL : runner_find_suite(job, plan->name), .length = 1};
    if (feed->suite) {
        open_suite(job, feed);
        return ETS_OK;
    }
    if (given && given != count) {
        return ets_fail(&job->error, ETS_INVALID_ARGUMENT,
                        "%s takes %zu input%s, but --input was given %zu time%s; give it once for each",
                        plan->name, count, ets_plural(count), given, ets_plural(given));
    }
    feed->series = ETS_NEW(job->arena, runner_series, count);
    feed->values = ETS_NEW(job->arena, ets_module_value, count);
    for (size_t i = 0; i < count; i++) {
        const ets_plan_value *input = &plan->values.items[plan->inputs.items[i]];
        runner_series *series = &feed->series[i];
        series->length = 1;
        if (!given) {
            series->first = make_up(job->arena, plan, i);
            continue;
        }
        ETS_TRY(read_series(job, job->input_files.items[i], input, series));
        if (series->length > 1 && feed->length > 1 && series->length != feed->length) {
            return ets_fail(&job->error, ETS_INVALID_ARGUMENT,
                            "%s: it has inputs for %zu runs, and an earlier file for %zu",
                            job->input_files.items[i], series->length, feed->length);
        }
        feed->length = ETS_MAX(feed->length, series->length);
    }
    return ETS_OK;
}

/* A number that is not whole becomes a double, whatever the method takes, so that it is refused as one. */
static void read_scalar(const ets_trace_tensor *scalars, size_t row, ets_module_value *value) {
    ets_elements elements;
    ets_resolve_tensor(scalars, (ets_bytes){0}, &elements);
    ets_read_elements(&elements, row, 1, &value->real);
    double real = value->real;
    if (scalars->shape.type == ETS_INT64) {
        ets_copy_elements(&elements, row, 1, &value->integer); /* A double would round it. */
    } else if (real >= -0x1p63 && real < 0x1p63 && real == (double)(int64_t)real) {
        value->integer = (int64_t)real;
    } else {
        value->type = ETS_MODULE_DOUBLE;
    }
}

static ets_module_value series_value(const runner_series *series, size_t run) {
    ets_module_value value = series->first;
    size_t row = run % series->length;
    if (value.type == ETS_MODULE_TENSOR) {
        value.tensor.data = (const char *)value.tensor.data + row * value.data_size;
    } else if (value.type != ETS_MODULE_OTHER) {
        read_scalar(&series->scalars, row, &value);
    }
    return value;
}

static ets_module_value bundled_value(const ets_trace_value *value) {
    static const uint32_t types[] = {[ETS_VALUE_INT] = ETS_MODULE_INT,
                                     [ETS_VALUE_BOOL] = ETS_MODULE_BOOL,
                                     [ETS_VALUE_DOUBLE] = ETS_MODULE_DOUBLE,
                                     [ETS_VALUE_TENSOR_LIST] = ETS_MODULE_OTHER};
    if (value->kind != ETS_VALUE_TENSOR) {
        return (ets_module_value){.type = types[value->kind], .integer = value->integer, .real = value->real};
    }
    ets_module_value tensor =
        tensor_value(&value->tensors->shape, value->tensors->strides, value->tensors->data.data);
    tensor.data_size = ETS_MIN(tensor.data_size, value->tensors->data.size);
    return tensor;
}

ets_module_call runner_feed_call(runner_feed *feed, size_t run) {
    ets_module_call call = {.size = sizeof call,
                            .method = feed->plan->name,
                            .inputs = feed->values,
                            .input_count = feed->plan->inputs.count,
                            .has_bundled_input = feed->suite != NULL,
                            .bundled_input = (int32_t)(run % feed->length)};
    const ets_test_case *test_case = feed->suite ? &feed->suite->cases.items[call.bundled_input] : NULL;
    call.input_count = test_case ? test_case->inputs.count : call.input_count;
    for (size_t i = 0; i < call.input_count; i++) {
        feed->values[i] =
            test_case ? bundled_value(&test_case->inputs.items[i]) : series_value(&feed->series[i], run);
    }
    return call;
}
