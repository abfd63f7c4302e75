/* Following a track's clock, which may wrap or be reset, through one run and from each run to the next. */
#ifndef ETS_ANALYSIS_TIMELINE_RUN_CLOCK_H
#define ETS_ANALYSIS_TIMELINE_RUN_CLOCK_H

#include "analysis/core/run_reader.h"

/* One run's view of the trace. The functions below take an event's index within the run. */
typedef struct ets_run_view {
    const ets_analysis *analysis;
    const ets_event *events;
    const ets_span_time *spans;
    uint32_t count, track, width;
    double tick_length;
    ets_unit unit;
} ets_run_view;

/* It lasts until the reader's next run. */
ets_run_view ets_read_run_view(ets_run_reader *reader, uint32_t index);

static inline const ets_site *ets_site_in(const ets_run_view *run, uint32_t index) {
    uint32_t site = run->spans[index].site;
    return site == ETS_NONE ? NULL : &run->analysis->sites.items[site];
}

static inline bool ets_is_on_host(const ets_site *site) {
    return site && ets_site_is_on_host_clock(site);
}

/* The index of the parent within the run, or the run's count for a root. */
static inline uint32_t ets_parent_in(const ets_run_view *run, uint32_t index) {
    uint32_t parent = run->spans[index].parent;
    return parent == ETS_NONE ? run->count : parent;
}

double ets_length_in_ticks(const ets_run_view *run, uint32_t index);

/* The ticks between two readings of a clock that wraps at `width` bits. It counts forwards if that gives at
 * most `reach`, and otherwise takes the shorter way round, which is negative if it is backwards. */
double ets_ticks_to(uint64_t from, uint64_t to, uint32_t width, double reach);

/* Follows the clock from one outermost span to the next, so a run may be longer than the clock's period. */
typedef struct ets_root_walk {
    bool begun;
    uint64_t reading; /* Of the clock, where the walk has got to. */
    double at;        /* The same instant, in ticks from the walk's start. */
} ets_root_walk;

/* Returns the span's start, in ticks from that of the walk's first. */
double ets_walk_to_root(ets_root_walk *walk, const ets_run_view *run, uint32_t index);

/* For each event, its start in the run's unit from that of the run's first span; or NaN if it is not a span
 * on the host's clock. */
const double *ets_starts_in_run(ets_arena *arena, const ets_run_view *run);

/* Where a run lies on its track, in ticks. */
typedef struct ets_run_anchor {
    uint64_t reading; /* Of the clock, at `at`. */
    double at;
    double first, last; /* Of its spans, from `at`. */
} ets_run_anchor;

/* One for each run. `recordings` is by track, and the earliest event of each recording is at 0. */
ets_run_anchor *ets_anchor_runs(ets_arena *arena, const ets_analysis *analysis, const uint32_t *recordings);

/* A log line's time, in ticks from the anchor. */
double ets_log_ticks(const ets_run_view *run, const ets_run_anchor *anchor, uint32_t index);

#endif
