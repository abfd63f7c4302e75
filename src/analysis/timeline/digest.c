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

/* A warm-up matters less than a complete run, and any other state more. */
static int severity_of(ets_run_state state) {
    return state == ETS_STATE_WARMUP ? -1 : (int)state;
}

static ets_latency_point summarise_runs(const ets_time_tables *times, const uint32_t *runs, size_t count,
                                        double *scratch) {
    ets_latency_point point = {runs[0], runs[count - 1], runs[0], count, .state = ETS_STATE_WARMUP};
    for (size_t i = 0; i < count; i++) {
        ets_run_state state = ets_run_at(times->analysis, runs[i])->state;
        scratch[i] = times->run_totals[runs[i]];
        int order = ETS_COMPARE(severity_of(state), severity_of(point.state));
        if (order > 0 || (order == 0 && scratch[i] > times->run_totals[point.worst])) {
            point.state = state;
            point.worst = runs[i];
        }
    }
    point.total = ets_summarise(scratch, count);
    return point;
}

typedef struct decoding_step {
    double position, total;
} decoding_step;

static int compare_positions(const void *a, const void *b) {
    return ETS_COMPARE(((const decoding_step *)a)->position, ((const decoding_step *)b)->position);
}

static void digest_positions(ets_arena *arena, const ets_time_table *table, ets_digest_group *group) {
    ets_arena *scratch = ets_arena_open_child(arena);
    size_t count = table->runs.count;
    decoding_step *steps = ETS_NEW(scratch, decoding_step, count);
    double *totals = ETS_NEW(scratch, double, count);
    for (size_t i = 0; i < count; i++) {
        steps[i] = (decoding_step){table->positions[i], table->totals[i]};
    }
    qsort(steps, count, sizeof *steps, compare_positions);
    double width = ceil((steps[count - 1].position - steps[0].position + 1) / (double)ETS_DIGEST_POSITIONS);
    for (size_t first = 0, end = 0; first < count; first = end) {
        double sum = 0;
        for (; end < count && steps[end].position < steps[first].position + width; end++) {
            totals[end - first] = steps[end].total;
            sum += steps[end].position;
        }
        ETS_PUSH(arena, group->by_position,
                 (ets_position_point){sum / (double)(end - first), ets_summarise(totals, end - first)});
    }
    ets_arena_close(scratch);
}

/* `sharers` is how many of the groups have several runs. Those share ETS_DIGEST_ALL_POINTS equally. */
static void digest_group(ets_arena *arena, const ets_report_data *report, size_t sharers,
                         ets_digest_group *group) {
    const ets_time_table *table = report->tables.items[group->table].times;
    const ets_indices *runs = &table->kind.runs;
    size_t points = ETS_MIN((size_t)ETS_DIGEST_POINTS, ETS_DIGEST_ALL_POINTS / ETS_MAX(sharers, 1));
    size_t stride = (runs->count + points - 1) / points;
    double *scratch = ETS_NEW(arena, double, stride);
    for (size_t i = 0; i < runs->count; i += stride) {
        ETS_PUSH(arena, group->latency,
                 summarise_runs(report->times, &runs->items[i], ETS_MIN(stride, runs->count - i), scratch));
    }
    if (table->positions) {
        digest_positions(arena, table, group);
    }
}

typedef struct chooser {
    ets_arena *arena;
    const ets_report_data *report;
    ets_digest *digest;
    size_t events;
} chooser;

static void choose(chooser *work, uint32_t run_index, const char *rank) {
    const ets_analysis *analysis = work->report->analysis;
    const ets_run *run = ets_run_at(analysis, run_index);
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

static void add_sketches(ets_arena *arena, ets_digest *digest) {
    ets_keys chosen = {0};
    for (size_t i = 0; i < digest->runs.count; i++) {
        ets_keys_add(arena, &chosen, &digest->runs.items[i].run, sizeof(uint32_t));
    }
    for (uint32_t i = 0; i < digest->groups.count; i++) {
        for (size_t j = 0; j < digest->groups.items[i].latency.count; j++) {
            uint32_t run = digest->groups.items[i].latency.items[j].worst;
            if (ets_keys_find(&chosen, &run, sizeof run) == ETS_NONE) {
                ETS_PUSH(arena, digest->runs, (ets_chosen_run){run, i, .is_sketch = true});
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
    size_t sharers = 0;
    for (size_t phase = 0; phase < ETS_COUNT(phases); phase++) {
        for (uint32_t i = 0; i < report->tables.count && digest.groups.count < ETS_DIGEST_GROUPS; i++) {
            if (report->tables.items[i].group->phase == phases[phase]) {
                ETS_PUSH(arena, digest.groups, (ets_digest_group){i});
                sharers += report->tables.items[i].times->kind.runs.count > 1;
            }
        }
    }
    for (size_t i = 0; i < digest.groups.count; i++) {
        digest_group(arena, report, sharers, &digest.groups.items[i]);
    }
    chooser work = {arena, report, &digest};
    for (size_t i = 0; i < wanted.count; i++) {
        choose(&work, wanted.items[i], NULL);
    }
    choose_runs(&work);
    add_sketches(arena, &digest);
    ETS_SORT(digest.runs, in_stored_order);
    return digest;
}

/* A child is never longer than its parent, so what is above the cutoff is still a tree. */
static double span_cutoff(ets_arena *arena, const ets_placed_run *placed, size_t most, size_t *logs) {
    double *durations = ETS_NEW(arena, double, placed->items.count);
    size_t count = 0;
    for (size_t i = 0; i < placed->items.count; i++) {
        if (placed->items.items[i].kind == ETS_PLACED_LOG) {
            ++*logs;
        } else {
            durations[count++] = placed->items.items[i].duration;
        }
    }
    return ets_cutoff(durations, count, most);
}

/* `block` stands for short spans that were merged. It takes in their descendants, and also their next sibling
 * if it then stays no longer than `widest`. Returns whether it took this span. */
static bool merge_into(ets_thinned_span *block, const ets_placement *place, double widest) {
    double extent = place->start + place->duration - block->place.start;
    if (place->depth < block->place.depth || (place->depth == block->place.depth && extent > widest)) {
        return false;
    }
    block->place.duration = fmax(block->place.duration, extent);
    block->merged++;
    return true;
}

ets_thinned_run ets_thin_run(ets_arena *arena, const ets_timeline *timeline, const ets_placed_run *placed,
                             bool is_sketch) {
    ets_thinned_run thinned = {0};
    size_t most_spans = is_sketch ? ETS_DIGEST_SKETCH_EVENTS : ETS_DIGEST_RUN_EVENTS;
    size_t most_logs = is_sketch ? ETS_DIGEST_SKETCH_EVENTS : ETS_DIGEST_RUN_LOGS;
    size_t logs_left = 0;
    double cutoff = span_cutoff(arena, placed, most_spans, &logs_left), end = placed->end;
    for (size_t i = 0; i < placed->items.count; i++) {
        end = fmax(end, placed->items.items[i].start + placed->items.items[i].duration);
    }
    double widest = (end - placed->start) / (is_sketch ? 1 : (double)ETS_DIGEST_MERGED_PARTS);
    size_t *blocks = ETS_NEW(arena, size_t, timeline->lanes.count); /* The open one's index + 1, by lane. */
    for (size_t i = 0; i < placed->items.count; i++) {
        ets_placement place = placed->items.items[i];
        place.start -= placed->start;
        size_t *block = &blocks[place.lane];
        if (place.kind == ETS_PLACED_LOG ? logs_left-- <= most_logs : place.duration > cutoff) {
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
