#include "analysis/tensors/tensors.h"

static void note_comparison(ets_tensors *tensors, const ets_logged_value *value) {
    const ets_comparison *comparison = ets_comparison_of(tensors, value);
    const ets_slot *slot = ets_slot_of(tensors->values, value);
    if (comparison->verdict != ETS_DIVERGES && comparison->verdict != ETS_SHAPES_DIFFER) {
        return;
    }
    if (!tensors->first_divergence) {
        tensors->first_divergence = value;
    }
    if (!tensors->different_input && slot->is_model_input) {
        tensors->different_input = value;
    }
    double largest = tensors->largest_drop ? ets_comparison_of(tensors, tensors->largest_drop)->drop : 0;
    if (tensors->divergence->is_approximate && ets_has_metrics(comparison) && comparison->drop > largest) {
        tensors->largest_drop = value;
    }
}

static void note_value(ets_tensors *tensors, const ets_logged_value *value) {
    tensors->value_count++;
    tensors->counts[value->presence]++;
    if (!tensors->first_nan && value->statistics.nan_count > 0) {
        tensors->first_nan = value;
    }
    if (!tensors->first_infinity && value->statistics.infinity_count > 0) {
        tensors->first_infinity = value;
    }
    if (tensors->divergence) {
        note_comparison(tensors, value);
    }
}

static uint32_t find_telling_run(const ets_tensors *tensors) {
    const ets_logged_value *findings[] = {tensors->first_divergence, tensors->first_nan,
                                          tensors->first_infinity};
    for (size_t i = 0; i < ETS_COUNT(findings); i++) {
        if (findings[i]) {
            return findings[i]->run;
        }
    }
    uint32_t first = ETS_NONE;
    for (size_t i = 0; i < tensors->values->values.count; i++) {
        const ets_logged_value *value = &tensors->values->values.items[i];
        if (!tensors->selected[value->run]) {
            continue;
        }
        if (!tensors->divergence || ets_comparison_of(tensors, value)->verdict != ETS_UNPAIRED) {
            return value->run;
        }
        first = ETS_MIN(first, value->run);
    }
    return first;
}

ets_tensors ets_examine_tensors(ets_arena *arena, ets_values *values, const bool *selected,
                                const ets_values *baseline, ets_tolerance tolerance) {
    ets_tensors tensors = {.values = values, .selected = selected};
    if (baseline) {
        tensors.divergence = ets_compare_values(arena, values, selected, baseline, tolerance);
    }
    for (size_t i = 0; i < values->values.count; i++) {
        ets_logged_value *value = &values->values.items[i];
        if (selected[value->run]) {
            tensors.run_count += i == values->run_starts[value->run];
            ets_measure_value(values, value);
            note_value(&tensors, value);
        }
    }
    tensors.telling_run = find_telling_run(&tensors);
    return tensors;
}
