#include "analysis/timeline/timeline.h"

#include <math.h>

#include "analysis/timeline/run_clock.h"

/* Whole numbers are exact up to here, and the sum of two still fits in 64 bits. In ns it is 104 days. */
#define LATEST 9007199254740992.0

/* A span of the run that is being placed. */
typedef struct node {
    uint32_t first_child, next_sibling; /* Indices within the run, or ETS_NONE. */
    double ticks;                       /* Its start on the host's clock, from the run's anchor. */
    double free_from;                   /* Where the next child may start and stay in its lane. */
    ets_placement place;
} node;

typedef struct stacked_span {
    double start;
    uint32_t node;
} stacked_span;

struct ets_timeline_state {
    ets_arena *arena;
    ets_run_reader reader;
    ets_run_anchor *anchors;
    ets_keys lane_keys, backends;
    ETS_LIST(node) nodes; /* One for each event, and a last one that stands for the run. */
    ETS_LIST(stacked_span) stack;
    ets_placed_run placed;
};

static double round_time(double time) {
    return time > 0 ? fmin(round(time), LATEST) : 0;
}

/* Writers that share a recording but not a clock cannot be aligned, so they count as separate ones. */
static uint32_t *number_recordings(ets_arena *arena, const ets_trace *trace) {
    uint32_t *numbers = ETS_NEW(arena, uint32_t, trace->tracks.count);
    ets_keys keys = {0};
    for (size_t i = 0; i < trace->tracks.count; i++) {
        const ets_track *track = ets_track_at(trace, i);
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
    timeline->state->anchors = ets_anchor_runs(arena, analysis, timeline->recordings);
    timeline->state->reader = ets_open_run_reader(arena, analysis, "drawing the timeline");
    return timeline;
}

/* `device` is the site whose clock the lane is for, or NULL for the host's. */
static uint32_t find_lane(ets_timeline *timeline, const ets_run_view *run, const ets_site *device,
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

static void choose_lane(ets_timeline *timeline, const ets_run_view *run, node *parent, ets_placement *place) {
    const ets_site *site = ets_site_in(run, place->event);
    double end = place->start + place->duration;
    if (place->kind == ETS_PLACED_SPAN && parent->place.kind == ETS_PLACED_SPAN &&
        timeline->lanes.items[parent->place.lane].own_clock == !ets_is_on_host(site) &&
        place->start >= parent->free_from && end <= parent->place.start + parent->place.duration) {
        place->lane = parent->place.lane;
        place->depth = parent->place.depth + 1;
        parent->free_from = end;
        return;
    }
    for (uint32_t i = 0; i < ETS_TIMELINE_MAX_LANES && place->kind == ETS_PLACED_SPAN; i++) {
        place->lane = find_lane(timeline, run, ets_is_on_host(site) ? NULL : site, i);
        if (timeline->lanes.items[place->lane].busy_until <= place->start) {
            timeline->lanes.items[place->lane].busy_until = end;
            return;
        }
    }
    *place = (ets_placement){ETS_PLACED_MARK, place->event, timeline->state->placed.lane, 0, place->start, 0};
}

static void place_on_host(const ets_run_view *run, double anchor, node *nodes, uint32_t index,
                          ets_root_walk *walk) {
    uint32_t parent = ets_parent_in(run, index);
    node *child = &nodes[index];
    if (parent == run->count) {
        child->ticks = ets_walk_to_root(walk, run, index);
    } else if (ets_is_on_host(ets_site_in(run, parent))) {
        child->ticks = nodes[parent].ticks + ets_ticks_to(run->events[parent].start, run->events[index].start,
                                                          run->width, ets_length_in_ticks(run, parent));
    }
    /* Each end is rounded by itself, so spans that touch in ticks still touch. */
    double start = anchor + child->ticks;
    child->place.start = round_time(start * run->tick_length);
    child->place.duration =
        round_time((start + ets_length_in_ticks(run, index)) * run->tick_length) - child->place.start;
}

static double device_offset(const ets_run_view *run, uint32_t from, uint32_t to) {
    const ets_reading *reading = &ets_site_in(run, to)->reading;
    double ticks = ets_ticks_to(run->events[from].start, run->events[to].start, reading->width, 0);
    return reading->scale > 0 ? ticks * reading->scale : ticks;
}

/* The earliest of a call's spans on a delegate's clock starts with the call, and the rest keep their
 * distances from it. */
static void place_on_device(const ets_run_view *run, node *nodes, uint32_t parent) {
    bool inside_device = parent < run->count && ets_site_in(run, parent)->reading.timing == ETS_TIMING_DEVICE;
    uint32_t earliest = inside_device ? parent : ETS_NONE;
    for (uint32_t i = nodes[parent].first_child; i != ETS_NONE && !inside_device; i = nodes[i].next_sibling) {
        if (ets_site_in(run, i)->reading.timing == ETS_TIMING_DEVICE &&
            (earliest == ETS_NONE || device_offset(run, earliest, i) < 0)) {
            earliest = i;
        }
    }
    for (uint32_t i = nodes[parent].first_child; i != ETS_NONE; i = nodes[i].next_sibling) {
        if (ets_site_in(run, i)->reading.timing == ETS_TIMING_DEVICE) {
            double start = nodes[parent].place.start + device_offset(run, earliest, i);
            nodes[i].place.start = round_time(start);
            nodes[i].place.duration = round_time(start + run->spans[i].duration) - nodes[i].place.start;
        }
    }
}

static int latest_first(const void *left, const void *right) {
    const stacked_span *a = left, *b = right;
    return a->start != b->start ? ETS_COMPARE(b->start, a->start) : ETS_COMPARE(b->node, a->node);
}

/* Gives the children their times, and stacks them so that the earliest comes off first. */
static void stack_children(struct ets_timeline_state *state, const ets_run_view *run, double anchor,
                           uint32_t parent) {
    node *nodes = state->nodes.items;
    ets_root_walk walk = {0};
    bool has_device = false;
    for (uint32_t i = nodes[parent].first_child; i != ETS_NONE; i = nodes[i].next_sibling) {
        const ets_site *site = ets_site_in(run, i);
        nodes[i].ticks = nodes[parent].ticks;
        nodes[i].place = (ets_placement){ETS_PLACED_SPAN, i, .start = nodes[parent].place.start};
        if (ets_is_on_host(site)) {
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
        ETS_PUSH(state->arena, state->stack, (stacked_span){nodes[i].place.start, i});
    }
    if (state->stack.count - below > 1) {
        qsort(&state->stack.items[below], state->stack.count - below, sizeof(stacked_span), latest_first);
    }
}

static void link_children(struct ets_timeline_state *state, const ets_run_view *run) {
    ETS_RESERVE(state->arena, state->nodes, (size_t)run->count + 1);
    node *nodes = state->nodes.items;
    for (size_t i = 0; i <= run->count; i++) {
        nodes[i] = (node){ETS_NONE, ETS_NONE};
    }
    for (uint32_t i = run->count; i-- > 0;) {
        if (ets_site_in(run, i)) {
            node *parent = &nodes[ets_parent_in(run, i)];
            nodes[i].next_sibling = parent->first_child;
            parent->first_child = i;
        }
    }
}

const ets_placed_run *ets_place_run(ets_timeline *timeline, uint32_t run_index) {
    struct ets_timeline_state *state = timeline->state;
    const ets_run_anchor *anchor = &state->anchors[run_index];
    ets_run_view run = ets_read_run_view(&state->reader, run_index);
    ets_placed_run *placed = &state->placed;
    placed->items.count = 0;
    placed->events = run.events;
    placed->spans = run.spans;
    placed->lane = find_lane(timeline, &run, NULL, 0);
    placed->start = round_time((anchor->at + anchor->first) * run.tick_length);
    placed->end = round_time((anchor->at + anchor->last) * run.tick_length);

    link_children(state, &run);
    node *nodes = state->nodes.items;
    nodes[run.count].place = (ets_placement){ETS_PLACED_MARK, .start = placed->start};
    stack_children(state, &run, anchor->at, run.count);
    while (state->stack.count > 0) {
        uint32_t index = state->stack.items[--state->stack.count].node;
        choose_lane(timeline, &run, &nodes[ets_parent_in(&run, index)], &nodes[index].place);
        nodes[index].free_from = nodes[index].place.start;
        ETS_PUSH(state->arena, placed->items, nodes[index].place);
        stack_children(state, &run, anchor->at, index);
    }
    for (uint32_t i = 0; i < run.count; i++) {
        if (run.events[i].type == ETS_EVENT_LOG) {
            double start = round_time((anchor->at + ets_log_ticks(&run, anchor, i)) * run.tick_length);
            ETS_PUSH(state->arena, placed->items,
                     (ets_placement){ETS_PLACED_LOG, i, placed->lane, 0, start, 0});
        }
    }
    return placed;
}

void ets_add_timeline_warnings(const ets_timeline *timeline, ets_texts *warnings) {
    ets_warn_of_backward_spans(timeline->state->arena, &timeline->state->reader.nester, warnings);
}
