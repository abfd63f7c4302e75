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
 * impossible, and leaving out anything else costs 1. alignment.h follows every alignment of the least cost,
 * so that an event is labelled only where they all agree.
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

#include "analysis/backends/alignment.h"
#include "analysis/backends/xnnpack/steps.h"

enum {
    /* An alignment may cost this much, and one more for every EVENTS_PER_COST events. */
    TOLERATED_COST = 4,
    EVENTS_PER_COST = 16,
    MAX_TOLERATED_COST = 64,
};

typedef struct aligner {
    const ets_xnn_step *steps;
    const ets_xnn_kernel *events;
    size_t step_count, event_count;
    ets_xnn_pairing *pairings;
} aligner;

static uint32_t omission_cost(const ets_xnn_kernel *kernel) {
    return !kernel || kernel->is_product ? ETS_IMPOSSIBLE_MOVE : !kernel->optional;
}

static bool kernels_match(const ets_xnn_kernel *seen, const ets_xnn_kernel *expected) {
    return (seen->types & expected->types) && seen->quantized == expected->quantized;
}

static ets_moves costs(const void *context, size_t event, size_t step) {
    const aligner *a = context;
    const ets_xnn_kernel *seen = event < a->event_count ? &a->events[event] : NULL;
    const ets_xnn_kernel *expected = step < a->step_count ? &a->steps[step].kernel : NULL;
    bool match = seen && expected && kernels_match(seen, expected);
    return (ets_moves){match ? 0 : ETS_IMPOSSIBLE_MOVE, omission_cost(seen), omission_cost(expected)};
}

static bool have_same_origin(const ets_xnn_step *a, const ets_xnn_step *b) {
    if (a->inserted || b->inserted) {
        return a->inserted && b->inserted;
    }
    return a->origin.count > 0 && b->origin.count > 0 &&
           a->origin.items[0]->handle == b->origin.items[0]->handle;
}

static void found(void *context, size_t event, size_t step_index) {
    const aligner *a = context;
    ets_xnn_pairing *pairing = &a->pairings[event];
    if (step_index == ETS_NONE) {
        pairing->disputed = true;
        return;
    }
    const ets_xnn_step *step = &a->steps[step_index];
    pairing->disputed |= pairing->first && !have_same_origin(pairing->first, step);
    pairing->first = pairing->first ? pairing->first : step;
    pairing->last = step;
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
        agree &= seen && expected ? kernels_match(seen, expected) : seen == expected;
    }
    return agree;
}

/* Whether every product has a step, and the events' earliest and latest steps both rise with the events. An
 * event that some alignment leaves out is disputed, and has no place in that order. */
__attribute__((unused)) static bool pairings_are_sound(const aligner *a) {
    const ets_xnn_pairing *previous = NULL;
    for (size_t i = 0; i < a->event_count; i++) {
        const ets_xnn_pairing *pairing = &a->pairings[i];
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
    aligner a = {steps.items, events, steps.count, event_count, pairings};
    ets_alignment_problem problem = {.event_count = event_count,
                                     .step_count = steps.count,
                                     .lag = tolerated,
                                     .tolerated_cost = (uint32_t)tolerated,
                                     .context = &a,
                                     .costs = costs,
                                     .found = found};
    for (size_t i = 0; i < event_count; i++) {
        problem.lag += events[i].optional;
    }
    bool drifts =
        problem.lag > ETS_XNN_MAX_DRIFT || steps.count + problem.lag > event_count + ETS_XNN_MAX_DRIFT;
    uint32_t cost = drifts ? ETS_IMPOSSIBLE_MOVE : ets_align(arena, &problem);
    if (cost == ETS_IMPOSSIBLE_MOVE) {
        return ETS_XNN_NO_MATCH;
    }
    assert(pairings_are_sound(&a));
    return cost == 0 ? ETS_XNN_MATCHES : ETS_XNN_MATCHES_LOOSELY;
}
