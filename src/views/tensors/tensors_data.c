/* Logged values as data: JSON and CSV. */
#include "analysis/tensors/tensor_findings.h"
#include "views/labels/label.h"
#include "views/tensors/tensors.h"

typedef struct value_row {
    const ets_values *values;
    const ets_logged_value *value;
    const ets_slot *slot;
    const ets_comparison *comparison; /* NULL without a baseline. */
    ets_comparison metrics;           /* All NaN unless it has some. */
    ets_tensor_statistics statistics; /* Likewise. */
    const char *file;
} value_row;

static value_row row_of(const ets_values *values, const ets_logged_value *value,
                        const ets_comparison *comparison) {
    value_row row = {values, value, ets_slot_of(values, value), comparison};
    row.metrics = comparison && ets_has_metrics(comparison)
                      ? *comparison
                      : (ets_comparison){.difference = {NAN, NAN, NAN, NAN}, .min_snr = NAN, .drop = NAN};
    row.statistics = value->has_statistics ? value->statistics : (ets_tensor_statistics){NAN, NAN, NAN};
    return row;
}

static const char *state_of(const value_row *row) {
    ets_presence presence = row->value->presence;
    return presence == ETS_PRESENT ? "present" : presence == ETS_ONLY_SUMMARY ? "summary" : "missing";
}

static const char *verdict_of(const value_row *row) {
    static const char *const names[] = {"unpaired", "not_compared", "agrees", "diverges", "shapes_differ"};
    return row->comparison ? names[row->comparison->verdict] : NULL;
}

static int64_t count_if(bool is_known, uint64_t count) {
    return is_known ? (int64_t)count : -1;
}

static double if_quantized(const value_row *row, double number) {
    return row->slot->quantization.scale != 0 ? number : NAN;
}

/* The fields come in parts. CSV has them all, but JSON gives a baseline's value only its place, and leaves
 * out the comparison and the file unless they were asked for. */
#define PLACE_FIELDS(FIELD)                                                                                  \
    FIELD(run, integer, ETS_IN_ALL, row->value->run, "The index of the run that logged it.")                 \
    FIELD(instruction, index, ETS_IN_ALL, row->slot->logger->instruction, "The instruction that logged it.") \
    FIELD(position, integer, ETS_IN_ALL, row->slot->position, "Its place among what that logged.")           \
    FIELD(role, text, ETS_IN_ALL, ets_value_role_name(row->slot->role), "What it is to the instruction.")    \
    FIELD(name, text, ETS_IN_ALL, row->slot->logger->name, "The kernel or the backend.")                     \
    ETS_LABEL_FIELDS(FIELD, ETS_IN_ALL, row->slot->label)                                                    \
    FIELD(dtype, text, ETS_IN_ALL, ets_scalar_name(row->value->tensor->shape.type),                          \
          "The type of its elements.")                                                                       \
    FIELD(shape, shape, ETS_IN_ALL, &row->value->tensor->shape, "Its sizes.")                                \
    FIELD(method, text, ETS_IN_JSON,                                                                         \
          row->values->analysis->groups.items[row->slot->logger->group].method.name, "The run's method.")    \
    FIELD(chain, index, ETS_IN_JSON, row->slot->logger->chain, "The instruction's chain.")                   \
    FIELD(backend, text, ETS_IN_JSON, row->slot->label->backend, "The backend, for a delegate call.")

#define CONTENT_FIELDS(FIELD)                                                                                \
    FIELD(state, text, ETS_IN_ALL, state_of(row), "present, summary or missing.")                            \
    FIELD(missing_because, text, ETS_IN_JSON,                                                                \
          row->value->has_statistics ? NULL : ets_presence_text(row->value->presence), "Why it is missing.") \
    FIELD(min, number, ETS_IN_ALL, row->statistics.min, "The least finite element, as stored.")              \
    FIELD(max, number, ETS_IN_ALL, row->statistics.max, "The greatest.")                                     \
    FIELD(mean, number, ETS_IN_ALL, row->statistics.mean, "The mean of the finite elements.")                \
    FIELD(nan_count, index, ETS_IN_ALL, count_if(row->value->has_statistics, row->statistics.nan_count),     \
          "How many elements are NaN.")                                                                      \
    FIELD(infinity_count, index, ETS_IN_ALL,                                                                 \
          count_if(row->value->has_statistics, row->statistics.infinity_count), "How many are infinite.")

#define SCALE_FIELDS(FIELD)                                                                      \
    FIELD(scale, number, ETS_IN_ALL, if_quantized(row, row->slot->quantization.scale),           \
          "Its quantisation's step.")                                                            \
    FIELD(zero_point, number, ETS_IN_ALL, if_quantized(row, row->slot->quantization.zero_point), \
          "The stored number that means 0.")

#define COMPARISON_FIELDS(FIELD)                                                                     \
    FIELD(verdict, text, ETS_IN_ALL, verdict_of(row), "How it compares with the baseline's value.")  \
    FIELD(snr, number, ETS_IN_ALL, row->metrics.difference.snr, "The signal-to-noise ratio, in dB.") \
    FIELD(min_snr, number, ETS_IN_JSON, row->metrics.min_snr, "The lowest that would agree.")        \
    FIELD(snr_drop, number, ETS_IN_ALL, row->metrics.drop, "Its inputs' lowest SNR less its own.")   \
    FIELD(mse, number, ETS_IN_ALL, row->metrics.difference.mse, "The mean squared difference.")      \
    FIELD(cosine, number, ETS_IN_ALL, row->metrics.difference.cosine,                                \
          "The cosine of the angle between the two.")                                                \
    FIELD(max_difference, number, ETS_IN_ALL, row->metrics.difference.largest,                       \
          "The largest absolute difference.")                                                        \
    FIELD(mismatches, index, ETS_IN_JSON,                                                            \
          count_if(ets_has_metrics(&row->metrics), row->metrics.difference.mismatches),              \
          "Elements that are finite on one side only.")

#define FILE_FIELDS(FIELD) FIELD(file, text, ETS_IN_ALL, row->file, "The name that it was saved under.")

#define LISTED_FIELDS(FIELD) PLACE_FIELDS(FIELD) CONTENT_FIELDS(FIELD) SCALE_FIELDS(FIELD)
#define ALL_FIELDS(FIELD) \
    PLACE_FIELDS(FIELD) CONTENT_FIELDS(FIELD) COMPARISON_FIELDS(FIELD) FILE_FIELDS(FIELD) SCALE_FIELDS(FIELD)

ETS_DEFINE_FIELDS(place_fields, value_row, row, PLACE_FIELDS);
ETS_DEFINE_FIELDS(listed_fields, value_row, row, LISTED_FIELDS);
ETS_DEFINE_FIELDS(comparison_fields, value_row, row, COMPARISON_FIELDS);
ETS_DEFINE_FIELDS(file_fields, value_row, row, FILE_FIELDS);
ETS_DEFINE_FIELDS(all_fields, value_row, row, ALL_FIELDS);

static const char *const pairings[] = {"instruction", "graph", "result"};

#define DIVERGENCE_FIELDS(FIELD)                                                                           \
    FIELD(paired_by, text, ETS_IN_JSON, pairings[divergence->pairing], "How values found their partners.") \
    FIELD(runs, integer, ETS_IN_JSON, (int64_t)divergence->runs_compared, "The runs that were compared.")  \
    FIELD(values, integer, ETS_IN_JSON, (int64_t)divergence->compared, "The values that were compared.")   \
    FIELD(min_snr, number, ETS_IN_JSON, divergence->tolerance.min_snr,                                     \
          "The lowest SNR accepted, if one was given.")                                                    \
    FIELD(atol, number, ETS_IN_JSON, divergence->tolerance.atol, "The difference that always agrees.")     \
    FIELD(cumulative, flag, ETS_IN_JSON, divergence->is_approximate, "Whether every layer adds error.")
ETS_DEFINE_FIELDS(divergence_fields, ets_divergence, divergence, DIVERGENCE_FIELDS);

static value_row view_row(const ets_tensors_view *view, const ets_logged_value *value) {
    const ets_tensors *tensors = view->tensors;
    value_row row = row_of(tensors->values, value, ets_comparison_of(tensors, value));
    row.file = view->files ? view->files[value - tensors->values->values.items] : NULL;
    return row;
}

/* A number's type in JSON is its own, so it is no field. */
static void write_scalar(ets_json *json, const ets_values *values, const ets_logged_value *value) {
    if (value->kind == ETS_VALUE_INT) {
        ets_elements elements = ets_value_elements(values, value);
        int64_t integer = 0;
        ets_copy_elements(&elements, 0, 1, &integer);
        ets_json_integer(json, "value", integer);
    } else if (value->kind == ETS_VALUE_BOOL) {
        ets_json_bool(json, "value", value->statistics.max != 0);
    } else if (value->kind == ETS_VALUE_DOUBLE) {
        ets_json_number(json, "value", value->statistics.max);
    }
}

static void write_value(ets_json *json, const char *key, const ets_tensors_view *view,
                        const ets_logged_value *value) {
    if (!value) {
        ets_json_null(json, key);
        return;
    }
    value_row row = view_row(view, value);
    ets_json_begin_object(json, key);
    ets_json_fields(json, &listed_fields, &row);
    write_scalar(json, row.values, value);
    if (view->files) {
        ets_json_fields(json, &file_fields, &row);
    }
    if (row.comparison) {
        ets_json_fields(json, &comparison_fields, &row);
        if (row.comparison->baseline) {
            value_row partner = row_of(view->tensors->divergence->baseline, row.comparison->baseline, NULL);
            ets_json_row(json, "baseline", &place_fields, &partner);
        } else {
            ets_json_null(json, "baseline");
        }
    }
    ets_json_end_object(json);
}

void ets_view_tensors_json(ets_writer *out, const ets_tensors_view *view) {
    const ets_tensors *tensors = view->tensors;
    ets_json json = {.out = out};
    ets_json_begin_document(&json, view->warnings);
    ets_json_strings(&json, "findings", view->findings);
    write_value(&json, "first_nan", view, tensors->first_nan);
    write_value(&json, "first_infinity", view, tensors->first_infinity);
    write_value(&json, "first_divergence", view, tensors->first_divergence);
    write_value(&json, "largest_drop", view, tensors->largest_drop);
    if (tensors->divergence) {
        ets_json_row(&json, "comparison", &divergence_fields, tensors->divergence);
    } else {
        ets_json_null(&json, "comparison");
    }
    ets_json_begin_array(&json, "values");
    for (size_t i = 0; i < tensors->values->values.count && !out->failed; i++) {
        const ets_logged_value *value = &tensors->values->values.items[i];
        if (tensors->selected[value->run]) {
            write_value(&json, NULL, view, value);
        }
    }
    ets_json_end_array(&json);
    ets_json_end_object(&json);
}

void ets_view_tensors_csv(ets_writer *out, const ets_tensors_view *view) {
    const ets_values *values = view->tensors->values;
    ets_put_titles(out, &all_fields);
    for (size_t i = 0; i < values->values.count && !out->failed; i++) {
        if (view->tensors->selected[values->values.items[i].run]) {
            value_row row = view_row(view, &values->values.items[i]);
            ets_put_row(out, &all_fields, &row);
        }
    }
}
