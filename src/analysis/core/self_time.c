/* Which spans count towards their run, and what each leaves of its parent. */
#include "analysis/core/stages.h"

typedef struct settling {
    ets_stage *stage;
    ets_analysis *analysis;
    bool *counted; /* By site. A copy of theirs, packed so that it stays in the cache. */
    double *spare; /* By site: its spans' time less their counted children's, over all runs. */
} settling;

static bool find_overdrawn(const settling *work) {
    const ets_analysis *analysis = work->analysis;
    const ets_span_time *spans = analysis->spans;
    for (size_t i = 0; i < analysis->sites.count; i++) {
        work->spare[i] = 0;
    }
    for (size_t i = 0; i < analysis->trace->events.count; i++) {
        if (spans[i].site != ETS_NONE && work->counted[spans[i].site]) {
            work->spare[spans[i].site] += spans[i].self;
            if (spans[i].parent != ETS_NONE) {
                work->spare[spans[spans[i].parent].site] -= spans[i].self;
            }
        }
    }
    bool any = false;
    for (size_t i = 0; i < analysis->sites.count; i++) {
        any = any || work->spare[i] < -1;
    }
    return any;
}

static void set_aside(const settling *work, const ets_site *culprit, bool host_spans_too) {
    const ets_executed *call =
        &work->analysis->groups.items[culprit->group].instructions.items[culprit->executed];
    for (size_t i = 0; i < call->inner.count; i++) {
        ets_site *site = &work->analysis->sites.items[call->inner.items[i]];
        if (host_spans_too || !ets_site_is_on_host_clock(site)) {
            /* Spans that outlast their call were not timed by the host's clock after all. */
            site->unit = ets_site_is_on_host_clock(site) && work->stage->inputs->tick_rate == 0 &&
                                 work->analysis->groups.items[site->group].unit_assumed
                             ? ETS_UNIT_TICKS
                             : site->unit;
            work->counted[call->inner.items[i]] = false;
        }
    }
}

/* A delegate's events can add up to more than its call, if they ran side by side or their clock is not
 * what it seems. They are then shown apart, so that nothing is counted twice. */
static bool set_aside_excess(const settling *work, bool host_spans_too) {
    const ets_span_time *spans = work->analysis->spans;
    bool any = false;
    for (size_t i = 0; i < work->analysis->trace->events.count; i++) {
        if (spans[i].site == ETS_NONE || spans[i].parent == ETS_NONE || !work->counted[spans[i].site] ||
            work->spare[spans[spans[i].parent].site] >= -1) {
            continue;
        }
        const ets_site *site = &work->analysis->sites.items[spans[i].site];
        if (site->role == ETS_ROLE_DELEGATED && (host_spans_too || !ets_site_is_on_host_clock(site))) {
            set_aside(work, site, host_spans_too);
            any = true;
        }
    }
    return any;
}

/* A child's share of its parent is its `self` before its own children are taken from that. */
static void settle_run(const settling *work, ets_run *run, double *shares) {
    ets_span_time *spans = work->analysis->spans + run->first_event;
    for (size_t i = 0; i < run->event_count; i++) {
        shares[i] = spans[i].site != ETS_NONE && work->counted[spans[i].site] ? spans[i].self : 0;
    }
    for (size_t i = 0; i < run->event_count; i++) {
        if (spans[i].parent == ETS_NONE) {
            run->total += shares[i];
        } else {
            work->analysis->spans[spans[i].parent].self -= shares[i];
        }
    }
}

/* With the call's events set aside or absent, its own row is all of it and not just its overhead. */
static void name_delegate_call(const settling *work, ets_site *call) {
    const ets_executed *executed =
        &work->analysis->groups.items[call->group].instructions.items[call->executed];
    call->wraps = false;
    for (size_t i = 0; i < executed->inner.count; i++) {
        call->wraps = call->wraps || work->counted[executed->inner.items[i]];
    }
    call->name = call->op =
        ets_format(work->stage->arena, "%s %s", call->label.backend ? call->label.backend : "delegate",
                   call->wraps ? "overhead" : "call");
}

void ets_settle_self_times(ets_stage *stage) {
    ets_analysis *analysis = stage->analysis;
    ets_arena *scratch = ets_arena_open_child(stage->arena);
    settling work = {stage, analysis, ETS_NEW(scratch, bool, analysis->sites.count),
                     ETS_NEW(scratch, double, analysis->sites.count)};
    for (size_t i = 0; i < analysis->sites.count; i++) {
        ets_site *site = &analysis->sites.items[i];
        ets_unit host_unit = analysis->groups.items[site->group].unit;
        site->unit = ets_site_is_on_host_clock(site) ? host_unit : site->reading.unit;
        /* Two clocks' cycles or ticks are not one unit. */
        work.counted[i] =
            !site->reading.aside && site->reading.timing != ETS_TIMING_IGNORED &&
            (ets_site_is_on_host_clock(site) || (site->unit == ETS_UNIT_NS && host_unit == ETS_UNIT_NS));
    }
    bool any_aside = false;
    for (int round = 0; round < 2 && find_overdrawn(&work); round++) {
        any_aside |= set_aside_excess(&work, round == 1);
    }
    if (any_aside) {
        ETS_PUSH(stage->arena, analysis->warnings,
                 "a delegate's events add up to more than its call took, so they are listed without a share");
    }
    ETS_LIST(double) shares = {0};
    for (size_t i = 0; i < analysis->runs.count; i++) {
        ETS_RESERVE(scratch, shares, analysis->runs.items[i].event_count);
        settle_run(&work, &analysis->runs.items[i], shares.items);
    }
    for (size_t i = 0; i < analysis->sites.count; i++) {
        ets_site *site = &analysis->sites.items[i];
        site->counted = work.counted[i];
        if (site->role == ETS_ROLE_DELEGATE_CALL && site->executed != ETS_NONE) {
            name_delegate_call(&work, site);
        }
    }
    ets_arena_close(scratch);
}
