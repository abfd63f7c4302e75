/* Logged values as data: JSON and CSV. */
#include "analysis/tensors/value_words.h"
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
    row.metrics =
        comparison && ets_has_metrics(comparison)
            ? *comparison
            : (ets_comparison){.difference = {NAN, NAN, NAN, NAN}, .min_snr = NAN, .drop = NAN, .cost = NAN};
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
          "What turns its integers into real numbers.")                                          \
    FIELD(step, positive, ETS_IN_ALL, row->value->step,                                          \
          "The scale that it was rounded with, even if it is stored as floats.")                 \
    FIELD(zero_point, number, ETS_IN_ALL, if_quantized(row, row->slot->quantization.zero_point), \
          "The stored number that means 0.")                                                     \
    FIELD(outlier_channel, index, ETS_IN_ALL,                                                    \
          count_if(row->value->outlier.ratio > 0, row->value->outlier.channel),                  \
          "The one channel that sets its range.")                                                \
    FIELD(outlier_dimension, index, ETS_IN_ALL,                                                  \
          count_if(row->value->outlier.ratio > 0, row->value->outlier.dimension),                \
          "The dimension of that channel.")                                                      \
    FIELD(outlier_ratio, positive, ETS_IN_ALL, row->value->outlier.ratio,                        \
          "How many times wider it makes the range.")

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

#define BLAME_FIELDS(FIELD)                                                           \
    FIELD(snr_cost, number, ETS_IN_ALL, row->metrics.cost,                            \
          "Its drop, with that of the float values charged to it.")                   \
    FIELD(lost_channels, index, ETS_IN_ALL,                                           \
          count_if(ets_has_metrics(&row->metrics), row->metrics.lost.channels.count), \
          "How many channels hold little but error.")

#define FILE_FIELDS(FIELD) FIELD(file, text, ETS_IN_ALL, row->file, "The name that it was saved under.")

#define LISTED_FIELDS(FIELD) PLACE_FIELDS(FIELD) CONTENT_FIELDS(FIELD) SCALE_FIELDS(FIELD)
#define COMPARED_FIELDS(FIELD) COMPARISON_FIELDS(FIELD) BLAME_FIELDS(FIELD)
#define ALL_FIELDS(FIELD) \
    PLACE_FIELDS(FIELD)   \
    CONTENT_FIELDS(FIELD) COMPARISON_FIELDS(FIELD) FILE_FIELDS(FIELD) SCALE_FIELDS(FIELD) BLAME_FIELDS(FIELD)

ETS_DEFINE_FIELDS(place_fields, value_row, row, PLACE_FIELDS);
ETS_DEFINE_FIELDS(listed_fields, value_row, row, LISTED_FIELDS);
ETS_DEFINE_FIELDS(comparison_fields, value_row, row, COMPARED_FIELDS);
ETS_DEFINE_FIELDS(file_fields, value_row, row, FILE_FIELDS);
ETS_DEFINE_FIELDS(all_fields, value_row, row, ALL_FIELDS);

static const char *const pairings[] = {"instruction", "graph", "result"};

#define DIVERGENCE_FIELDS(FIELD)                                                                      \
    FIELD(paired_by, text, ETS_IN_JSON, pairings[tensors->divergence->pairing],                       \
          "How values found their partners.")                                                         \
    FIELD(runs, integer, ETS_IN_JSON, (int64_t)tensors->divergence->runs_compared,                    \
          "The runs that were compared.")                                                             \
    FIELD(values, integer, ETS_IN_JSON, (int64_t)tensors->compared, "The values that were compared.") \
    FIELD(min_snr, number, ETS_IN_JSON, tensors->divergence->tolerance.min_snr,                       \
          "The lowest SNR accepted, if one was given.")                                               \
    FIELD(atol, number, ETS_IN_JSON, tensors->divergence->tolerance.atol,                             \
          "The difference that always agrees.")                                                       \
    FIELD(cumulative, flag, ETS_IN_JSON, tensors->divergence->is_approximate,                         \
          "Whether every layer adds error.")
ETS_DEFINE_FIELDS(divergence_fields, ets_tensors, tensors, DIVERGENCE_FIELDS);

#define CAUSE_FIELDS(FIELD)                                                       \
    FIELD(rule, text, ETS_IN_JSON, cause->rule, "The name of the kind of fault.") \
    FIELD(cause, text, ETS_IN_JSON, cause->cause, "What is wrong.")               \
    FIELD(fix, text, ETS_IN_JSON, cause->fix, "What to do, where the evidence says.")
ETS_DEFINE_FIELDS(cause_fields, ets_value_cause, cause, CAUSE_FIELDS);

static value_row view_row(ets_arena *arena, const ets_tensors_view *view, const ets_logged_value *value) {
    const ets_tensors *tensors = view->tensors;
    value_row row = row_of(tensors->values, value, tensors->divergence ? &value->comparison : NULL);
    row.file = view->are_saved ? ets_value_file_name(arena, tensors->values, value) : NULL;
    return row;
}

/* A scalar's type in JSON depends on its kind, so it cannot be declared as a field. */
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
    value_row row = view_row(json->out->arena, view, value);
    ets_json_begin_object(json, key);
    ets_json_fields(json, &listed_fields, &row);
    write_scalar(json, row.values, value);
    if (row.slot->writer) {
        ets_json_begin_object(json, "writer");
        ets_json_label(json, row.slot->writer);
        ets_json_end_object(json);
    }
    if (view->are_saved) {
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

static void write_row(ets_json *json, const ets_tensors_view *view, const ets_logged_value *value) {
    if (json->out->format == ETS_FORMAT_JSON) {
        write_value(json, NULL, view, value);
    } else {
        value_row row = view_row(json->out->arena, view, value);
        ets_put_row(json->out, &all_fields, &row);
    }
}

/* The writer allocates from each run's own arena meanwhile, so that nothing is left of a run that is written.
 */
static void write_rows(ets_json *json, const ets_tensors_view *view) {
    ets_writer *out = json->out;
    ets_arena *lasting = out->arena;
    for (uint32_t run = 0; run < view->tensors->values->analysis->runs.count && !out->failed; run++) {
        out->arena = ets_arena_open_child(lasting);
        ets_run_values values = ets_examined_run(out->arena, view->tensors, run);
        for (size_t i = 0; i < values.count; i++) {
            write_row(json, view, &values.items[i]);
        }
        ets_arena_close(out->arena);
    }
    out->arena = lasting;
}

void ets_view_tensors_json(ets_writer *out, const ets_tensors_view *view) {
    const ets_tensors *tensors = view->tensors;
    ets_json json = {.out = out};
    ets_json_begin_document(&json, view->warnings);
    ets_json_strings(&json, "findings", view->findings);
    write_value(&json, "first_nan", view, tensors->first_nan);
    write_value(&json, "first_infinity", view, tensors->first_infinity);
    write_value(&json, "infinite_output", view, tensors->infinite_output);
    write_value(&json, "first_divergence", view, tensors->first_divergence);
    write_value(&json, "largest_drop", view, tensors->largest_drop);
    if (tensors->divergence) {
        ets_json_row(&json, "comparison", &divergence_fields, tensors);
    } else {
        ets_json_null(&json, "comparison");
    }
    ets_json_bool(&json, "made_up_inputs", tensors->has_made_up_inputs);
    ets_json_begin_array(&json, "causes");
    for (size_t i = 0; i < view->causes.count; i++) {
        ets_json_begin_object(&json, NULL);
        ets_json_fields(&json, &cause_fields, &view->causes.items[i]);
        write_value(&json, "value", view, view->causes.items[i].value);
        ets_json_end_object(&json);
    }
    ets_json_end_array(&json);
    ets_json_begin_array(&json, "values");
    write_rows(&json, view);
    ets_json_end_array(&json);
    ets_json_end_object(&json);
}

void ets_view_tensors_csv(ets_writer *out, const ets_tensors_view *view) {
    ets_put_titles(out, &all_fields);
    write_rows(&(ets_json){.out = out}, view);
}
