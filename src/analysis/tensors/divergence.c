#include "analysis/tensors/divergence.h"

#include <math.h>

enum {
    /* In dB. Each is well under what rounding in that type leaves after many layers. */
    FLOAT_SNR = 80,
    HALF_SNR = 40,
    BFLOAT16_SNR = 25,
    FLOAT8_SNR = 10,
};

typedef struct measured_snr {
    uint32_t run_after; /* The run that it is of, plus 1. */
    double snr;
} measured_snr;

typedef struct comparer {
    ets_arena *arena;
    ets_values *values;
    const ets_values *baseline;
    const bool *selected;
    ets_divergence *result;
    ets_slot_pair *pairs;
    measured_snr *latest; /* By slot. */
} comparer;

typedef struct value_key {
    uint32_t slot, repeat;
} value_key;

/* ---- One value ---- */

static double snr_for(int type) {
    if (ets_scalar_is_real(type) && ets_scalar_size(type) == 1) {
        return FLOAT8_SNR;
    }
    return type == ETS_FLOAT16 ? HALF_SNR : type == ETS_BFLOAT16 ? BFLOAT16_SNR : FLOAT_SNR;
}

static ets_elements dequantized(const ets_values *values, const ets_logged_value *value) {
    ets_elements elements = ets_value_elements(values, value);
    if (!ets_scalar_is_real(elements.shape.type)) {
        elements.scale = values->slots.items[value->slot].quantization.scale;
        elements.zero_point = values->slots.items[value->slot].quantization.zero_point;
    }
    return elements;
}

static bool is_real(const ets_elements *elements) {
    return ets_scalar_is_real(elements->shape.type) || elements->scale != 0;
}

static void judge(const comparer *c, const ets_elements *actual, const ets_elements *reference,
                  ets_comparison *comparison) {
    const ets_tolerance *tolerance = &c->result->tolerance;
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

static void compare(const comparer *c, ets_logged_value *value, ets_comparison *comparison) {
    const ets_logged_value *other = comparison->baseline;
    const ets_shape *ours = &value->tensor->shape, *theirs = &other->tensor->shape;
    if (c->pairs[value->slot].is_reshaped ? ets_shape_elements(ours) != ets_shape_elements(theirs)
                                          : !ets_same_sizes(ours, theirs)) {
        comparison->verdict = ETS_SHAPES_DIFFER;
        return;
    }
    comparison->verdict = ETS_NOT_COMPARED;
    if (value->presence != ETS_PRESENT || other->presence != ETS_PRESENT) {
        return;
    }
    ets_elements actual = dequantized(c->values, value), reference = dequantized(c->baseline, other);
    if (is_real(&actual) != is_real(&reference)) {
        if (actual.shape.type != reference.shape.type) {
            return;
        }
        actual.scale = reference.scale = 0;
    }
    comparison->difference = ets_compare_tensors(&actual, &reference);
    judge(c, &actual, &reference, comparison);
    c->result->is_approximate |= is_real(&actual) && actual.shape.type != reference.shape.type;
    if (actual.scale == 0) {
        value->statistics = comparison->difference.statistics;
        value->has_statistics = true;
    }
}

static void find_drop(const comparer *c, const ets_logged_value *value, ets_comparison *comparison) {
    double lowest = INFINITY, snr = comparison->difference.snr;
    ets_indices inputs = c->pairs[value->slot].inputs;
    for (size_t i = 0; i < inputs.count; i++) {
        const measured_snr *input = &c->latest[inputs.items[i]];
        lowest = input->run_after == value->run + 1 ? fmin(lowest, input->snr) : lowest;
    }
    comparison->drop = isfinite(lowest) && isfinite(snr) ? lowest - snr : NAN;
    c->latest[value->slot] = (measured_snr){value->run + 1, snr};
}

/* ---- Runs ---- */

static void compare_runs(const comparer *c, uint32_t run, uint32_t baseline_run) {
    ets_arena *scratch = ets_arena_open_child(c->arena);
    ets_keys keys = {0};
    size_t first = c->baseline->run_starts[baseline_run];
    for (size_t i = first; i < c->baseline->run_starts[baseline_run + 1]; i++) {
        const ets_logged_value *value = &c->baseline->values.items[i];
        ets_keys_add(scratch, &keys, &(value_key){value->slot, value->repeat}, sizeof(value_key));
    }
    for (size_t i = c->values->run_starts[run]; i < c->values->run_starts[run + 1]; i++) {
        ets_logged_value *value = &c->values->values.items[i];
        value_key key = {c->pairs[value->slot].baseline, value->repeat};
        uint32_t number = ets_keys_find(&keys, &key, sizeof key);
        if (number == ETS_NONE) {
            continue;
        }
        ets_comparison *comparison = &c->result->comparisons[i];
        comparison->baseline = &c->baseline->values.items[first + number];
        compare(c, value, comparison);
        c->result->compared += comparison->verdict != ETS_NOT_COMPARED;
        if (ets_has_metrics(comparison)) {
            find_drop(c, value, comparison);
        }
    }
    c->result->runs_compared++;
    ets_arena_close(scratch);
}

/* The runs with values. Warm-up runs count only if there are no others. */
static ets_indices runs_to_pair(ets_arena *arena, const ets_values *values, uint32_t group) {
    ets_indices all = values->analysis->groups.items[group].runs, measured = {0}, warmups = {0};
    for (size_t i = 0; i < all.count; i++) {
        uint32_t run = all.items[i];
        ets_indices *kind =
            values->analysis->runs.items[run].state == ETS_STATE_WARMUP ? &warmups : &measured;
        if (values->run_starts[run + 1] > values->run_starts[run]) {
            ETS_PUSH(arena, *kind, run);
        }
    }
    return measured.count > 0 ? measured : warmups;
}

static int32_t test_case_of(const ets_values *values, uint32_t run) {
    return values->analysis->trace->blocks.items[values->analysis->runs.items[run].block].bundled_input;
}

/* Runs pair in order. If both sides name their test cases, they do so within each case. */
static void pair_runs(const comparer *c, ets_indices ours, ets_indices theirs) {
    typedef struct queue {
        ets_indices runs;
        size_t taken;
    } queue;
    ETS_LIST(queue) queues = {0};
    ets_keys cases = {0};
    bool by_case = ours.count > 0 && theirs.count > 0 && test_case_of(c->values, ours.items[0]) >= 0 &&
                   test_case_of(c->baseline, theirs.items[0]) >= 0;
    for (size_t i = 0; i < theirs.count; i++) {
        int32_t key = by_case ? test_case_of(c->baseline, theirs.items[i]) : 0;
        uint32_t number = ets_keys_add(c->arena, &cases, &key, sizeof key);
        if (number == queues.count) {
            ETS_PUSH(c->arena, queues, (queue){0});
        }
        ETS_PUSH(c->arena, queues.items[number].runs, theirs.items[i]);
    }
    for (size_t i = 0; i < ours.count; i++) {
        int32_t key = by_case ? test_case_of(c->values, ours.items[i]) : 0;
        uint32_t number = ets_keys_find(&cases, &key, sizeof key);
        queue *waiting = number < queues.count ? &queues.items[number] : NULL;
        uint32_t other = waiting && waiting->taken < waiting->runs.count
                             ? waiting->runs.items[waiting->taken++]
                             : ETS_NONE;
        if (c->selected[ours.items[i]] && other != ETS_NONE) {
            compare_runs(c, ours.items[i], other);
        }
        c->result->runs_left_over += c->selected[ours.items[i]] && other == ETS_NONE;
    }
}

/* ---- Methods ---- */

static size_t count_logged_groups(const ets_values *values) {
    size_t count = 0;
    for (size_t i = 0; i < values->analysis->groups.count; i++) {
        count += values->groups[i].loggers.count > 0;
    }
    return count;
}

static bool is_quantized(const ets_dataflow *flow) {
    for (size_t i = 0; flow && i < flow->tensors.count; i++) {
        if (flow->tensors.items[i].origin != i) {
            return true;
        }
    }
    return false;
}

static const char *group_key(ets_arena *arena, const ets_values *values, size_t index, bool by_name) {
    const ets_group *group = &values->analysis->groups.items[index];
    return by_name ? ets_format(arena, "%d %s", group->phase, group->method.name ? group->method.name : "")
                   : "";
}

static void compare_groups(const comparer *c, uint32_t group, uint32_t other) {
    ets_divergence *result = c->result;
    ets_pairing pairing = ets_pair_slots(c->arena, c->values, group, c->baseline, other, c->pairs);
    const char *name = c->values->analysis->groups.items[group].method.name;
    const char *other_name = c->baseline->analysis->groups.items[other].method.name;
    if (name && other_name && !ets_same_text(name, other_name)) {
        result->method = name;
        result->baseline_method = other_name;
    }
    result->pairing = ETS_MAX(result->pairing, pairing);
    result->is_approximate |=
        pairing == ETS_PAIRED_BY_GRAPH &&
        (is_quantized(c->values->groups[group].flow) || is_quantized(c->baseline->groups[other].flow));
    pair_runs(c, runs_to_pair(c->arena, c->values, group), runs_to_pair(c->arena, c->baseline, other));
}

ets_divergence *ets_compare_values(ets_arena *arena, ets_values *values, const bool *selected,
                                   const ets_values *baseline, ets_tolerance tolerance) {
    ets_divergence *result = ETS_NEW(arena, ets_divergence, 1);
    *result = (ets_divergence){baseline, tolerance,
                               .comparisons = ETS_NEW(arena, ets_comparison, values->values.count)};
    comparer c = {arena,
                  values,
                  baseline,
                  selected,
                  result,
                  ETS_NEW(arena, ets_slot_pair, values->slots.count),
                  ETS_NEW(arena, measured_snr, values->slots.count)};
    /* With one method a side, its name may be unknown to either. */
    bool by_name = count_logged_groups(values) > 1 || count_logged_groups(baseline) > 1;
    ets_keys keys = {0};
    ets_indices groups = {0};
    for (uint32_t i = 0; i < baseline->analysis->groups.count; i++) {
        if (baseline->groups[i].loggers.count > 0 &&
            ets_keys_add_text(arena, &keys, group_key(arena, baseline, i, by_name)) == groups.count) {
            ETS_PUSH(arena, groups, i);
        }
    }
    for (uint32_t i = 0; i < values->analysis->groups.count; i++) {
        uint32_t number = ets_keys_find_text(&keys, group_key(arena, values, i, by_name));
        if (values->groups[i].loggers.count > 0 && number < groups.count) {
            compare_groups(&c, i, groups.items[number]);
        } else {
            pair_runs(&c, runs_to_pair(arena, values, i), (ets_indices){0});
        }
    }
    return result;
}
