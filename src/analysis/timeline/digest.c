#include "analysis/timeline/digest.h"

#include <math.h>

#include "analysis/numerics/statistics.h"

double ets_cutoff(double *values, size_t count, size_t most) {
    if (count <= most) {
        return -1;
    }
    ets_sort_samples(values, count);
    return values[count - most - 1];
}

uint64_t *ets_stretch_maxima(ets_arena *arena, const uint64_t *values, size_t *count, size_t most) {
    size_t stretches = ETS_MIN(*count, most);
    uint64_t *maxima = ETS_NEW(arena, uint64_t, stretches);
    for (size_t i = 0; i < *count; i++) {
        size_t stretch = (size_t)((uint64_t)i * stretches / *count);
        maxima[stretch] = ETS_MAX(maxima[stretch], values[i]);
    }
    *count = stretches;
    return maxima;
}

static ets_latency_point summarise_runs(const ets_time_tables *times, const uint32_t *runs, size_t count,
                                        double *scratch) {
    ets_latency_point point = {runs[0], runs[count - 1], count, .state = ETS_STATE_WARMUP};
    for (size_t i = 0; i < count; i++) {
        const ets_run *run = &times->analysis->runs.items[runs[i]];
        scratch[i] = times->run_totals[runs[i]];
        if (run->state != ETS_STATE_WARMUP && (point.state == ETS_STATE_WARMUP || run->state > point.state)) {
            point.state = run->state;
        }
    }
    point.total = ets_summarise(scratch, count);
    return point;
}

static ets_digest_group digest_group(ets_arena *arena, const ets_report_data *report, uint32_t index) {
    const ets_report_table *table = &report->tables.items[index];
    const ets_indices *runs = &table->times->kind.runs;
    ets_digest_group group = {index};
    size_t stride = (runs->count + ETS_DIGEST_POINTS - 1) / ETS_DIGEST_POINTS;
    double *scratch = ETS_NEW(arena, double, stride);
    for (size_t i = 0; i < runs->count; i += stride) {
        ETS_PUSH(arena, group.latency,
                 summarise_runs(report->times, &runs->items[i], ETS_MIN(stride, runs->count - i), scratch));
    }
    return group;
}

typedef struct chooser {
    ets_arena *arena;
    const ets_report_data *report;
    ets_digest *digest;
    size_t events;
} chooser;

static void choose(chooser *work, uint32_t run_index, const char *rank) {
    const ets_analysis *analysis = work->report->analysis;
    const ets_run *run = &analysis->runs.items[run_index];
    ets_digest *digest = work->digest;
    size_t events = ETS_MIN(run->event_count, (size_t)ETS_DIGEST_RUN_EVENTS);
    for (size_t i = 0; i < digest->runs.count; i++) {
        if (digest->runs.items[i].run == run_index) {
            digest->runs.items[i].rank = digest->runs.items[i].rank ? digest->runs.items[i].rank : rank;
            return;
        }
    }
    if (digest->runs.count == ETS_DIGEST_RUNS || work->events + events > ETS_DIGEST_EVENTS) {
        return;
    }
    for (uint32_t i = 0; i < digest->groups.count; i++) {
        if (digest->groups.items[i].table == work->report->times->table_of_run[run_index]) {
            ETS_PUSH(work->arena, digest->runs, (ets_chosen_run){run_index, i, rank});
            work->events += events;
        }
    }
}

static void choose_nearest(chooser *work, const ets_time_table *table, double total, const char *rank) {
    size_t best = 0;
    for (size_t i = 1; i < table->runs.count; i++) {
        best = fabs(table->totals[i] - total) < fabs(table->totals[best] - total) ? i : best;
    }
    if (table->runs.count > 0) {
        choose(work, table->runs.items[best], table->runs.count > 2 ? rank : NULL);
    }
}

/* Gives 0, 1/2, 1/4, 3/4, 1/8 and so on, so that the runs are spread evenly wherever the room ends. */
static double spread(uint32_t turn) {
    double position = 0, step = 0.5;
    for (; turn > 0; turn /= 2) {
        position += step * (turn % 2);
        step /= 2;
    }
    return position;
}

/* Groups take turns, so that each has its median before any has more. */
static void choose_runs(chooser *work) {
    for (uint32_t turn = 0; turn < 2 + 2 * ETS_DIGEST_RUNS; turn++) {
        for (size_t i = 0; i < work->digest->groups.count; i++) {
            const ets_time_table *table =
                work->report->tables.items[work->digest->groups.items[i].table].times;
            const ets_indices *runs = &table->kind.runs;
            if (turn == 0) {
                choose_nearest(work, table, table->total.p50, "median");
            } else if (turn == 1) {
                choose_nearest(work, table, table->total.max, "slowest");
                choose_nearest(work, table, table->total.min, "fastest");
            } else if (runs->count > 0) {
                choose(work, runs->items[(size_t)(spread(turn - 2) * (double)runs->count)], NULL);
            }
        }
    }
}

static int in_stored_order(const void *a, const void *b) {
    return ETS_COMPARE(((const ets_chosen_run *)a)->run, ((const ets_chosen_run *)b)->run);
}

ets_digest ets_make_digest(ets_arena *arena, const ets_report_data *report, ets_indices wanted) {
    static const ets_phase phases[] = {ETS_PHASE_EXECUTE, ETS_PHASE_LOAD};
    ets_digest digest = {0};
    for (size_t phase = 0; phase < ETS_COUNT(phases); phase++) {
        for (uint32_t i = 0; i < report->tables.count && digest.groups.count < ETS_DIGEST_GROUPS; i++) {
            if (report->tables.items[i].group->phase == phases[phase]) {
                ETS_PUSH(arena, digest.groups, digest_group(arena, report, i));
            }
        }
    }
    chooser work = {arena, report, &digest};
    for (size_t i = 0; i < wanted.count; i++) {
        choose(&work, wanted.items[i], NULL);
    }
    choose_runs(&work);
    ETS_SORT(digest.runs, in_stored_order);
    return digest;
}

/* A child is never longer than its parent, so what is above the cutoff is still a tree. */
static double span_cutoff(ets_arena *arena, const ets_placed_run *placed, size_t *logs) {
    double *durations = ETS_NEW(arena, double, placed->items.count);
    size_t count = 0;
    for (size_t i = 0; i < placed->items.count; i++) {
        if (placed->items.items[i].kind == ETS_PLACED_LOG) {
            ++*logs;
        } else {
            durations[count++] = placed->items.items[i].duration;
        }
    }
    return ets_cutoff(durations, count, ETS_DIGEST_RUN_EVENTS);
}

/* Adds a short span to the block that stands for its elder siblings or its ancestor, if there is room. */
static bool merge_into(ets_thinned_span *block, const ets_placement *place, double widest) {
    double extent = place->start + place->duration - block->place.start;
    if (place->depth < block->place.depth || (place->depth == block->place.depth && extent > widest)) {
        return false;
    }
    block->place.duration = fmax(block->place.duration, extent);
    block->merged++;
    return true;
}

ets_thinned_run ets_thin_run(ets_arena *arena, const ets_timeline *timeline, const ets_placed_run *placed) {
    ets_thinned_run thinned = {0};
    size_t logs_left = 0;
    double cutoff = span_cutoff(arena, placed, &logs_left), end = placed->end;
    for (size_t i = 0; i < placed->items.count; i++) {
        end = fmax(end, placed->items.items[i].start + placed->items.items[i].duration);
    }
    double widest = (end - placed->start) / (double)ETS_DIGEST_MERGED_PARTS;
    size_t *blocks = ETS_NEW(arena, size_t, timeline->lanes.count); /* The open one's index + 1, by lane. */
    for (size_t i = 0; i < placed->items.count; i++) {
        ets_placement place = placed->items.items[i];
        place.start -= placed->start;
        size_t *block = &blocks[place.lane];
        if (place.kind == ETS_PLACED_LOG ? logs_left-- <= ETS_DIGEST_RUN_LOGS : place.duration > cutoff) {
            ETS_PUSH(arena, thinned.items, (ets_thinned_span){place});
            *block = 0;
            continue;
        }
        thinned.lost++;
        bool has_block = *block > 0 && *block <= thinned.items.count;
        if (place.kind == ETS_PLACED_SPAN &&
            !(has_block && merge_into(&thinned.items.items[*block - 1], &place, widest))) {
            ETS_PUSH(arena, thinned.items, (ets_thinned_span){place, 1});
            *block = thinned.items.count;
        }
    }
    return thinned;
}
