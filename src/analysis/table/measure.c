/* The one pass: each run is read, folded into its table and forgotten. */
#include <math.h>

#include "analysis/core/run_reader.h"
#include "analysis/table/typical.h"

enum {
    SAMPLED_RUNS = 41, /* Of each table, read beforehand to learn what is slow for each row. */
    FEWEST_STEPS_FOR_GROWTH = 16,
    FEWEST_POSITIONS_FOR_GROWTH = 8, /* From the earliest quarter of the steps to the latest. */
};

/* The sum of a row's times that were not slow, in one stretch. It is apart from the rest of the row's tally
 * so that what each run touches stays in the cache. */
typedef struct usual_sum {
    double time, count;
} usual_sum;

typedef struct table_tally {
    ets_row_tally *rows;
    double *limits; /* By row, like the next two. A time above the limit is slow. */
    usual_sum *usual[ETS_STRETCH_COUNT];
    double *summed;       /* Room for a run's times. One more place takes those of events that have no row. */
    ets_run_loss *losses; /* By counted run, like `stretches`. */
    uint8_t *stretches;
    size_t runs_done;
} table_tally;

typedef struct measurer {
    ets_arena *arena, *scratch;
    ets_time_tables *tables;
    ets_run_reader reader;
    /* Of the run in hand. They serve the next too if it has the same table and map of sites. */
    const ets_time_table *table;
    uint32_t site_map;
    ets_indices row_of_event;
    ets_indices present; /* The rows that it has. */
    bool is_in_order;    /* Each event is the row of its own number, so nothing need be summed. */
    double *times;       /* By row. Only those of the rows that are present mean anything. */
} measurer;

static void clear_present_rows(const measurer *work, double *times) {
    for (size_t i = 0; i < work->present.count; i++) {
        times[work->present.items[i]] = 0;
    }
}

/* It marks the rows that it has seen by their times. */
static void find_present_rows(measurer *work, const ets_time_table *table, double *times, ets_run_times run) {
    const ets_site *sites = work->tables->analysis->sites.items;
    work->row_of_event.count = work->present.count = 0;
    work->is_in_order = true;
    for (const ets_span_time *span = run.spans; span < run.spans + run.count; span++) {
        uint32_t row =
            span->site == ETS_NONE ? ETS_NONE : table->row_of_site[sites[span->site].index_in_group];
        work->is_in_order &= row == work->row_of_event.count;
        ETS_PUSH(work->scratch, work->row_of_event, ETS_MIN(row, (uint32_t)table->rows.count));
        if (row != ETS_NONE && !isnan(times[row])) {
            times[row] = NAN;
            ETS_PUSH(work->scratch, work->present, row);
        }
    }
    clear_present_rows(work, times);
}

/* Sums the run's self times by row, and returns its total. */
static double read_rows(measurer *work, const ets_time_table *table, table_tally *tally, uint32_t index) {
    ets_run_times run = ets_read_run_times(&work->reader, index);
    uint32_t site_map = ets_run_at(work->tables->analysis, index)->site_map;
    double *times = tally->summed;
    if (work->table != table || work->site_map != site_map || site_map == ETS_NONE) {
        find_present_rows(work, table, times, run);
        work->table = table;
        work->site_map = site_map;
    }
    work->times = work->is_in_order ? run.self_times : times;
    if (!work->is_in_order) {
        clear_present_rows(work, times);
        for (size_t i = 0; i < run.count; i++) {
            times[work->row_of_event.items[i]] += run.self_times[i];
        }
    }
    return run.total;
}

static void set_limits(measurer *work, const ets_time_table *table, table_tally *tally) {
    ets_arena *scratch = ets_arena_open_child(work->scratch);
    ets_indices sample = ets_sample_runs(scratch, table->runs, SAMPLED_RUNS);
    double *times = ets_allocate(scratch, table->rows.count, sample.count * sizeof(double));
    double *totals = ETS_NEW(scratch, double, sample.count);
    uint32_t *counts = ETS_NEW(scratch, uint32_t, table->rows.count);
    for (size_t i = 0; i < sample.count; i++) {
        totals[i] = read_rows(work, table, tally, sample.items[i]);
        for (size_t j = 0; j < work->present.count; j++) {
            uint32_t row = work->present.items[j];
            times[row * sample.count + counts[row]++] = work->times[row];
        }
    }
    ets_sort_samples(totals, sample.count);
    /* The lower quartile, since on a busy machine most runs may have a stall somewhere. */
    double run_time = ets_percentile(totals, sample.count, 25);
    /* In a range of sizes, a large input is no stall. Attention's work grows with the square of its size.
     * Decoding needs no allowance, since its steps grow evenly and a row's spread shows that. */
    double allowance = table->kind.stage == ETS_DECODE ? 1 : pow(ets_size_ratio(&table->kind), 2);
    for (size_t i = 0; i < table->rows.count; i++) {
        tally->limits[i] = allowance * ets_find_slow_limit(&tally->rows[i], table->rows.items[i].site,
                                                           times + i * sample.count, counts[i], run_time);
    }
    ets_arena_close(scratch);
}

/* Where no position was recorded, steps are counted from the last run that was not a step. */
static double *find_positions(const measurer *work, const ets_time_table *table) {
    double *positions = ETS_NEW(work->arena, double, table->runs.count);
    for (size_t i = 0; i < table->runs.count; i++) {
        uint32_t run = table->runs.items[i];
        int32_t recorded = ets_block_of_run(work->tables->analysis, run)->position;
        bool follows_step = i > 0 && table->runs.items[i - 1] == run - 1;
        positions[i] = recorded >= 0 ? recorded : follows_step ? positions[i - 1] + 1 : 0;
    }
    return positions;
}

static void find_stretches(const measurer *work, ets_time_table *table, uint8_t *stretches) {
    size_t count = table->runs.count;
    const double *positions = table->positions = find_positions(work, table);
    double *sorted = memcpy(ETS_NEW(work->scratch, double, count), positions, count * sizeof *sorted);
    ets_sort_samples(sorted, count);
    double early = sorted[count / 4 - 1], late = sorted[count - count / 4];
    if (late - early < (double)FEWEST_POSITIONS_FOR_GROWTH) {
        return;
    }
    double sums[ETS_STRETCH_COUNT] = {0}, counts[ETS_STRETCH_COUNT] = {0};
    for (size_t i = 0; i < count; i++) {
        stretches[i] = positions[i] <= early  ? ETS_EARLY_STEPS
                       : positions[i] >= late ? ETS_LATE_STEPS
                                              : ETS_MIDDLE_STEPS;
        sums[stretches[i]] += positions[i];
        counts[stretches[i]]++;
    }
    table->early_position = sums[ETS_EARLY_STEPS] / counts[ETS_EARLY_STEPS];
    table->late_position = sums[ETS_LATE_STEPS] / counts[ETS_LATE_STEPS];
}

static table_tally begin_table(measurer *work, ets_time_table *table) {
    size_t rows = table->rows.count;
    table_tally tally = {
        .rows = ETS_NEW(work->scratch, ets_row_tally, rows),
        .limits = ETS_NEW(work->scratch, double, rows),
        .summed = ETS_NEW(work->scratch, double, rows + 1),
        .losses = ETS_NEW(work->scratch, ets_run_loss, table->runs.count),
        .stretches = ETS_NEW(work->scratch, uint8_t, table->runs.count),
    };
    for (ets_stretch stretch = 0; stretch < ETS_STRETCH_COUNT; stretch++) {
        tally.usual[stretch] = ETS_NEW(work->scratch, usual_sum, rows);
    }
    table->totals = ETS_NEW(work->arena, double, table->runs.count);
    set_limits(work, table, &tally);
    if (table->kind.stage == ETS_DECODE && table->runs.count >= FEWEST_STEPS_FOR_GROWTH) {
        find_stretches(work, table, tally.stretches);
    }
    return tally;
}

/* Returns the time that the run lost. */
static double tally_slow_row(const ets_time_table *table, table_tally *tally, double *times, uint32_t index) {
    ets_row_tally *row = &tally->rows[index];
    double time = times[index];
    row->slow_count++;
    row->slow_sum += time;
    row->slow_squares += time * time;
    times[index] = table->replaces_stalls ? row->median : time;
    return row->is_counted ? time - row->median : 0;
}

static void tally_rows(const measurer *work, const ets_time_table *table, table_tally *tally) {
    usual_sum *usual = tally->usual[tally->stretches[tally->runs_done]];
    const double *times = work->times, *limits = tally->limits;
    const uint32_t *present = work->present.items;
    ets_run_loss *loss = &tally->losses[tally->runs_done];
    double worst = 0, all = 0;
    for (size_t i = 0, count = work->present.count; i < count; i++) {
        uint32_t row = present[i];
        if (times[row] <= limits[row]) {
            usual[row].time += times[row];
            usual[row].count++;
            continue;
        }
        double lost = tally_slow_row(table, tally, work->times, row);
        all += lost;
        loss->row = lost > worst ? row : loss->row;
        worst = ETS_MAX(worst, lost);
    }
    loss->time = (float)fmin(all, 1e38);
    table->totals[tally->runs_done] -= table->replaces_stalls ? all : 0;
}

static void add_to_sums(const measurer *work, const table_tally *tally, ets_row_sums *sums) {
    const uint32_t *present = work->present.items, *lane_of_row = sums->lane_of_row;
    const double *times = work->times;
    double *lane = sums->lanes;
    for (size_t i = 0, count = work->present.count; i < count; i++) {
        lane[lane_of_row[present[i]]] += times[present[i]];
    }
    double *kept = tally->runs_done % sums->stride ? NULL : sums->samples + tally->runs_done / sums->stride;
    for (size_t i = 0; i < sums->count; i++) {
        double sum = 0;
        for (const double *end = lane + sums->lanes_per_sum; lane < end; lane++) {
            sum += *lane;
            *lane = 0;
        }
        if (kept) {
            kept[i * sums->sample_count] = sum;
        }
        if (sums->distributions) {
            ets_distribution_add(work->arena, &sums->distributions[i], sum);
        }
    }
}

static void add_run(measurer *work, const ets_time_table *table, table_tally *tally, uint32_t run) {
    double total = work->tables->run_totals[run] = read_rows(work, table, tally, run);
    if (tally->runs_done == table->runs.count || table->runs.items[tally->runs_done] != run) {
        return; /* It is left out of the statistics. */
    }
    table->totals[tally->runs_done] = total;
    tally_rows(work, table, tally);
    for (size_t i = 0; i < table->sums.count; i++) {
        add_to_sums(work, tally, table->sums.items[i]);
    }
    tally->runs_done++;
}

static void finish_table(const measurer *work, ets_time_table *table, const table_tally *tally) {
    ets_arena *scratch = ets_arena_open_child(work->scratch);
    size_t count = table->runs.count;
    double *sorted = ETS_NEW(scratch, double, count);
    for (size_t i = 0; i < count; i++) {
        double *total = &work->tables->run_totals[table->runs.items[i]];
        sorted[i] = *(double *)ets_use_indexed(work->tables->analysis->trace, total);
    }
    table->total = ets_summarise(sorted, count);
    table->p99 = count >= ETS_FEWEST_RUNS_FOR_P99 ? ets_percentile(sorted, count, 99) : NAN;
    for (size_t i = 0; i < table->rows.count; i++) {
        for (ets_stretch stretch = 0; stretch < ETS_STRETCH_COUNT; stretch++) {
            tally->rows[i].sums[stretch] = tally->usual[stretch][i].time;
            tally->rows[i].counts[stretch] = (uint32_t)tally->usual[stretch][i].count;
        }
    }
    ets_settle_typical_times(scratch, table, tally->rows, tally->losses);
    ets_arena_close(scratch);
}

void ets_measure_tables(ets_arena *arena, ets_time_tables *tables) {
    const ets_analysis *analysis = tables->analysis;
    ets_arena *scratch = ets_arena_open_child(arena);
    measurer work = {arena, scratch, tables, ets_open_run_reader(scratch, analysis, "measuring runs")};
    tables->run_totals = ETS_NEW(arena, double, analysis->runs.count);
    table_tally *tallies = ETS_NEW(scratch, table_tally, tables->list.count);
    for (size_t i = 0; i < tables->list.count; i++) {
        tallies[i] = begin_table(&work, &tables->list.items[i]);
    }
    work.reader.nester.backward_spans = 0; /* Those of the sampled runs are about to be seen again. */
    for (uint32_t run = 0; run < analysis->runs.count; run++) {
        uint32_t table = tables->table_of_run[run];
        if (table != ETS_NONE) {
            add_run(&work, &tables->list.items[table], &tallies[table], run);
        }
    }
    for (size_t i = 0; i < tables->list.count; i++) {
        finish_table(&work, &tables->list.items[i], &tallies[i]);
    }
    ets_warn_of_backward_spans(arena, &work.reader.nester, &tables->warnings);
    ets_arena_close(scratch);
}
