#include "analysis/diff/diff_table.h"

#include <math.h>
#include <string.h>

#include "analysis/diff/moved_lines.h"
#include "analysis/diff/paired.h"
#include "analysis/numerics/statistics.h"

/* Standard deviations between processes that are assumed where there are too few to measure one. */
#define LEAST_DRIFT 0.01      /* Of the total, when most instructions took as long as before. */
#define ROW_DRIFT_FLOOR 0.001 /* Of the total, for each row: the smallest vary most. */

/* A side whose middle half of runs agree to within this fraction is on a machine that does not drift. */
#define STEADY_SPREAD 0.0005

/* The rows of both sides that have one name. */
typedef struct row_pair {
    const ets_row *rows[ETS_SIDE_COUNT];
    ets_series series[ETS_SIDE_COUNT];
    double calls[ETS_SIDE_COUNT], means[ETS_SIDE_COUNT];
} row_pair;

typedef ETS_LIST(row_pair) row_pairs;

/* A side's batches, for series of one stride. */
typedef struct strided_batches {
    size_t stride;
    ets_batches batches;
} strided_batches;

typedef struct comparison {
    ets_arena *arena; /* Closed when the table is done. */
    const ets_diff_table *table;
    double *scratch;
    /* The share of one process's drift variance that is left in each side's level. */
    double drift_weights[ETS_SIDE_COUNT];
    strided_batches latest[ETS_SIDE_COUNT];
} comparison;

static size_t run_count(const ets_diff_table *table, ets_side side) {
    return table->sides[side].table ? table->sides[side].table->times->runs.count : 0;
}

static size_t sample_count(size_t runs, size_t stride) {
    return (runs + stride - 1) / stride;
}

/* A report keeps apart rows of one name but different kinds. A diff cannot, as lowering changes kinds. */
static void add_to_pair(ets_arena *arena, row_pair *pair, ets_side side, const ets_row *row,
                        const ets_time_table *times) {
    pair->calls[side] += row->calls;
    for (size_t i = 0; i < row->parts.count; i++) {
        pair->means[side] += times->rows.items[row->parts.items[i]].mean;
    }
    if (!pair->rows[side]) {
        pair->rows[side] = row;
        pair->series[side] = row->series;
        return;
    }
    size_t count = sample_count(times->runs.count, row->series.stride);
    double *sums = ETS_NEW(arena, double, count);
    for (size_t i = 0; i < count; i++) {
        sums[i] = pair->series[side].items[i] + row->series.items[i];
    }
    pair->series[side].items = sums;
}

/* A backend may number its events anew at any edit of the model, so they are known by their module. */
static const char *placed_name(ets_arena *arena, const ets_row *row, const ets_time_table *times) {
    const char *op = times->rows.items[row->parts.items[0]].site->op;
    bool has_module = row->label.modules.count && row->label.attribution > ETS_ATTRIBUTION_INSERTED;
    return has_module ? ets_format(arena, "%s %s", op, ets_innermost_path(row->label.modules.items[0]))
                      : row->name;
}

/* A program calls an operator "aten::add.out", and a trace alone "add.out". */
static const char *pairing_name(const ets_report_table *const tables[ETS_SIDE_COUNT], ets_grouping by,
                                const ets_row *row) {
    bool is_operator = (by == ETS_BY_OP || by == ETS_BY_INSTRUCTION) && row->kind == ETS_ROW_KERNEL;
    bool one_has_program =
        !tables[ETS_SIDE_BASE]->group->method.plan != !tables[ETS_SIDE_NEW]->group->method.plan;
    const char *name = row->name ? row->name : "";
    return is_operator && one_has_program ? ets_after_last(name, ':') : name;
}

static row_pairs pair_rows(ets_arena *arena, const ets_report_table *const tables[ETS_SIDE_COUNT],
                           ets_grouping by) {
    row_pairs pairs = {0};
    ets_keys keys = {0}, names = {0};
    const char **matches[ETS_SIDE_COUNT] = {0};
    if (by == ETS_BY_SOURCE) {
        ets_match_lines(arena, tables, matches);
    }
    for (ets_side side = 0; side < ETS_SIDE_COUNT; side++) {
        for (size_t i = 0; i < tables[side]->rows.count; i++) {
            const ets_row *row = &tables[side]->rows.items[i];
            bool placed = by == ETS_BY_INSTRUCTION;
            const char *name = pairing_name(tables, by, row);
            if (by == ETS_BY_SOURCE && matches[side][i]) {
                name = matches[side][i];
            } else if (placed && row->section == ETS_SECTION_OWN_UNIT) {
                name = placed_name(arena, row, tables[side]->times);
            }
            const uint32_t key[] = {ets_keys_add_text(arena, &names, name), (uint32_t)row->unit,
                                    ets_row_is_counted(row), placed ? (uint32_t)row->chain : 0,
                                    placed ? (uint32_t)row->instruction : 0};
            uint32_t number = ets_keys_add(arena, &keys, key, sizeof key);
            if (number >= pairs.count) {
                ETS_PUSH(arena, pairs, (row_pair){0});
            }
            add_to_pair(arena, &pairs.items[number], side, row, tables[side]->times);
        }
    }
    return pairs;
}

static ets_level level_of(comparison *work, ets_side side, ets_series series) {
    strided_batches *latest = &work->latest[side];
    if (!series.items) {
        return (ets_level){0};
    }
    if (latest->stride != series.stride) {
        size_t count = sample_count(run_count(work->table, side), series.stride);
        uint32_t *processes = ETS_NEW(work->arena, uint32_t, count);
        ets_keys seen = {0};
        for (size_t i = 0; i < count; i++) {
            const uint32_t *process = &work->table->sides[side].processes[i * series.stride];
            processes[i] = ets_keys_add(work->arena, &seen, process, sizeof *process);
        }
        *latest = (strided_batches){series.stride, ets_make_batches(work->arena, processes, count)};
    }
    return ets_measure_level(&latest->batches, series.items, work->scratch);
}

static double drift_weight(const comparison *work, ets_side side) {
    const ets_diff_side *runs = &work->table->sides[side];
    size_t count = run_count(work->table, side);
    if (count == 0 || runs->process_count >= ETS_LEAST_PROCESSES || work->table->is_paired) {
        return 0;
    }
    memcpy(work->scratch, runs->table->times->totals, count * sizeof(double));
    ets_sort_samples(work->scratch, count);
    double lower = ets_percentile(work->scratch, count, 25), upper = ets_percentile(work->scratch, count, 75);
    return upper - lower <= STEADY_SPREAD * lower ? 0 : 1 / (double)runs->process_count;
}

typedef struct weighted_change {
    double relative, weight;
} weighted_change;

static int by_relative_change(const void *a, const void *b) {
    return ETS_COMPARE(((const weighted_change *)a)->relative, ((const weighted_change *)b)->relative);
}

/* A slower machine slows every instruction, and a slower model only some. So the change of the median
 * instruction, weighted by time, shows how much the machine may have drifted. */
static double gauge_drift(comparison *work, const ets_report_table *const by_instruction[]) {
    row_pairs pairs = pair_rows(work->arena, by_instruction, ETS_BY_INSTRUCTION);
    ETS_LIST(weighted_change) changes = {0};
    double remaining = 0;
    for (size_t i = 0; i < pairs.count; i++) {
        const row_pair *pair = &pairs.items[i];
        double base = level_of(work, ETS_SIDE_BASE, pair->series[ETS_SIDE_BASE]).value;
        if (base > 0 && ets_row_is_counted(pair->rows[ETS_SIDE_BASE])) {
            double changed = level_of(work, ETS_SIDE_NEW, pair->series[ETS_SIDE_NEW]).value;
            ETS_PUSH(work->arena, changes, (weighted_change){fabs(changed / base - 1), base});
            remaining += base / 2;
        }
    }
    ETS_SORT(changes, by_relative_change);
    double median = ETS_MOST_DRIFT;
    for (size_t i = 0; i < changes.count && remaining > 0; i++) {
        median = changes.items[i].relative;
        remaining -= changes.items[i].weight;
    }
    /* With half of the machine's change as a standard deviation, the margin covers somewhat more than all of
     * it. */
    return fmin(fmax(median, LEAST_DRIFT), fmax(ETS_MOST_DRIFT, fabs(work->table->machine_change) / 2));
}

static ets_change_verdict judge(const ets_change *change) {
    if (isnan(change->levels[ETS_SIDE_BASE])) {
        return ETS_CHANGE_ADDED;
    }
    if (isnan(change->levels[ETS_SIDE_NEW])) {
        return ETS_CHANGE_REMOVED;
    }
    if (isnan(change->low)) {
        return ETS_CHANGE_TOO_FEW_RUNS;
    }
    return change->low > 0 ? ETS_CHANGE_SLOWER : change->high < 0 ? ETS_CHANGE_FASTER : ETS_CHANGE_NOISE;
}

/* Only those runs that both series have are paired. A side that lacks the row counts as 0. */
static ets_change measure_pairs(const comparison *work, const ets_series series[ETS_SIDE_COUNT],
                                double risk) {
    ets_arena *scratch = ets_arena_open_child(work->arena);
    size_t runs = ETS_MIN(run_count(work->table, ETS_SIDE_BASE), run_count(work->table, ETS_SIDE_NEW));
    size_t strides[] = {ETS_MAX(series[0].stride, 1), ETS_MAX(series[1].stride, 1)};
    size_t step = strides[0] == strides[1] ? strides[0] : strides[0] * strides[1],
           count = sample_count(runs, step);
    double *samples[ETS_SIDE_COUNT];
    for (ets_side side = 0; side < ETS_SIDE_COUNT; side++) {
        samples[side] = ETS_NEW(scratch, double, count);
        for (size_t i = 0; series[side].items && i < count; i++) {
            samples[side][i] = fmax(series[side].items[i * step / strides[side]], 0);
        }
    }
    ets_paired_change pairs =
        ets_compare_pairs(samples[ETS_SIDE_BASE], samples[ETS_SIDE_NEW], count, risk, work->scratch);
    ets_arena_close(scratch);
    ets_change change = {
        .levels = {series[ETS_SIDE_BASE].items ? pairs.base : NAN,
                   series[ETS_SIDE_NEW].items ? pairs.base + pairs.amount.value : NAN},
        .amount = pairs.amount.value,
        .low = pairs.amount.low,
        .high = pairs.amount.high,
        .margin = (pairs.amount.high - pairs.amount.low) / 2,
        .relative = isfinite(pairs.relative.value) ? pairs.relative.value : NAN,
        .relative_low = isfinite(pairs.relative.high) ? pairs.relative.low : NAN,
        .relative_high = isfinite(pairs.relative.high) ? pairs.relative.high : NAN,
    };
    change.verdict = judge(&change);
    return change;
}

/* One slow process widens the usual interval until it hides anything. But if every process of one side beats
 * every process of the other, their order alone may be too unlikely to be luck (Mann and Whitney's test), and
 * the change then lies between the nearest pair's and the furthest's. */
static void try_ranks(const comparison *work, ets_level base, ets_level changed, double risk,
                      ets_change *change) {
    size_t counts[] = {work->latest[ETS_SIDE_BASE].batches.processes,
                       work->latest[ETS_SIDE_NEW].batches.processes};
    double chance = 2; /* It becomes 2 / C(m + n, m), for either side coming wholly first. */
    for (size_t i = 1; i <= counts[0]; i++) {
        chance *= (double)i / (double)(counts[1] + i);
    }
    bool is_apart = changed.lowest > base.highest || changed.highest < base.lowest;
    if (ETS_MIN(counts[0], counts[1]) >= ETS_LEAST_PROCESSES && chance <= risk / 4 && is_apart &&
        base.lowest > 0) {
        change->low = changed.lowest - base.highest;
        change->high = changed.highest - base.lowest;
        change->margin = (change->high - change->low) / 2;
        change->relative_low = changed.lowest / base.highest - 1;
        change->relative_high = changed.highest / base.lowest - 1;
        change->verdict = judge(change);
    }
}

/* A process is taken to stray by `drift` of the level and, apart from that, by the amount `fixed_drift`. */
static ets_change measure_change(comparison *work, const ets_series series[ETS_SIDE_COUNT], double drift,
                                 double fixed_drift, double risk) {
    if (work->table->is_paired && run_count(work->table, ETS_SIDE_BASE) &&
        run_count(work->table, ETS_SIDE_NEW)) {
        return measure_pairs(work, series, risk);
    }
    ets_change change = {0};
    ets_level levels[ETS_SIDE_COUNT];
    bool enough_runs = true;
    for (ets_side side = 0; side < ETS_SIDE_COUNT; side++) {
        levels[side] = level_of(work, side, series[side]);
        change.levels[side] = series[side].items ? levels[side].value : NAN;
        levels[side].assumed =
            work->drift_weights[side] * (pow(drift * levels[side].value, 2) + fixed_drift * fixed_drift);
        enough_runs = enough_runs && run_count(work->table, side) >= ETS_LEAST_RUNS;
    }
    ets_level base = levels[ETS_SIDE_BASE], changed = levels[ETS_SIDE_NEW];
    ets_intervals intervals =
        enough_runs ? ets_compare_levels(base, changed, risk) : (ets_intervals){NAN, NAN, NAN};
    change.amount = changed.value - base.value;
    change.margin = intervals.margin;
    change.low = change.amount - change.margin;
    change.high = change.amount + change.margin;
    change.relative = base.value > 0 ? change.amount / base.value : NAN;
    change.relative_low = intervals.ratio_low - 1;
    change.relative_high = intervals.ratio_high - 1;
    change.verdict = judge(&change);
    if (change.verdict == ETS_CHANGE_NOISE) {
        try_ranks(work, base, changed, risk, &change);
    }
    return change;
}

static int largest_first(const void *left, const void *right) {
    const ets_diff_row *a = left, *b = right;
    if (a->row->section != b->row->section) {
        return ETS_COMPARE(a->row->section, b->row->section);
    }
    if (a->row->unit != b->row->unit) {
        return ETS_COMPARE(a->row->unit, b->row->unit);
    }
    if (fabs(a->change.amount) != fabs(b->change.amount)) {
        return ETS_COMPARE(fabs(b->change.amount), fabs(a->change.amount));
    }
    if (a->row->typical != b->row->typical) {
        return ETS_COMPARE(b->row->typical, a->row->typical);
    }
    int by_name = strcmp(a->row->name ? a->row->name : "", b->row->name ? b->row->name : "");
    return by_name ? by_name : ETS_COMPARE(a->row->instruction, b->row->instruction);
}

static void compare_rows(ets_arena *arena, comparison *work, ets_diff_table *table, ets_grouping by) {
    const ets_report_table *tables[] = {table->sides[ETS_SIDE_BASE].table, table->sides[ETS_SIDE_NEW].table};
    row_pairs pairs = pair_rows(work->arena, tables, by);
    ETS_RESERVE(arena, table->rows, pairs.count);
    for (size_t i = 0; i < pairs.count; i++) {
        const row_pair *pair = &pairs.items[i];
        ets_diff_row row = {pair->rows[pair->rows[ETS_SIDE_NEW] ? ETS_SIDE_NEW : ETS_SIDE_BASE]};
        for (ets_side side = 0; side < ETS_SIDE_COUNT; side++) {
            row.calls[side] = pair->calls[side];
            row.means[side] = pair->rows[side] ? pair->means[side] : NAN;
        }
        double fixed_drift =
            ets_row_is_counted(row.row) ? ROW_DRIFT_FLOOR * table->total.levels[ETS_SIDE_BASE] : 0;
        double drift = row.row->kind == ETS_ROW_COUNTER ? 0 : fmax(ETS_MOST_DRIFT, table->drift);
        row.change =
            measure_change(work, pair->series, drift, fixed_drift, ETS_DIFF_RISK / (double)pairs.count);
        ETS_PUSH(arena, table->rows, row);
    }
    ETS_SORT(table->rows, largest_first);
}

void ets_compare_sides(ets_arena *arena, ets_diff_table *table, ets_grouping by,
                       const ets_report_table *const by_instruction[ETS_SIDE_COUNT]) {
    size_t base_runs = run_count(table, ETS_SIDE_BASE), new_runs = run_count(table, ETS_SIDE_NEW);
    ets_arena *scratch = ets_arena_open_child(arena);
    comparison work = {scratch, table, ETS_NEW(scratch, double, ETS_MAX(base_runs, new_runs))};
    ets_series totals[ETS_SIDE_COUNT];
    for (ets_side side = 0; side < ETS_SIDE_COUNT; side++) {
        work.drift_weights[side] = drift_weight(&work, side);
        totals[side] =
            (ets_series){run_count(table, side) > 0 ? table->sides[side].table->times->totals : NULL, 1};
    }
    bool comparable = base_runs > 0 && new_runs > 0;
    if (comparable && work.drift_weights[ETS_SIDE_BASE] + work.drift_weights[ETS_SIDE_NEW] > 0) {
        table->drift = gauge_drift(&work, by_instruction);
    }
    table->total = measure_change(&work, totals, table->drift, 0, ETS_DIFF_RISK);
    if (comparable) {
        compare_rows(arena, &work, table, by);
    } else {
        /* A method that has no run to count on one side has not become free there. */
        table->total.amount = table->total.relative = NAN;
        if (table->sides[ETS_SIDE_BASE].table && table->sides[ETS_SIDE_NEW].table) {
            table->total.verdict = ETS_CHANGE_TOO_FEW_RUNS;
        }
    }
    ets_arena_close(scratch);
}
