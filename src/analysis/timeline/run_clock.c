#include "analysis/timeline/run_clock.h"

#include <math.h>

ets_run_view ets_read_run_view(ets_run_reader *reader, uint32_t index) {
    const ets_analysis *analysis = reader->analysis;
    const ets_run *run = ets_run_at(analysis, index);
    ets_run_events read = ets_read_run(reader, index, NULL);
    uint32_t track = run->track;
    return (ets_run_view){
        .analysis = analysis,
        .events = read.events,
        .spans = read.spans,
        .count = run->event_count,
        .track = track,
        .width = ets_track_at(analysis->trace, track)->clock_width,
        .tick_length = analysis->tick_lengths[track],
        .unit = analysis->groups.items[run->group].unit,
    };
}

double ets_length_in_ticks(const ets_run_view *run, uint32_t index) {
    return round(run->spans[index].duration / run->tick_length);
}

double ets_ticks_to(uint64_t from, uint64_t to, uint32_t width, double reach) {
    double forwards = (double)ets_ticks_between(from, to, width);
    if (forwards <= reach) {
        return forwards;
    }
    double backwards = (double)ets_ticks_between(to, from, width);
    return forwards <= backwards ? forwards : -backwards;
}

double ets_walk_to_root(ets_root_walk *walk, const ets_run_view *run, uint32_t index) {
    const ets_event *event = &run->events[index];
    double start = walk->begun ? walk->at + ets_ticks_to(walk->reading, event->start, run->width, 0) : 0;
    double length = ets_length_in_ticks(run, index);
    *walk = (ets_root_walk){true, length > 0 ? event->end : event->start, start + length};
    return start;
}

/* Finds the run's extent, and leaves `end` at its last reading. A run with no time in it leaves it zeroed. */
static ets_run_anchor measure_run(const ets_run_view *run, ets_root_walk *end) {
    ets_run_anchor anchor = {0};
    for (uint32_t i = 0; i < run->count; i++) {
        if (ets_parent_in(run, i) == run->count && ets_is_on_host(ets_site_in(run, i))) {
            anchor.reading = end->begun ? anchor.reading : run->events[i].start;
            anchor.first = fmin(anchor.first, ets_walk_to_root(end, run, i));
            anchor.last = fmax(anchor.last, end->at);
        }
    }
    for (uint32_t i = 0; i < run->count && !end->begun; i++) {
        if (run->events[i].type == ETS_EVENT_LOG) {
            anchor.reading = run->events[i].start;
            *end = (ets_root_walk){true, anchor.reading, 0};
        }
    }
    return anchor;
}

double ets_log_ticks(const ets_run_view *run, const ets_run_anchor *anchor, uint32_t index) {
    return ets_ticks_to(anchor->reading, run->events[index].start, run->width, anchor->last);
}

/* A log line may come before the first span. */
static double earliest_ticks(const ets_run_view *run, const ets_run_anchor *anchor) {
    double earliest = anchor->first;
    for (uint32_t i = 0; i < run->count; i++) {
        if (run->events[i].type == ETS_EVENT_LOG) {
            earliest = fmin(earliest, ets_log_ticks(run, anchor, i));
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

ets_run_anchor *ets_anchor_runs(ets_arena *arena, const ets_analysis *analysis, const uint32_t *recordings) {
    ets_arena *scratch = ets_arena_open_child(arena);
    ets_root_walk *cursors = ETS_NEW(scratch, ets_root_walk, analysis->trace->tracks.count);
    recording_origin *origins = ETS_NEW(scratch, recording_origin, analysis->trace->tracks.count);
    ets_run_anchor *anchors = ETS_NEW(arena, ets_run_anchor, analysis->runs.count);
    ets_run_reader reader = ets_open_run_reader(scratch, analysis, "placing runs in time");
    for (uint32_t i = 0; i < analysis->runs.count; i++) {
        ets_run_view run = ets_read_run_view(&reader, i);
        ets_root_walk end = {0}, *cursor = &cursors[run.track];
        recording_origin *origin = &origins[recordings[run.track]];
        anchors[i] = measure_run(&run, &end);
        anchors[i].at = cursor->at;
        if (!end.begun) {
            continue;
        }
        if (cursor->begun) {
            anchors[i].at += gap_between(cursor->reading, anchors[i].reading, run.width);
        } else if (origin->begun) {
            anchors[i].at = ets_ticks_to(origin->reading, anchors[i].reading, run.width, 0);
        } else {
            *origin = (recording_origin){true, anchors[i].reading, 0};
        }
        *cursor = (ets_root_walk){true, end.reading, anchors[i].at + end.at};
        origin->earliest = fmin(origin->earliest, earliest_ticks(&run, &anchors[i]));
    }
    for (uint32_t i = 0; i < analysis->runs.count; i++) {
        anchors[i].at -= origins[recordings[ets_run_at(analysis, i)->track]].earliest;
    }
    ets_arena_close(scratch);
    return anchors;
}

const double *ets_starts_in_run(ets_arena *arena, const ets_run_view *run) {
    double *starts = ETS_NEW(arena, double, run->count);
    ets_root_walk walk = {0};
    for (uint32_t i = 0; i < run->count; i++) {
        bool is_root = ets_is_on_host(ets_site_in(run, i)) && ets_parent_in(run, i) == run->count;
        starts[i] = is_root ? ets_walk_to_root(&walk, run, i) * run->tick_length : NAN;
    }
    /* A span is stored before its parent. */
    for (uint32_t i = run->count; i-- > 0;) {
        uint32_t parent = ets_parent_in(run, i);
        if (parent < run->count && ets_is_on_host(ets_site_in(run, i))) {
            double ticks = ets_ticks_to(run->events[parent].start, run->events[i].start, run->width,
                                        ets_length_in_ticks(run, parent));
            starts[i] = starts[parent] + ticks * run->tick_length;
        }
    }
    return starts;
}
