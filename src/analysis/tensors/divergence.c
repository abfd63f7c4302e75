#include "analysis/tensors/divergence.h"

typedef struct pairer {
    ets_arena *arena;
    const ets_values *values, *baseline;
    const bool *selected;
    ets_divergence *result;
} pairer;

/* ---- Runs ---- */

/* The runs with values. Warm-up runs count only if there are no others. */
static ets_indices runs_to_pair(ets_arena *arena, const ets_values *values, uint32_t group) {
    ets_indices all = values->analysis->groups.items[group].runs, measured = {0}, warmups = {0};
    for (size_t i = 0; i < all.count; i++) {
        uint32_t run = all.items[i];
        ets_indices *kind =
            ets_run_at(values->analysis, run)->state == ETS_STATE_WARMUP ? &warmups : &measured;
        if (values->runs[run].value_count > 0) {
            ETS_PUSH(arena, *kind, run);
        }
    }
    return measured.count > 0 ? measured : warmups;
}

static int32_t test_case_of(const ets_values *values, uint32_t run) {
    return ets_block_of_run(values->analysis, run)->bundled_input;
}

/* Runs pair in order. If both sides name their test cases, they do so within each case. */
static void pair_runs(const pairer *p, ets_indices ours, ets_indices theirs) {
    typedef struct queue {
        ets_indices runs;
        size_t taken;
    } queue;
    ETS_LIST(queue) queues = {0};
    ets_keys cases = {0};
    bool by_case = ours.count > 0 && theirs.count > 0 && test_case_of(p->values, ours.items[0]) >= 0 &&
                   test_case_of(p->baseline, theirs.items[0]) >= 0;
    for (size_t i = 0; i < theirs.count; i++) {
        int32_t key = by_case ? test_case_of(p->baseline, theirs.items[i]) : 0;
        uint32_t number = ets_keys_add(p->arena, &cases, &key, sizeof key);
        if (number == queues.count) {
            ETS_PUSH(p->arena, queues, (queue){0});
        }
        ETS_PUSH(p->arena, queues.items[number].runs, theirs.items[i]);
    }
    for (size_t i = 0; i < ours.count; i++) {
        int32_t key = by_case ? test_case_of(p->values, ours.items[i]) : 0;
        uint32_t number = ets_keys_find(&cases, &key, sizeof key);
        queue *waiting = number < queues.count ? &queues.items[number] : NULL;
        uint32_t other = waiting && waiting->taken < waiting->runs.count
                             ? waiting->runs.items[waiting->taken++]
                             : ETS_NONE;
        if (p->selected[ours.items[i]] && other != ETS_NONE) {
            p->result->partners[ours.items[i]] = other;
            p->result->runs_compared++;
        }
        p->result->runs_left_over += p->selected[ours.items[i]] && other == ETS_NONE;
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

static void pair_groups(const pairer *p, uint32_t group, uint32_t other) {
    ets_divergence *result = p->result;
    ets_slot_pairing pairing = ets_pair_slots(p->arena, p->values, group, p->baseline, other, result->pairs);
    const char *name = p->values->analysis->groups.items[group].method.name;
    const char *other_name = p->baseline->analysis->groups.items[other].method.name;
    if (name && other_name && !ets_same_text(name, other_name)) {
        result->method = name;
        result->baseline_method = other_name;
    }
    result->pairing = ETS_MAX(result->pairing, pairing);
    result->is_approximate |=
        pairing == ETS_PAIRED_BY_GRAPH &&
        (is_quantized(p->values->groups[group].flow) || is_quantized(p->baseline->groups[other].flow));
    pair_runs(p, runs_to_pair(p->arena, p->values, group), runs_to_pair(p->arena, p->baseline, other));
}

ets_divergence *ets_pair_traces(ets_arena *arena, const ets_values *values, const bool *selected,
                                const ets_values *baseline, ets_tolerance tolerance) {
    ets_divergence *result = ETS_NEW(arena, ets_divergence, 1);
    *result = (ets_divergence){values, baseline, tolerance,
                               .pairs = ETS_NEW(arena, ets_slot_pair, values->slots.count),
                               .partners = ets_new_indices(arena, values->analysis->runs.count)};
    pairer p = {arena, values, baseline, selected, result};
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
            pair_groups(&p, i, groups.items[number]);
        } else {
            pair_runs(&p, runs_to_pair(arena, values, i), (ets_indices){0});
        }
    }
    return result;
}
