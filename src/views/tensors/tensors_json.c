#include <math.h>

#include "analysis/tensors/tensor_findings.h"
#include "views/labels/label.h"
#include "views/tensors/tensors.h"

const char *ets_presence_name(ets_presence presence) {
    return presence == ETS_PRESENT ? "present" : presence == ETS_ONLY_SUMMARY ? "summary" : "missing";
}

const char *ets_verdict_name(ets_verdict verdict) {
    static const char *const names[] = {"unpaired", "not_compared", "agrees", "diverges", "shapes_differ"};
    return names[verdict];
}

static void write_place(ets_json *json, const ets_values *values, const ets_logged_value *value) {
    const ets_slot *slot = ets_slot_of(values, value);
    const ets_logger *logger = slot->logger;
    ets_json_integer(json, "run", value->run);
    ets_json_string(json, "method", values->analysis->groups.items[logger->group].method.name);
    ets_json_index(json, "chain", logger->chain);
    ets_json_index(json, "instruction", logger->instruction);
    ets_json_integer(json, "position", slot->position);
    ets_json_string(json, "role", ets_value_role_name(slot->role));
    ets_json_string(json, "name", logger->name);
    ets_json_string(json, "backend", slot->label->backend);
    ets_json_label(json, slot->label);
    ets_json_string(json, "dtype", ets_scalar_name(value->tensor->shape.type));
    ets_json_shape(json, "shape", &value->tensor->shape);
}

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

static void write_content(ets_json *json, const ets_values *values, const ets_logged_value *value) {
    const ets_quantization *quantization = &ets_slot_of(values, value)->quantization;
    bool known = value->has_statistics;
    ets_json_number(json, "scale", quantization->scale != 0 ? quantization->scale : NAN);
    ets_json_number(json, "zero_point", quantization->scale != 0 ? quantization->zero_point : NAN);
    ets_json_string(json, "state", ets_presence_name(value->presence));
    ets_json_string(json, "missing_because", known ? NULL : ets_presence_text(value->presence));
    write_scalar(json, values, value);
    ets_json_number(json, "min", known ? value->statistics.min : NAN);
    ets_json_number(json, "max", known ? value->statistics.max : NAN);
    ets_json_number(json, "mean", known ? value->statistics.mean : NAN);
    ets_json_index(json, "nan_count", known ? (int64_t)value->statistics.nan_count : -1);
    ets_json_index(json, "infinity_count", known ? (int64_t)value->statistics.infinity_count : -1);
}

static void write_comparison(ets_json *json, const ets_divergence *divergence,
                             const ets_comparison *comparison) {
    const ets_difference *difference = &comparison->difference;
    bool known = ets_has_metrics(comparison);
    ets_json_string(json, "verdict", ets_verdict_name(comparison->verdict));
    ets_json_number(json, "snr", known ? difference->snr : NAN);
    ets_json_number(json, "min_snr", known ? comparison->min_snr : NAN);
    ets_json_number(json, "snr_drop", known ? comparison->drop : NAN);
    ets_json_number(json, "mse", known ? difference->mse : NAN);
    ets_json_number(json, "cosine", known ? difference->cosine : NAN);
    ets_json_number(json, "max_difference", known ? difference->largest : NAN);
    ets_json_index(json, "mismatches", known ? (int64_t)difference->mismatches : -1);
    if (!comparison->baseline) {
        ets_json_null(json, "baseline");
        return;
    }
    ets_json_begin_object(json, "baseline");
    write_place(json, divergence->baseline, comparison->baseline);
    ets_json_end_object(json);
}

static void write_value(ets_json *json, const char *key, const ets_tensors_view *view,
                        const ets_logged_value *value) {
    const ets_tensors *tensors = view->tensors;
    if (!value) {
        ets_json_null(json, key);
        return;
    }
    ets_json_begin_object(json, key);
    write_place(json, tensors->values, value);
    write_content(json, tensors->values, value);
    if (view->files) {
        ets_json_string(json, "file", view->files[value - tensors->values->values.items]);
    }
    if (tensors->divergence) {
        write_comparison(json, tensors->divergence, ets_comparison_of(tensors, value));
    }
    ets_json_end_object(json);
}

static void write_divergence(ets_json *json, const ets_divergence *divergence) {
    static const char *const pairings[] = {"instruction", "graph", "result"};
    if (!divergence) {
        ets_json_null(json, "comparison");
        return;
    }
    ets_json_begin_object(json, "comparison");
    ets_json_string(json, "paired_by", pairings[divergence->pairing]);
    ets_json_integer(json, "runs", (int64_t)divergence->runs_compared);
    ets_json_integer(json, "values", (int64_t)divergence->compared);
    ets_json_number(json, "min_snr", divergence->tolerance.min_snr);
    ets_json_number(json, "atol", divergence->tolerance.atol);
    ets_json_bool(json, "cumulative", divergence->is_approximate);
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
    write_divergence(&json, tensors->divergence);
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
