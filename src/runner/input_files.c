#include "runner/input_files.h"

#include "analysis/numerics/elements.h"
#include "formats/arrays/npy.h"
#include "formats/arrays/npz.h"
#include "formats/containers/zip.h"
#include "runner/plan.h"

enum {
    MAX_ROWS = 1 << 20 /* Of a leading axis. An array with no elements could claim any number. */
};

/* An input that is not a number, such as a string or a list, keeps the value that it was exported with. */
static uint32_t scalar_input_type(ets_plan_value_kind kind) {
    switch (kind) {
    case ETS_PLAN_INT:
        return ETS_MODULE_INT;
    case ETS_PLAN_BOOL:
        return ETS_MODULE_BOOL;
    case ETS_PLAN_DOUBLE:
        return ETS_MODULE_DOUBLE;
    default:
        return ETS_MODULE_OTHER;
    }
}

/* The names of the method's inputs, in order. Only an ETRecord has them, so the list may be empty. */
static ets_texts input_names(ets_arena *arena, const runner_model *model, const ets_plan *plan) {
    ets_texts names = {0};
    for (size_t i = 0; model->etrecord && i < model->etrecord->methods.count; i++) {
        const ets_etrecord_method *method = &model->etrecord->methods.items[i];
        bool matches = method->graph && ets_same_text(method->name, plan->name);
        for (size_t j = 0; matches && j < method->graph->inputs.count; j++) {
            if (!method->graph->inputs.items[j]->is_constant) {
                ETS_PUSH(arena, names, method->graph->inputs.items[j]->name);
            }
        }
    }
    return names.count == plan->inputs.count ? names : (ets_texts){0};
}

/* Puts the arrays in the order of `names`, if those are exactly their keys. */
static void order_by_name(ets_arena *arena, ets_texts names, ets_arrays *arrays) {
    ets_arrays ordered = {0};
    for (size_t i = 0; i < names.count && names.count == arrays->count; i++) {
        for (size_t j = 0; j < arrays->count; j++) {
            if (ets_same_text(arrays->items[j].key, names.items[i])) {
                ETS_PUSH(arena, ordered, arrays->items[j]);
            }
        }
    }
    if (ordered.count == arrays->count) {
        *arrays = ordered;
    }
}

static ets_status read_arrays(runner_job *job, const char *path, ets_arrays *arrays) {
    ets_texts warnings = {0};
    ets_source source = {.name = path, .arena = job->arena, .warnings = &warnings, .error = &job->error};
    ETS_TRY(ets_map_file(job->arena, path, &source.bytes, &job->error));
    if (ets_is_zip(source.bytes)) {
        return ets_read_npz(&source, arrays);
    }
    ETS_PUSH(job->arena, *arrays, (ets_array){.name = path});
    return ets_read_npy(&source, &arrays->items[0].tensor);
}

static ets_status make_row_major(runner_job *job, ets_array *array) {
    ets_elements elements;
    ets_presence presence = ets_resolve_tensor(&array->tensor, (ets_bytes){0}, &elements);
    if (presence != ETS_PRESENT) {
        return ets_fail(&job->error, ETS_UNSUPPORTED, "%s: %s", array->name, ets_presence_text(presence));
    }
    if (array->tensor.strides) {
        void *rows = ets_allocate(job->arena, elements.count, ets_scalar_size(elements.shape.type));
        ets_copy_elements(&elements, 0, elements.count, rows);
        array->tensor.data.data = rows;
        array->tensor.strides = NULL;
    }
    return ETS_OK;
}

static bool has_leading_axis(const ets_array *array, const ets_plan_value *input) {
    return array->tensor.shape.rank == (input->kind == ETS_PLAN_TENSOR ? input->shape.rank : 0) + 1;
}

static size_t count_rows(const ets_array *array, const ets_plan_value *input) {
    return has_leading_axis(array, input) ? (size_t)array->tensor.shape.sizes[0] : 1;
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

static ets_module_value value_of_row(const ets_array *array, const ets_plan_value *input, size_t row) {
    ets_shape shape = array->tensor.shape;
    if (has_leading_axis(array, input)) {
        shape.sizes++;
        shape.rank--;
    }
    if (shape.type == ETS_UINT16 && input->shape.type == ETS_BFLOAT16) {
        shape.type = ETS_BFLOAT16; /* NumPy has no such type, so these are its bits. */
    }
    ets_module_value value = runner_tensor_value(&shape, NULL, NULL);
    value.tensor.data = array->tensor.data.data + row * value.data_size;
    if (input->kind != ETS_PLAN_TENSOR && shape.rank == 0) {
        value.type = scalar_input_type(input->kind);
        if (value.type != ETS_MODULE_OTHER) {
            read_scalar(&array->tensor, row, &value);
        }
    }
    return value;
}

/* `set` has one array for each input. It makes one call, or one for each row of its leading axis. */
static ets_status add_calls(runner_job *job, ets_array *set, runner_feed *feed) {
    const ets_plan *plan = feed->plan;
    size_t length = 1;
    for (size_t i = 0; i < plan->inputs.count; i++) {
        ETS_TRY(make_row_major(job, &set[i]));
        size_t rows = count_rows(&set[i], runner_input(plan, i));
        if (rows == 0) {
            return ets_fail(&job->error, ETS_INVALID_ARGUMENT,
                            "%s: its leading axis is empty, so no run has an input", set[i].name);
        }
        if (rows > MAX_ROWS - feed->calls.count) {
            return ets_fail(&job->error, ETS_OVER_LIMIT, "%s: it has inputs for more than %d runs",
                            set[i].name, MAX_ROWS);
        }
        if (rows > 1 && length > 1 && rows != length) {
            return ets_fail(&job->error, ETS_INVALID_ARGUMENT,
                            "%s: it has inputs for %zu runs, and an earlier file for %zu", set[i].name, rows,
                            length);
        }
        length = ETS_MAX(length, rows);
    }
    feed->is_sequence |= length > 1;
    for (size_t row = 0; row < length; row++) {
        ets_module_value *values = runner_add_call(job->arena, feed, plan, plan->inputs.count);
        for (size_t i = 0; i < plan->inputs.count; i++) {
            const ets_plan_value *input = runner_input(plan, i);
            values[i] = value_of_row(&set[i], input, row % count_rows(&set[i], input));
        }
    }
    return ETS_OK;
}

ets_status runner_read_input_files(runner_job *job, const runner_model *model, runner_feed *feed) {
    const ets_plan *plan = feed->plan;
    ets_texts names = input_names(job->arena, model, plan);
    ets_arrays all = {0};
    const char *archive = NULL;
    for (size_t i = 0; i < job->input_files.count; i++) {
        ets_arrays arrays = {0};
        ETS_TRY(read_arrays(job, job->input_files.items[i], &arrays));
        archive = arrays.items[0].key ? job->input_files.items[i] : archive;
        order_by_name(job->arena, names, &arrays);
        ETS_APPEND(job->arena, all, arrays);
    }
    size_t count = plan->inputs.count;
    if (!archive && all.count != count) {
        return ets_fail(&job->error, ETS_INVALID_ARGUMENT,
                        "%s takes %zu input%s, but --input was given %zu time%s; give it once for each, or "
                        "put several runs' inputs in an .npz",
                        plan->name, count, ets_plural(count), all.count, ets_plural(all.count));
    }
    if (count == 0 || all.count % count != 0) {
        return ets_fail(
            &job->error, ETS_INVALID_ARGUMENT,
            "%s: %s takes %zu input%s, but was given %zu array%s; give one for each input of each run",
            archive, plan->name, count, ets_plural(count), all.count, ets_plural(all.count));
    }
    for (size_t first = 0; first < all.count; first += count) {
        ETS_TRY(add_calls(job, all.items + first, feed));
    }
    return ETS_OK;
}
