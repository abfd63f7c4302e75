#include "analysis/timeline.h"

#include <math.h>

/* Whole numbers are exact up to here, and the sum of two still fits in 64 bits. In ns it is 104 days. */
#define LATEST 9007199254740992.0

/* Where a run lies on its track, in ticks. */
typedef struct run_anchor {
    uint64_t reading; /* Of the clock, at `at`. */
    double at;
    double first, last; /* Of its spans, from `at`. */
} run_anchor;

/* A span of the run that is being placed. */
typedef struct node {
    uint32_t first_child, next_sibling; /* Indices within the run, or ETS_NONE. */
    double ticks;                       /* Its start on the host's clock, from the run's anchor. */
    double free_from;                   /* Where the next child may start and stay in its lane. */
    ets_placement place;
} node;

typedef struct waiting {
    double start;
    uint32_t node;
} waiting;

struct ets_timeline_state {
    ets_arena *arena;
    run_anchor *anchors;
    ets_keys lane_keys, backends;
    ETS_LIST(node) nodes; /* One for each event, and a last one that stands for the run. */
    ETS_LIST(waiting) stack;
    ets_placed_run placed;
};

/* One run's view of the trace. */
typedef struct run_view {
    const ets_analysis *analysis;
    const ets_event *events;
    const ets_span_time *spans;
    uint32_t first, count, track, width;
    double tick_length;
    ets_unit unit;
} run_view;

static run_view view_run(const ets_analysis *analysis, uint32_t index) {
    const ets_run *run = &analysis->runs.items[index];
    uint32_t track = run->track;
    return (run_view){
        .analysis = analysis,
        .events = run->event_count ? &analysis->trace->events.items[run->first_event] : NULL,
        .spans = &analysis->spans[run->first_event],
        .first = (uint32_t)run->first_event,
        .count = (uint32_t)run->event_count,
        .track = track,
        .width = analysis->trace->tracks.items[track].clock_width,
        .tick_length = analysis->tick_lengths[track],
        .unit = analysis->groups.items[run->group].unit,
    };
}

static const ets_site *site_of(const run_view *run, uint32_t index) {
    uint32_t site = run->spans[index].site;
    return site == ETS_NONE ? NULL : &run->analysis->sites.items[site];
}

static bool is_on_host(const ets_site *site) {
    return site && ets_site_is_on_host_clock(site);
}

/* The index of the parent within the run, or the run's count for a root. */
static uint32_t parent_of(const run_view *run, uint32_t index) {
    uint32_t parent = run->spans[index].parent;
    return parent == ETS_NONE ? run->count : ETS_MIN(parent - run->first, run->count);
}

static double length_in_ticks(const run_view *run, uint32_t index) {
    return round(run->spans[index].duration / run->tick_length);
}

static double settle(double time) {
    return time > 0 ? fmin(round(time), LATEST) : 0;
}

/* The shorter way round the clock, negative if that is backwards. Up to `reach`, forwards is preferred. */
static double ticks_to(uint64_t from, uint64_t to, uint32_t width, double reach) {
    double forwards = (double)ets_ticks_between(from, to, width);
    if (forwards <= reach) {
        return forwards;
    }
    double backwards = (double)ets_ticks_between(to, from, width);
    return forwards <= backwards ? forwards : -backwards;
}

/* Follows the clock from one outermost span to the next, so a run may be longer than the clock's period. */
typedef struct root_walk {
    bool begun;
    uint64_t reading;
    double at;
} root_walk;

static double walk_to_root(root_walk *walk, const run_view *run, uint32_t index) {
    const ets_event *event = &run->events[index];
    double start = walk->begun ? walk->at + ticks_to(walk->reading, event->start, run->width, 0) : 0;
    double length = length_in_ticks(run, index);
    *walk = (root_walk){true, length > 0 ? event->end : event->start, start + length};
    return start;
}

/* Finds the run's extent, and leaves `end` at its last reading. A run with no time in it leaves it zeroed. */
static run_anchor measure_run(const run_view *run, root_walk *end) {
    run_anchor anchor = {0};
    for (uint32_t i = 0; i < run->count; i++) {
        if (parent_of(run, i) == run->count && is_on_host(site_of(run, i))) {
            anchor.reading = end->begun ? anchor.reading : run->events[i].start;
            anchor.first = fmin(anchor.first, walk_to_root(end, run, i));
            anchor.last = fmax(anchor.last, end->at);
        }
    }
    for (uint32_t i = 0; i < run->count && !end->begun; i++) {
        if (run->events[i].type == ETS_EVENT_LOG) {
            anchor.reading = run->events[i].start;
            *end = (root_walk){true, anchor.reading, 0};
        }
    }
    return anchor;
}

static double log_ticks(const run_view *run, const run_anchor *anchor, uint32_t index) {
    return ticks_to(anchor->reading, run->events[index].start, run->width, anchor->last);
}

/* A log line may come before the first span. */
static double earliest_ticks(const run_view *run, const run_anchor *anchor) {
    double earliest = anchor->first;
    for (uint32_t i = 0; i < run->count; i++) {
        if (run->events[i].type == ETS_EVENT_LOG) {
            earliest = fmin(earliest, log_ticks(run, anchor, i));
        }
    }
    return anchor->at + earliest;
}

/* Ticks from the end of one run to the start of the next. A narrow clock that reads less has wrapped; a
 * wide one was reset, and then the runs are drawn end to end. */
static double gap_between(uint64_t end, uint64_t start, uint32_t width) {
    uint64_t gap = ets_ticks_between(end, start, width);
    return gap > INT64_MAX ? 0 : (double)gap;
}

typedef struct recording_origin {
    bool begun;
    uint64_t reading;
    double earliest;
} recording_origin;

static void anchor_runs(ets_timeline *timeline) {
    const ets_analysis *analysis = timeline->analysis;
    ets_arena *scratch = ets_arena_open_child(timeline->state->arena);
    root_walk *cursors = ETS_NEW(scratch, root_walk, analysis->trace->tracks.count);
    recording_origin *origins = ETS_NEW(scratch, recording_origin, analysis->trace->tracks.count);
    run_anchor *anchors = timeline->state->anchors;
    for (uint32_t i = 0; i < analysis->runs.count; i++) {
        run_view run = view_run(analysis, i);
        root_walk end = {0}, *cursor = &cursors[run.track];
        recording_origin *origin = &origins[timeline->recordings[run.track]];
        anchors[i] = measure_run(&run, &end);
        anchors[i].at = cursor->at;
        if (!end.begun) {
            continue;
        }
        if (cursor->begun) {
            anchors[i].at += gap_between(cursor->reading, anchors[i].reading, run.width);
        } else if (origin->begun) {
            anchors[i].at = ticks_to(origin->reading, anchors[i].reading, run.width, 0);
        } else {
            *origin = (recording_origin){true, anchors[i].reading, 0};
        }
        *cursor = (root_walk){true, end.reading, anchors[i].at + end.at};
        origin->earliest = fmin(origin->earliest, earliest_ticks(&run, &anchors[i]));
    }
    for (uint32_t i = 0; i < analysis->runs.count; i++) {
        anchors[i].at -= origins[timeline->recordings[analysis->runs.items[i].track]].earliest;
    }
    ets_arena_close(scratch);
}

/* Writers that share a recording but not a clock cannot be aligned, so they count as separate ones. */
static uint32_t *number_recordings(ets_arena *arena, const ets_trace *trace) {
    uint32_t *numbers = ETS_NEW(arena, uint32_t, trace->tracks.count);
    ets_keys keys = {0};
    for (size_t i = 0; i < trace->tracks.count; i++) {
        const ets_track *track = &trace->tracks.items[i];
        const char *key =
            track->recording
                ? ets_format(arena, "%llx %a %u %s", (unsigned long long)track->recording, track->tick_rate,
                             track->clock_width, track->clock ? track->clock : "")
                : ets_format(arena, "%zu", i);
        numbers[i] = ets_keys_add_text(arena, &keys, key);
    }
    return numbers;
}

ets_timeline *ets_make_timeline(ets_arena *arena, const ets_analysis *analysis) {
    ets_timeline *timeline = ETS_NEW(arena, ets_timeline, 1);
    timeline->analysis = analysis;
    timeline->recordings = number_recordings(arena, analysis->trace);
    timeline->state = ETS_NEW(arena, struct ets_timeline_state, 1);
    timeline->state->arena = arena;
    timeline->state->anchors = ETS_NEW(arena, run_anchor, analysis->runs.count);
    anchor_runs(timeline);
    return timeline;
}

/* `device` is the site whose clock the lane is for, or NULL for the host's. */
static uint32_t find_lane(ets_timeline *timeline, const run_view *run, const ets_site *device,
                          uint32_t ordinal) {
    struct ets_timeline_state *state = timeline->state;
    ets_lane lane = {run->track, ordinal, run->unit};
    uint32_t backend = ETS_NONE;
    if (device) {
        lane = (ets_lane){run->track, ordinal, device->unit, true, device->label.backend};
        backend = ets_keys_add_text(state->arena, &state->backends, lane.backend ? lane.backend : "");
    }
    const uint32_t key[] = {lane.track, ordinal, (uint32_t)lane.unit, backend};
    uint32_t number = ets_keys_add(state->arena, &state->lane_keys, key, sizeof key);
    if (number == timeline->lanes.count) {
        ETS_PUSH(state->arena, timeline->lanes, lane);
    }
    return number;
}

static void choose_lane(ets_timeline *timeline, const run_view *run, node *parent, ets_placement *place) {
    const ets_site *site = site_of(run, place->event - run->first);
    double end = place->start + place->duration;
    if (place->kind == ETS_PLACED_SPAN && parent->place.kind == ETS_PLACED_SPAN &&
        timeline->lanes.items[parent->place.lane].own_clock == !is_on_host(site) &&
        place->start >= parent->free_from && end <= parent->place.start + parent->place.duration) {
        place->lane = parent->place.lane;
        place->depth = parent->place.depth + 1;
        parent->free_from = end;
        return;
    }
    for (uint32_t i = 0; i < ETS_TIMELINE_MAX_LANES && place->kind == ETS_PLACED_SPAN; i++) {
        place->lane = find_lane(timeline, run, is_on_host(site) ? NULL : site, i);
        if (timeline->lanes.items[place->lane].busy_until <= place->start) {
            timeline->lanes.items[place->lane].busy_until = end;
            return;
        }
    }
    *place = (ets_placement){ETS_PLACED_MARK, place->event, timeline->state->placed.lane, 0, place->start, 0};
}

static void place_on_host(const run_view *run, double anchor, node *nodes, uint32_t index, root_walk *walk) {
    uint32_t parent = parent_of(run, index);
    node *child = &nodes[index];
    if (parent == run->count) {
        child->ticks = walk_to_root(walk, run, index);
    } else if (is_on_host(site_of(run, parent))) {
        child->ticks = nodes[parent].ticks + ticks_to(run->events[parent].start, run->events[index].start,
                                                      run->width, length_in_ticks(run, parent));
    }
    /* Each end is rounded by itself, so spans that touch in ticks still touch. */
    double start = anchor + child->ticks;
    child->place.start = settle(start * run->tick_length);
    child->place.duration =
        settle((start + length_in_ticks(run, index)) * run->tick_length) - child->place.start;
}

static double device_offset(const run_view *run, uint32_t from, uint32_t to) {
    const ets_reading *reading = &site_of(run, to)->reading;
    double ticks = ticks_to(run->events[from].start, run->events[to].start, reading->width, 0);
    return reading->scale > 0 ? ticks * reading->scale : ticks;
}

/* The earliest of a call's spans on a delegate's clock starts with the call, and the rest keep their
 * distances from it. */
static void place_on_device(const run_view *run, node *nodes, uint32_t parent) {
    bool inside_device = parent < run->count && site_of(run, parent)->reading.timing == ETS_TIMING_DEVICE;
    uint32_t earliest = inside_device ? parent : ETS_NONE;
    for (uint32_t i = nodes[parent].first_child; i != ETS_NONE && !inside_device; i = nodes[i].next_sibling) {
        if (site_of(run, i)->reading.timing == ETS_TIMING_DEVICE &&
            (earliest == ETS_NONE || device_offset(run, earliest, i) < 0)) {
            earliest = i;
        }
    }
    for (uint32_t i = nodes[parent].first_child; i != ETS_NONE; i = nodes[i].next_sibling) {
        if (site_of(run, i)->reading.timing == ETS_TIMING_DEVICE) {
            double start = nodes[parent].place.start + device_offset(run, earliest, i);
            nodes[i].place.start = settle(start);
            nodes[i].place.duration = settle(start + run->spans[i].duration) - nodes[i].place.start;
        }
    }
}

static int latest_first(const void *left, const void *right) {
    const waiting *a = left, *b = right;
    return a->start != b->start ? ETS_COMPARE(b->start, a->start) : ETS_COMPARE(b->node, a->node);
}

/* Gives the children their times, and stacks them so that the earliest comes off first. */
static void stack_children(struct ets_timeline_state *state, const run_view *run, double anchor,
                           uint32_t parent) {
    node *nodes = state->nodes.items;
    root_walk walk = {0};
    bool has_device = false;
    for (uint32_t i = nodes[parent].first_child; i != ETS_NONE; i = nodes[i].next_sibling) {
        const ets_site *site = site_of(run, i);
        nodes[i].ticks = nodes[parent].ticks;
        nodes[i].place = (ets_placement){ETS_PLACED_SPAN, run->first + i, .start = nodes[parent].place.start};
        if (is_on_host(site)) {
            place_on_host(run, anchor, nodes, i, &walk);
        } else if (site->reading.timing == ETS_TIMING_DEVICE) {
            has_device = true;
        } else {
            nodes[i].place.kind = ETS_PLACED_MARK;
        }
    }
    if (has_device) {
        place_on_device(run, nodes, parent);
    }
    size_t below = state->stack.count;
    for (uint32_t i = nodes[parent].first_child; i != ETS_NONE; i = nodes[i].next_sibling) {
        ETS_PUSH(state->arena, state->stack, (waiting){nodes[i].place.start, i});
    }
    if (state->stack.count - below > 1) {
        qsort(&state->stack.items[below], state->stack.count - below, sizeof(waiting), latest_first);
    }
}

static void link_children(struct ets_timeline_state *state, const run_view *run) {
    ETS_RESERVE(state->arena, state->nodes, (size_t)run->count + 1);
    node *nodes = state->nodes.items;
    for (size_t i = 0; i <= run->count; i++) {
        nodes[i] = (node){ETS_NONE, ETS_NONE};
    }
    for (uint32_t i = run->count; i-- > 0;) {
        if (site_of(run, i)) {
            node *parent = &nodes[parent_of(run, i)];
            nodes[i].next_sibling = parent->first_child;
            parent->first_child = i;
        }
    }
}

const ets_placed_run *ets_place_run(ets_timeline *timeline, uint32_t run_index) {
    struct ets_timeline_state *state = timeline->state;
    const run_anchor *anchor = &state->anchors[run_index];
    run_view run = view_run(timeline->analysis, run_index);
    ets_placed_run *placed = &state->placed;
    placed->items.count = 0;
    placed->lane = find_lane(timeline, &run, NULL, 0);
    placed->start = settle((anchor->at + anchor->first) * run.tick_length);
    placed->end = settle((anchor->at + anchor->last) * run.tick_length);

    link_children(state, &run);
    node *nodes = state->nodes.items;
    nodes[run.count].place = (ets_placement){ETS_PLACED_MARK, .start = placed->start};
    stack_children(state, &run, anchor->at, run.count);
    while (state->stack.count > 0) {
        uint32_t index = state->stack.items[--state->stack.count].node;
        choose_lane(timeline, &run, &nodes[parent_of(&run, index)], &nodes[index].place);
        nodes[index].free_from = nodes[index].place.start;
        ETS_PUSH(state->arena, placed->items, nodes[index].place);
        stack_children(state, &run, anchor->at, index);
    }
    for (uint32_t i = 0; i < run.count; i++) {
        if (run.events[i].type == ETS_EVENT_LOG) {
            double start = settle((anchor->at + log_ticks(&run, anchor, i)) * run.tick_length);
            ETS_PUSH(state->arena, placed->items,
                     (ets_placement){ETS_PLACED_LOG, run.first + i, placed->lane, 0, start, 0});
        }
    }
    return placed;
}
