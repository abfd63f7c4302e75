#include "analysis/tensors/comparison.h"

#include <math.h>

#include "analysis/tensors/rounding.h"

enum {
    /* In dB. Each is well under what rounding in that type leaves after many layers. */
    FLOAT_SNR = 80,
    HALF_SNR = 40,
    BFLOAT16_SNR = 25,
    FLOAT8_SNR = 10,
    PLAUSIBLE_SNR = 10, /* Below it the whole tensor is wrong, and its channels say nothing more. */
};

typedef struct value_key {
    uint32_t slot, repeat;
} value_key;

static double snr_for(int type) {
    if (ets_scalar_is_real(type) && ets_scalar_size(type) == 1) {
        return FLOAT8_SNR;
    }
    return type == ETS_FLOAT16 ? HALF_SNR : type == ETS_BFLOAT16 ? BFLOAT16_SNR : FLOAT_SNR;
}

static bool is_real(const ets_elements *elements) {
    return ets_scalar_is_real(elements->shape.type) || elements->scale != 0;
}

static void judge(const ets_tolerance *tolerance, const ets_elements *actual, const ets_elements *reference,
                  ets_comparison *comparison) {
    const ets_difference *difference = &comparison->difference;
    bool agrees = difference->largest == 0;
    comparison->min_snr = INFINITY;
    if (is_real(actual)) {
        double by_type = fmin(snr_for(actual->shape.type), snr_for(reference->shape.type));
        comparison->min_snr = isnan(tolerance->min_snr) ? by_type : tolerance->min_snr;
        agrees = difference->snr >= comparison->min_snr || difference->largest <= tolerance->atol;
    }
    comparison->verdict = agrees ? ETS_AGREES : ETS_DIVERGES;
}

/* Inside a healthy quantised model, some channel that is next to unused often rounds away, so a lost channel
 * makes a value diverge only in an output of the program. Other floats are spared the pass. */
static void check_channels(ets_arena *arena, const ets_divergence *divergence, ets_logged_value *value,
                           const ets_elements *actual, const ets_elements *reference) {
    ets_comparison *comparison = &value->comparison;
    bool is_output = ets_holds_program_output(divergence->values, ets_slot_of(divergence->values, value));
    bool looks_fine =
        comparison->difference.snr >= (double)PLAUSIBLE_SNR && isfinite(comparison->difference.snr);
    if (!is_real(actual) || !looks_fine || !(is_output || value->step > 0)) {
        return;
    }
    comparison->lost = ets_find_lost_channels(arena, actual, reference, divergence->tolerance.atol);
    if (is_output && comparison->lost.channels.count > 0 && comparison->min_snr > 0) {
        comparison->verdict = ETS_DIVERGES;
    }
}

static void compare(ets_arena *arena, const ets_divergence *divergence, ets_logged_value *value) {
    ets_comparison *comparison = &value->comparison;
    const ets_logged_value *other = comparison->baseline;
    const ets_shape *ours = &value->tensor->shape, *theirs = &other->tensor->shape;
    if (divergence->pairs[value->slot].is_reshaped ? ets_shape_elements(ours) != ets_shape_elements(theirs)
                                                   : !ets_same_sizes(ours, theirs)) {
        comparison->verdict = ETS_SHAPES_DIFFER;
        return;
    }
    comparison->verdict = ETS_NOT_COMPARED;
    if (value->presence != ETS_PRESENT || other->presence != ETS_PRESENT) {
        return;
    }
    ets_elements actual = ets_real_elements(divergence->values, value);
    ets_elements reference = ets_real_elements(divergence->baseline, other);
    if (is_real(&actual) != is_real(&reference)) {
        if (actual.shape.type != reference.shape.type) {
            return;
        }
        actual.scale = reference.scale = 0;
    }
    comparison->difference = ets_compare_tensors(&actual, &reference);
    judge(&divergence->tolerance, &actual, &reference, comparison);
    if (actual.scale == 0) {
        value->statistics = comparison->difference.statistics;
        value->has_statistics = true;
    }
    value->step = ets_rounding_step(divergence->values, value);
    check_channels(arena, divergence, value, &actual, &reference);
}

/* `latest` has, for each slot in `compared`, the last value in it that has metrics. */
static ets_logged_value *find_weakest_input(ets_indices inputs, const ets_keys *compared,
                                            ets_logged_value **latest) {
    ets_logged_value *weakest = NULL;
    for (size_t i = 0; i < inputs.count; i++) {
        uint32_t number = ets_keys_find(compared, &inputs.items[i], sizeof inputs.items[i]);
        ets_logged_value *input = number == ETS_NONE ? NULL : latest[number];
        if (input &&
            input->comparison.difference.snr < (weakest ? weakest->comparison.difference.snr : INFINITY)) {
            weakest = input;
        }
    }
    return weakest;
}

void ets_compare_run(ets_arena *arena, const ets_divergence *divergence, uint32_t run,
                     ets_run_values values) {
    if (divergence->partners[run] == ETS_NONE) {
        return;
    }
    ets_run_values baseline = ets_load_values(arena, divergence->baseline, divergence->partners[run]);
    ets_arena *scratch = ets_arena_open_child(arena);
    ets_keys keys = {0}, compared = {0};
    ets_logged_value **latest = ETS_NEW(scratch, ets_logged_value *, values.count);
    for (size_t i = 0; i < baseline.count; i++) {
        ets_keys_add(scratch, &keys, &(value_key){baseline.items[i].slot, baseline.items[i].repeat},
                     sizeof(value_key));
    }
    for (size_t i = 0; i < values.count; i++) {
        ets_logged_value *value = &values.items[i];
        const ets_slot_pair *pair = &divergence->pairs[value->slot];
        uint32_t number =
            ets_keys_find(&keys, &(value_key){pair->baseline, value->repeat}, sizeof(value_key));
        if (number == ETS_NONE) {
            continue;
        }
        value->comparison.baseline = &baseline.items[number];
        compare(arena, divergence, value);
        if (ets_has_metrics(&value->comparison)) {
            ets_charge_error(divergence->values, value, find_weakest_input(pair->inputs, &compared, latest));
            latest[ets_keys_add(scratch, &compared, &value->slot, sizeof value->slot)] = value;
        }
    }
    ets_arena_close(scratch);
}
