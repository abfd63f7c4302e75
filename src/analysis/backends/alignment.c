/* A state is how many events and steps have been used. A backward pass finds the least cost from every state
 * to the end, and a forward pass follows every move that keeps to that cost. States are kept only in the band
 * that an alignment within the lag can reach, so time and memory are the events times the band's width. */
#include "analysis/backends/alignment.h"

#include <assert.h>

typedef struct aligner {
    const ets_alignment_problem *problem;
    size_t width;        /* Of the band. */
    uint16_t *remaining; /* The least cost from each state to the end. */
} aligner;

static size_t first_step(const aligner *a, size_t event) {
    return event > a->problem->lag ? event - a->problem->lag : 0;
}

/* One past the band's last state for `event`. */
static size_t end_step(const aligner *a, size_t event) {
    size_t end = event + a->width;
    return end > a->problem->lag ? ETS_MIN(end - a->problem->lag, a->problem->step_count + 1) : 0;
}

static bool is_in_band(const aligner *a, size_t event, size_t step) {
    return event <= a->problem->event_count && step >= first_step(a, event) && step < end_step(a, event);
}

static size_t cell(const aligner *a, size_t event, size_t step) {
    assert(is_in_band(a, event, step));
    return event * a->width + (step + a->problem->lag - event);
}

static uint32_t remaining(const aligner *a, size_t event, size_t step) {
    return is_in_band(a, event, step) ? a->remaining[cell(a, event, step)] : ETS_IMPOSSIBLE_MOVE;
}

/* The least cost to the end, by each of the three moves from a state. */
static ets_moves moves_from(const aligner *a, size_t event, size_t step) {
    ets_moves costs = a->problem->costs(a->problem->context, event, step);
    return (ets_moves){.pair = costs.pair + remaining(a, event + 1, step + 1),
                       .skip_event = costs.skip_event + remaining(a, event + 1, step),
                       .skip_step = costs.skip_step + remaining(a, event, step + 1)};
}

static void find_remaining_costs(const aligner *a) {
    for (size_t event = a->problem->event_count + 1; event-- > 0;) {
        for (size_t step = end_step(a, event); step-- > first_step(a, event);) {
            ets_moves next = moves_from(a, event, step);
            uint32_t least = ETS_MIN(ETS_MIN(next.pair, next.skip_event), next.skip_step);
            bool at_end = event == a->problem->event_count && step == a->problem->step_count;
            a->remaining[cell(a, event, step)] =
                at_end ? 0 : (uint16_t)ETS_MIN(least, (uint32_t)ETS_IMPOSSIBLE_MOVE);
        }
    }
}

static void follow_cheapest(ets_arena *arena, const aligner *a) {
    const ets_alignment_problem *problem = a->problem;
    bool *reached = ETS_NEW(arena, bool, (problem->event_count + 1) * a->width);
    reached[cell(a, 0, 0)] = true;
    for (size_t event = 0; event < problem->event_count; event++) {
        for (size_t step = first_step(a, event); step < end_step(a, event); step++) {
            if (!reached[cell(a, event, step)]) {
                continue;
            }
            ets_moves next = moves_from(a, event, step);
            uint32_t least = remaining(a, event, step);
            /* A state on a cheapest alignment has a move that stays on one. */
            assert(least <= problem->tolerated_cost);
            assert(next.pair == least || next.skip_event == least || next.skip_step == least);
            if (next.pair == least) {
                reached[cell(a, event + 1, step + 1)] = true;
                problem->found(problem->context, event, step);
            }
            if (next.skip_event == least) {
                reached[cell(a, event + 1, step)] = true;
                problem->found(problem->context, event, ETS_NONE);
            }
            if (next.skip_step == least) {
                reached[cell(a, event, step + 1)] = true;
            }
        }
    }
}

uint32_t ets_align(ets_arena *arena, const ets_alignment_problem *problem) {
    if (problem->step_count + problem->lag < problem->event_count) {
        return ETS_IMPOSSIBLE_MOVE;
    }
    /* An alignment that leaves out `lag` events leaves out this many steps. */
    size_t lead = problem->step_count + problem->lag - problem->event_count;
    aligner a = {problem, .width = problem->lag + lead + 1};
    if (a.width > ETS_MAX_ALIGNMENT_STATES / (problem->event_count + 1)) {
        return ETS_IMPOSSIBLE_MOVE;
    }
    a.remaining = ETS_NEW(arena, uint16_t, (problem->event_count + 1) * a.width);
    find_remaining_costs(&a);
    uint32_t cost = remaining(&a, 0, 0);
    if (cost > problem->tolerated_cost) {
        return ETS_IMPOSSIBLE_MOVE;
    }
    follow_cheapest(arena, &a);
    return cost;
}
