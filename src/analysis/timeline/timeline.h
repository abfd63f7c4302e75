/* Gives each span and log line a place in time and a lane, so that the spans of a lane nest exactly. Runs
 * are placed one at a time, so the memory needed is that of the longest run. */
#ifndef ETS_ANALYSIS_TIMELINE_TIMELINE_H
#define ETS_ANALYSIS_TIMELINE_TIMELINE_H

#include "analysis/core/nesting.h"

enum {
    /* For one clock of one track. A span that overlaps others in all of them becomes a mark. */
    ETS_TIMELINE_MAX_LANES = 16
};

/* A writer has one lane, and each delegate with a clock of its own has another. A span that overlaps its
 * neighbour, or sticks out of its parent, goes to a further lane of the same clock. */
typedef struct ets_lane {
    uint32_t track;
    uint32_t ordinal; /* From 0, among the lanes of one clock. */
    ets_unit unit;
    bool own_clock;      /* Its origin is not known, so its spans are drawn from the start of their call. */
    const char *backend; /* With `own_clock`; NULL if unknown. */
    double busy_until;
} ets_lane;

typedef enum ets_placement_kind {
    ETS_PLACED_SPAN,
    ETS_PLACED_MARK, /* A span with no extent in time, such as a counter. It stands at its call's start. */
    ETS_PLACED_LOG,
} ets_placement_kind;

typedef struct ets_placement {
    ets_placement_kind kind;
    uint32_t event; /* Within its run. */
    uint32_t lane;
    uint32_t depth;         /* Within the lane, from 0. */
    double start, duration; /* Whole numbers of the lane's unit, from the recording's first event. */
} ets_placement;

typedef struct ets_placed_run {
    const ets_event *events;
    const ets_span_time *spans;
    uint32_t lane;     /* Its writer's first. */
    double start, end; /* As for a placement. They cover its spans on the host's clock. */
    /* Each span comes before its children and after its earlier siblings. Log lines come last. */
    ETS_LIST(ets_placement) items;
} ets_placed_run;

typedef struct ets_timeline {
    const ets_analysis *analysis;
    ETS_LIST(ets_lane) lanes; /* It grows as runs are placed. */
    uint32_t *recordings;     /* By track, from 0. Tracks of one recording share an origin. */
    struct ets_timeline_state *state;
} ets_timeline;

ets_timeline *ets_make_timeline(ets_arena *arena, const ets_analysis *analysis);

/* Place runs in their stored order; any may be passed over. The result lasts until the next call. */
const ets_placed_run *ets_place_run(ets_timeline *timeline, uint32_t run);

/* Of the runs that have been placed. */
void ets_add_timeline_warnings(const ets_timeline *timeline, ets_texts *warnings);

#endif
