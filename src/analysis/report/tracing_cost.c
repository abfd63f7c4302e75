/* What tracing added to a run, and how much of a delegate's overhead is that or its rounding. */
#include <math.h>

#include "analysis/core/run_reader.h"
#include "analysis/report/finder.h"

static const double notable_share = 0.1;

typedef struct tracing_cost {
    double spans, span_time;   /* The runtime's own, at the cost that the recorder measured. */
    double events, event_time; /* Delegates', at that cost and their backend's. */
    double rounding;           /* What delegates' events lose to their clock's step. */
    double overhead;           /* Of the delegate calls that have events. */
    const ets_site *event_site;
} tracing_cost;

static tracing_cost sum_costs(const ets_finder *finder) {
    const ets_analysis *analysis = finder->report->analysis;
    const ets_time_table *times = finder->times;
    double span_cost = ets_table_track(analysis, times)->span_cost * ets_table_tick_length(analysis, times);
    bool is_in_ns = finder->table->group->unit == ETS_UNIT_NS;
    tracing_cost cost = {0};
    for (size_t i = 0; i < times->rows.count; i++) {
        const ets_site_time *part = &times->rows.items[i];
        const ets_site *site = part->site;
        if (site->role != ETS_ROLE_DELEGATED) {
            cost.spans += part->calls;
            cost.span_time += part->calls * span_cost;
            cost.overhead += site->role == ETS_ROLE_DELEGATE_CALL && site->wraps ? part->typical : 0;
            continue;
        }
        cost.events += part->calls;
        cost.event_time += part->calls * (span_cost + (is_in_ns ? site->reading.logging_cost : 0));
        cost.rounding += is_in_ns && site->counted ? part->calls * site->reading.resolution / 2 : 0;
        cost.event_site = site->reading.resolution > 0 ? site : cost.event_site;
    }
    /* The overhead holds both, so neither can be more than is left of it. */
    cost.event_time = cost.overhead > 0 ? fmin(cost.event_time, cost.overhead) : cost.event_time;
    cost.rounding = fmax(fmin(cost.rounding, cost.overhead - cost.event_time), 0);
    return cost;
}

static bool logs_tensors(const ets_finder *finder) {
    const ets_analysis *analysis = finder->report->analysis;
    uint32_t index = finder->times->runs.items[0];
    if (!ets_block_has(ets_block_of_run(analysis, index), ETS_EVENT_VALUE)) {
        return false;
    }
    ets_arena *scratch = ets_arena_open_child(finder->arena);
    ets_run_reader reader = ets_open_run_reader(scratch, analysis, "looking for tensors");
    ets_run_events run = ets_read_run(&reader, index, NULL);
    bool found = false;
    for (size_t i = 0; i < run.count; i++) {
        found |= run.events[i].type == ETS_EVENT_VALUE && run.events[i].chain != -1;
    }
    ets_arena_close(scratch);
    return found;
}

void ets_find_tracing_cost(ets_finder *finder) {
    if (logs_tensors(finder)) {
        ETS_FIND(finder, "Tensors were logged, and these times include that.");
        return;
    }
    tracing_cost cost = sum_costs(finder);
    double typical = finder->times->typical, added = cost.span_time + cost.event_time;
    if (added >= notable_share * typical) {
        const char *events =
            cost.events > 0 ? ets_format(finder->arena, " and %.0f delegate events", cost.events) : "";
        ETS_FIND(finder,
                 "The operators are so short that tracing them takes about %s of each run, for %.0f spans%s.",
                 ets_time_text(finder, added), cost.spans, events);
    }
    const ets_site *site = cost.event_site;
    if (site && site->label.backend && cost.overhead >= notable_share * typical &&
        cost.event_time + cost.rounding >= cost.overhead / 4) {
        ETS_FIND(
            finder,
            "Of the %s of %s overhead, about %s is tracing its %.0f events (assuming %s each to name them), "
            "and about %s is their own time, which it rounds down to %s.",
            ets_time_text(finder, cost.overhead), site->label.backend, ets_time_text(finder, cost.event_time),
            cost.events, ets_time_text(finder, site->reading.logging_cost),
            ets_time_text(finder, cost.rounding), ets_time_text(finder, site->reading.resolution));
    }
}
