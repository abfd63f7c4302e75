/* Aligns the events of one XNNPACK call with the steps of its payload.
 *
 * The problem. An event has only a kernel's name, while a step knows its place in the model. XNNPACK keeps
 * the steps' order, but as it loads them it drops some (a fused activation, a merged reshape) and adds
 * kernels of its own (packing, conversions). So the nth event need not be the nth step.
 *
 * The assumptions. Order is kept, and every convolution or matrix product runs as exactly one kernel.
 *
 * The method is that of an edit distance. An alignment pairs events with steps of the same type, in order,
 * and leaves out the rest. Leaving out an optional event or step is free, leaving out a product is
 * impossible, and leaving out anything else costs 1. A backward pass finds the least cost from every state
 * to the end. A forward pass then follows every alignment of that cost, so that an event is labelled only
 * where they all agree. Time and memory are the number of events times the width of a band of states.
 *
 * An example, where "?" marks an optional step:
 *
 *     steps    Convolution(stem)  Clamp?(relu)  Reshape?(a)  Reshape?(b)  FullyConnected(head)
 *     events   Convolution #1                   Reshape #1                FullyConnected #1
 *
 * Two alignments cost nothing. Both leave out the clamp, and both pair the products with stem and head, so
 * those events get their modules. One pairs the reshape with a and the other with b, so that event is
 * disputed and keeps its partition's label. */
#include <assert.h>

#include "analysis/backends/xnnpack/steps.h"

enum {
    IMPOSSIBLE = UINT16_MAX,
    TOLERATED_COST = 4, /* And one more for this many events: */
    EVENTS_PER_COST = 16,
    MAX_TOLERATED_COST = 64,
};

/* A state is how many events and steps have been used. Costs are kept only for a band of states around the
 * diagonal, which is wide enough for every alignment whose cost is tolerated. */
typedef struct aligner {
    const ets_xnn_step *steps;
    const ets_xnn_kernel *events;
    size_t step_count, event_count;
    size_t lag;          /* How far the steps used may fall behind the events used. */
    size_t width;        /* Of the band. */
    uint16_t *remaining; /* The least cost from each state to the end. */
} aligner;

static size_t first_step(const aligner *a, size_t event) {
    return event > a->lag ? event - a->lag : 0;
}

/* One past the band's last state for `event`. */
static size_t end_step(const aligner *a, size_t event) {
    return ETS_MIN(event + a->width - a->lag, a->step_count + 1);
}

static size_t cell(const aligner *a, size_t event, size_t step) {
    assert(event <= a->event_count && step >= first_step(a, event) && step < end_step(a, event));
    return event * a->width + (step + a->lag - event);
}

static uint32_t remaining(const aligner *a, size_t event, size_t step) {
    bool inside = event <= a->event_count && step >= first_step(a, event) && step < end_step(a, event);
    return inside ? a->remaining[cell(a, event, step)] : IMPOSSIBLE;
}

static uint32_t omission_cost(const ets_xnn_kernel *kernel) {
    return kernel->is_product ? IMPOSSIBLE : !kernel->optional;
}

/* The least cost to the end, by each of the three moves from a state. */
typedef struct moves {
    uint32_t pair, skip_event, skip_step;
} moves;

static moves moves_from(const aligner *a, size_t event, size_t step) {
    const ets_xnn_kernel *seen = event < a->event_count ? &a->events[event] : NULL;
    const ets_xnn_kernel *expected = step < a->step_count ? &a->steps[step].kernel : NULL;
    bool match =
        seen && expected && (seen->types & expected->types) && seen->quantized == expected->quantized;
    return (moves){
        .pair = match ? remaining(a, event + 1, step + 1) : IMPOSSIBLE,
        .skip_event = seen ? omission_cost(seen) + remaining(a, event + 1, step) : IMPOSSIBLE,
        .skip_step = expected ? omission_cost(expected) + remaining(a, event, step + 1) : IMPOSSIBLE,
    };
}

static void find_remaining_costs(const aligner *a) {
    for (size_t event = a->event_count + 1; event-- > 0;) {
        for (size_t step = end_step(a, event); step-- > first_step(a, event);) {
            moves next = moves_from(a, event, step);
            uint32_t least = ETS_MIN(ETS_MIN(next.pair, next.skip_event), next.skip_step);
            bool at_end = event == a->event_count && step == a->step_count;
            a->remaining[cell(a, event, step)] = at_end ? 0 : (uint16_t)ETS_MIN(least, (uint32_t)IMPOSSIBLE);
        }
    }
}

static bool have_same_origin(const ets_xnn_step *a, const ets_xnn_step *b) {
    if (a->inserted || b->inserted) {
        return a->inserted && b->inserted;
    }
    return a->origin.count > 0 && b->origin.count > 0 &&
           a->origin.items[0]->handle == b->origin.items[0]->handle;
}

static void add_candidate(ets_xnn_pairing *pairing, const ets_xnn_step *step) {
    pairing->disputed |= pairing->first && !have_same_origin(pairing->first, step);
    pairing->first = pairing->first ? pairing->first : step;
    pairing->last = step;
}

/* Follows every move from the start that keeps the cost least. */
static void follow_cheapest(ets_arena *arena, const aligner *a, ets_xnn_pairing *pairings) {
    bool *reached = ETS_NEW(arena, bool, (a->event_count + 1) * a->width);
    reached[cell(a, 0, 0)] = true;
    for (size_t event = 0; event < a->event_count; event++) {
        for (size_t step = first_step(a, event); step < end_step(a, event); step++) {
            if (!reached[cell(a, event, step)]) {
                continue;
            }
            moves next = moves_from(a, event, step);
            uint32_t least = remaining(a, event, step);
            assert(least < IMPOSSIBLE); /* A state on a cheapest alignment can reach the end. */
            if (next.pair == least) {
                reached[cell(a, event + 1, step + 1)] = true;
                add_candidate(&pairings[event], &a->steps[step]);
            }
            if (next.skip_event == least) {
                reached[cell(a, event + 1, step)] = true;
                pairings[event].disputed = true;
            }
            if (next.skip_step == least) {
                reached[cell(a, event, step + 1)] = true;
            }
        }
    }
}

/* Whether the products alone are the same, one for one. A node of an unknown type could be any kernel. */
static bool products_agree(ets_xnn_steps steps, const ets_xnn_kernel *events, size_t event_count) {
    size_t next = 0;
    bool agree = true;
    for (size_t i = 0; i <= steps.count; i++) {
        const ets_xnn_kernel *expected = i < steps.count ? &steps.items[i].kernel : NULL;
        if (expected && steps.items[i].node->type == ETS_XNN_UNKNOWN) {
            return true;
        }
        if (expected && !expected->is_product) {
            continue;
        }
        while (next < event_count && !events[next].is_product) {
            next++;
        }
        const ets_xnn_kernel *seen = next < event_count ? &events[next++] : NULL;
        agree &= seen && expected ? (seen->types & expected->types) && seen->quantized == expected->quantized
                                  : seen == expected;
    }
    return agree;
}

/* Whether every product has a step, and the events' earliest and latest steps both rise with the events. An
 * event that some alignment leaves out is disputed, and has no place in that order. */
__attribute__((unused)) static bool pairings_are_sound(const aligner *a, const ets_xnn_pairing *pairings) {
    const ets_xnn_pairing *previous = NULL;
    for (size_t i = 0; i < a->event_count; i++) {
        const ets_xnn_pairing *pairing = &pairings[i];
        if (!pairing->first && (a->events[i].is_product || !pairing->disputed)) {
            return false;
        }
        if (pairing->disputed) {
            continue;
        }
        if (pairing->first > pairing->last ||
            (previous && (previous->first >= pairing->first || previous->last >= pairing->last))) {
            return false;
        }
        previous = pairing;
    }
    return true;
}

ets_xnn_match ets_xnn_align(ets_arena *arena, ets_xnn_steps steps, const ets_xnn_kernel *events,
                            size_t event_count, ets_xnn_pairing *pairings) {
    if (!products_agree(steps, events, event_count)) {
        return ETS_XNN_FOREIGN;
    }
    size_t tolerated = ETS_MIN(TOLERATED_COST + event_count / EVENTS_PER_COST, (size_t)MAX_TOLERATED_COST);
    aligner a = {steps.items, events, steps.count, event_count, .lag = tolerated};
    for (size_t i = 0; i < event_count; i++) {
        a.lag += events[i].optional;
    }
    /* An alignment that leaves out `lag` events leaves out this many steps. */
    size_t lead = steps.count + a.lag - event_count;
    if (steps.count + a.lag < event_count || lead > ETS_XNN_MAX_DRIFT || a.lag > ETS_XNN_MAX_DRIFT) {
        return ETS_XNN_NO_MATCH;
    }
    a.width = a.lag + lead + 1;
    a.remaining = ETS_NEW(arena, uint16_t, (event_count + 1) * a.width);
    find_remaining_costs(&a);
    uint32_t cost = remaining(&a, 0, 0);
    if (cost > tolerated) {
        return ETS_XNN_NO_MATCH;
    }
    follow_cheapest(arena, &a, pairings);
    assert(pairings_are_sound(&a, pairings));
    return cost == 0 ? ETS_XNN_MATCHES : ETS_XNN_MATCHES_LOOSELY;
}
