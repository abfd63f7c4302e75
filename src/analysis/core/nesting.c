/* The tree of each run. Spans are stored as they end, so each one adopts its children from among those
 * that are still waiting for a parent. */
#include <math.h>

#include "analysis/core/stages.h"

/* What nesting needs of a site, packed so that all of them stay in the cache. */
typedef struct rule {
    uint32_t executed;
    uint8_t role, timing;
} rule;

typedef struct nesting {
    ets_arena *scratch;
    ets_analysis *analysis;
    const ets_event *events;
    ets_span_time *spans;
    rule *rules;
    uint32_t width; /* Of the current run's clock. */
    double tick_length;
    ets_indices waiting;         /* Spans on the host's clock. */
    ets_indices waiting_foreign; /* Those that have no place on it. */
    size_t backwards;            /* Spans that end before they start. */
} nesting;

uint64_t ets_ticks_between(uint64_t from, uint64_t to, uint32_t width) {
    if (!width) {
        width = (from | to) >> 32 ? 64 : 32;
    }
    return width >= 64 ? to - from : (to - from) & ((UINT64_C(1) << width) - 1);
}

static double length_of(nesting *work, const ets_event *span, uint32_t width) {
    uint64_t ticks = ets_ticks_between(span->start, span->end, width);
    work->backwards += ticks > INT64_MAX;
    return ticks > INT64_MAX ? 0 : (double)(int64_t)ticks;
}

static bool lies_within(const ets_event *inner, const ets_event *outer, uint32_t width) {
    uint64_t length = ets_ticks_between(outer->start, outer->end, width);
    return ets_ticks_between(outer->start, inner->start, width) <= length &&
           ets_ticks_between(inner->end, outer->end, width) <= length;
}

static bool holds(const nesting *work, uint32_t parent, uint32_t child) {
    rule outer = work->rules[work->spans[parent].site];
    rule inner = work->rules[work->spans[child].site];
    bool inner_is_work = inner.role == ETS_ROLE_KERNEL || inner.role == ETS_ROLE_DELEGATED;
    switch (outer.role) {
    case ETS_ROLE_METHOD:
        return work->spans[child].site != work->spans[parent].site;
    case ETS_ROLE_STEP:
        return inner.role != ETS_ROLE_STEP && inner.role != ETS_ROLE_METHOD &&
               work->events[child].instruction == work->events[parent].instruction;
    case ETS_ROLE_KERNEL:
    case ETS_ROLE_DELEGATED:
        return outer.timing == ETS_TIMING_NESTED && (inner_is_work || work->events[parent].chain == -1) &&
               lies_within(&work->events[child], &work->events[parent], work->width);
    default:
        return inner_is_work && inner.executed == outer.executed;
    }
}

/* The host span that waits for a device's work, among those of the call that ends at `call`. */
static uint32_t find_waiter(const nesting *work, uint32_t call, const char *name) {
    enum {
        FURTHEST = 4096
    };
    const ets_trace *trace = work->analysis->trace;
    ets_name_id wanted = ets_keys_find_text(&trace->names, name);
    for (uint32_t back = 1; wanted != ETS_NONE && back <= ETS_MIN(call, FURTHEST); back++) {
        uint32_t i = call - back;
        const ets_event *span = &work->events[i];
        if (span->type != ETS_EVENT_SPAN) {
            continue;
        }
        if (work->spans[i].parent == ETS_NONE && work->rules[work->spans[i].site].timing <= ETS_TIMING_LEAF) {
            break;
        }
        if ((span->name == wanted || span->delegate_name == wanted) &&
            work->rules[work->spans[i].site].timing <= ETS_TIMING_LEAF) {
            return i;
        }
    }
    return call;
}

static void adopt_foreign(nesting *work, uint32_t call) {
    const char *searched = NULL;
    uint32_t waiter = call;
    for (size_t i = 0; i < work->waiting_foreign.count; i++) {
        ets_span_time *child = &work->spans[work->waiting_foreign.items[i]];
        const char *within = work->analysis->sites.items[child->site].reading.within;
        if (within && within != searched) {
            waiter = find_waiter(work, call, searched = within);
        }
        child->parent = within ? waiter : call;
    }
    work->waiting_foreign.count = 0;
}

/* A delegate may end its spans out of order. What two of them share is counted for the earlier one. */
static double overlap_with_sibling(const nesting *work, uint32_t index) {
    if (!work->waiting.count) {
        return 0;
    }
    const ets_event *span = &work->events[index];
    const ets_event *sibling = &work->events[ETS_LAST(work->waiting)];
    uint64_t shared = ets_ticks_between(span->start, sibling->end, work->width);
    bool overlaps = shared <= ets_ticks_between(span->start, span->end, work->width) &&
                    shared <= ets_ticks_between(sibling->start, sibling->end, work->width);
    return overlaps ? (double)shared * work->tick_length : 0;
}

/* Leaves in `self` the part of the duration that is the span's to share out among its children. */
static void nest_host_span(nesting *work, uint32_t index, rule own) {
    const ets_event *event = &work->events[index];
    ets_span_time *span = &work->spans[index];
    double certain = 0; /* The time of children that the tracer itself timed. */
    while (work->waiting.count && holds(work, index, ETS_LAST(work->waiting))) {
        ets_span_time *child = &work->spans[work->waiting.items[--work->waiting.count]];
        child->parent = index;
        certain += work->rules[child->site].role == ETS_ROLE_DELEGATED ? 0 : child->self;
    }
    span->duration = length_of(work, event, work->width) * work->tick_length;
    if (certain > span->duration + work->tick_length && !work->width &&
        !((event->start | event->end) >> 32)) {
        /* It lasted so long that a 32-bit clock came all the way round. */
        double period = 0x1p32 * work->tick_length;
        span->duration +=
            certain - span->duration > period / 2 ? ceil((certain - span->duration) / period) * period : 0;
    }
    bool may_overlap =
        own.timing == ETS_TIMING_NESTED && (own.role == ETS_ROLE_DELEGATED || own.role == ETS_ROLE_KERNEL);
    span->self = span->duration - (may_overlap ? overlap_with_sibling(work, index) : 0);
    if (own.role == ETS_ROLE_DELEGATE_CALL || own.role == ETS_ROLE_METHOD) {
        adopt_foreign(work, index);
    }
    ETS_PUSH(work->scratch, work->waiting, index);
}

static void nest_run(nesting *work, const ets_run *run) {
    const ets_trace *trace = work->analysis->trace;
    uint32_t track = run->track;
    work->width = trace->tracks.items[track].clock_width;
    work->tick_length = work->analysis->tick_lengths[track];
    work->waiting.count = work->waiting_foreign.count = 0;
    for (uint32_t i = (uint32_t)run->first_event; i < run->first_event + run->event_count; i++) {
        ets_span_time *span = &work->spans[i];
        if (span->site == ETS_NONE) {
            continue;
        }
        rule own = work->rules[span->site];
        span->parent = ETS_NONE;
        if (own.role == ETS_ROLE_STEP && work->events[i].flags & ETS_EVENT_OPEN &&
            run->state == ETS_STATE_COMPLETE) {
            continue; /* The step that finds the method at its end does no work, and is never closed. */
        }
        if (own.timing <= ETS_TIMING_LEAF) {
            nest_host_span(work, i, own);
        } else if (own.timing != ETS_TIMING_IGNORED) {
            const ets_reading *reading = &work->analysis->sites.items[span->site].reading;
            span->self = span->duration =
                length_of(work, &work->events[i], reading->width) * (reading->scale > 0 ? reading->scale : 1);
            ETS_PUSH(work->scratch, work->waiting_foreign, i);
        }
    }
}

void ets_nest_spans(ets_stage *stage) {
    ets_analysis *analysis = stage->analysis;
    nesting work = {.scratch = ets_arena_open_child(stage->arena),
                    .analysis = analysis,
                    .events = analysis->trace->events.items,
                    .spans = analysis->spans};
    work.rules = ETS_NEW(work.scratch, rule, analysis->sites.count);
    for (size_t i = 0; i < analysis->sites.count; i++) {
        const ets_site *site = &analysis->sites.items[i];
        work.rules[i] = (rule){site->executed, (uint8_t)site->role, (uint8_t)site->reading.timing};
    }
    for (size_t i = 0; i < analysis->runs.count; i++) {
        nest_run(&work, &analysis->runs.items[i]);
    }
    if (work.backwards) {
        ets_add_text(stage->arena, &analysis->warnings,
                     "%zu span%s ended before starting, and count%s as taking no time", work.backwards,
                     ets_plural(work.backwards), work.backwards == 1 ? "s" : "");
    }
    ets_arena_close(work.scratch);
}
