#include "analysis/diff/diff_table.h"

#include <math.h>
#include <string.h>

#include "analysis/numerics/statistics.h"

/* Standard deviations between processes that are assumed where there are too few to measure one. */
#define LEAST_DRIFT 0.01      /* Of the total, when most instructions took as long as before. */
#define ROW_DRIFT_FLOOR 0.001 /* Of the total, for each row: the smallest vary most. */

/* A side whose middle half of runs agree to within this fraction is on a machine that does not drift. */
#define STEADY_SPREAD 0.0005

/* The rows of both sides that have one name. */
typedef struct row_pair {
    const ets_row *rows[ETS_SIDE_COUNT];
    const double *samples[ETS_SIDE_COUNT];
    double calls[ETS_SIDE_COUNT];
} row_pair;

typedef ETS_LIST(row_pair) row_pairs;

typedef struct comparison {
    ets_arena *arena;
    const ets_diff_table *table;
    double *scratch;
    /* The share of one process's drift variance that is left in each side's level. */
    double drift_weights[ETS_SIDE_COUNT];
} comparison;

static size_t run_count(const ets_diff_table *table, ets_side side) {
    return table->sides[side].batches.order.count;
}

/* A report keeps apart rows of one name but different kinds. A diff cannot, as lowering changes kinds. */
static void add_to_pair(ets_arena *arena, row_pair *pair, ets_side side, const ets_row *row, size_t runs) {
    pair->calls[side] += row->calls;
    if (!pair->rows[side]) {
        pair->rows[side] = row;
        pair->samples[side] = row->samples;
        return;
    }
    double *sums = ETS_NEW(arena, double, runs);
    for (size_t i = 0; i < runs; i++) {
        sums[i] = pair->samples[side][i] + row->samples[i];
    }
    pair->samples[side] = sums;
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
    for (ets_side side = 0; side < ETS_SIDE_COUNT; side++) {
        for (size_t i = 0; i < tables[side]->rows.count; i++) {
            const ets_row *row = &tables[side]->rows.items[i];
            bool placed = by == ETS_BY_INSTRUCTION;
            const uint32_t key[] = {ets_keys_add_text(arena, &names, pairing_name(tables, by, row)),
                                    (uint32_t)row->unit, row->counted, placed ? (uint32_t)row->chain : 0,
                                    placed ? (uint32_t)row->instruction : 0};
            uint32_t number = ets_keys_add(arena, &keys, key, sizeof key);
            if (number >= pairs.count) {
                ETS_PUSH(arena, pairs, (row_pair){0});
            }
            add_to_pair(arena, &pairs.items[number], side, row, tables[side]->runs.count);
        }
    }
    return pairs;
}

static ets_level level_of(const comparison *work, ets_side side, const double *samples) {
    return samples ? ets_measure_level(&work->table->sides[side].batches, samples, work->scratch)
                   : (ets_level){0};
}

static double drift_weight(const comparison *work, ets_side side) {
    const ets_diff_side *runs = &work->table->sides[side];
    size_t count = run_count(work->table, side);
    if (count == 0 || runs->batches.processes >= ETS_LEAST_PROCESSES) {
        return 0;
    }
    memcpy(work->scratch, runs->table->totals, count * sizeof(double));
    ets_sort_samples(work->scratch, count);
    double lower = ets_percentile(work->scratch, count, 25), upper = ets_percentile(work->scratch, count, 75);
    return upper - lower <= STEADY_SPREAD * lower ? 0 : 1 / (double)runs->batches.processes;
}

typedef struct weighted_change {
    double relative, weight;
} weighted_change;

static int by_relative_change(const void *a, const void *b) {
    return ETS_COMPARE(((const weighted_change *)a)->relative, ((const weighted_change *)b)->relative);
}

/* A slower machine slows every instruction, and a slower model only some. So the change of the median
 * instruction, weighted by time, shows how much the machine may have drifted. */
static double gauge_drift(const comparison *work, const ets_report_table *const by_instruction[]) {
    ets_arena *scratch = ets_arena_open_child(work->arena);
    row_pairs pairs = pair_rows(scratch, by_instruction, ETS_BY_INSTRUCTION);
    ETS_LIST(weighted_change) changes = {0};
    double remaining = 0;
    for (size_t i = 0; i < pairs.count; i++) {
        const row_pair *pair = &pairs.items[i];
        double base = level_of(work, ETS_SIDE_BASE, pair->samples[ETS_SIDE_BASE]).value;
        if (base > 0 && pair->rows[ETS_SIDE_BASE]->counted) {
            double changed = level_of(work, ETS_SIDE_NEW, pair->samples[ETS_SIDE_NEW]).value;
            ETS_PUSH(scratch, changes, (weighted_change){fabs(changed / base - 1), base});
            remaining += base / 2;
        }
    }
    ETS_SORT(changes, by_relative_change);
    double median = ETS_MOST_DRIFT;
    for (size_t i = 0; i < changes.count && remaining > 0; i++) {
        median = changes.items[i].relative;
        remaining -= changes.items[i].weight;
    }
    ets_arena_close(scratch);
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

/* A process is taken to stray by `drift` of the level and, apart from that, by the amount `floor`. */
static ets_change measure_change(const comparison *work, const double *const samples[ETS_SIDE_COUNT],
                                 double drift, double floor, double risk) {
    ets_change change = {0};
    ets_level levels[ETS_SIDE_COUNT];
    bool enough_runs = true;
    for (ets_side side = 0; side < ETS_SIDE_COUNT; side++) {
        levels[side] = level_of(work, side, samples[side]);
        change.levels[side] = samples[side] ? levels[side].value : NAN;
        levels[side].assumed =
            work->drift_weights[side] * (pow(drift * levels[side].value, 2) + floor * floor);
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
    return change;
}

static int largest_first(const void *left, const void *right) {
    const ets_diff_row *a = left, *b = right;
    if (a->row->counted != b->row->counted) {
        return ETS_COMPARE(b->row->counted, a->row->counted);
    }
    if (a->row->unit != b->row->unit) {
        return ETS_COMPARE(a->row->unit, b->row->unit);
    }
    if (fabs(a->change.amount) != fabs(b->change.amount)) {
        return ETS_COMPARE(fabs(b->change.amount), fabs(a->change.amount));
    }
    if (a->row->self.mean != b->row->self.mean) {
        return ETS_COMPARE(b->row->self.mean, a->row->self.mean);
    }
    int by_name = strcmp(a->row->name ? a->row->name : "", b->row->name ? b->row->name : "");
    return by_name ? by_name : ETS_COMPARE(a->row->instruction, b->row->instruction);
}

static void compare_rows(const comparison *work, ets_diff_table *table, ets_grouping by) {
    const ets_report_table *tables[] = {table->sides[ETS_SIDE_BASE].table, table->sides[ETS_SIDE_NEW].table};
    row_pairs pairs = pair_rows(work->arena, tables, by);
    for (size_t i = 0; i < pairs.count; i++) {
        const row_pair *pair = &pairs.items[i];
        ets_diff_row row = {pair->rows[pair->rows[ETS_SIDE_NEW] ? ETS_SIDE_NEW : ETS_SIDE_BASE]};
        for (ets_side side = 0; side < ETS_SIDE_COUNT; side++) {
            row.calls[side] = pair->calls[side];
            row.means[side] =
                pair->samples[side] ? ets_mean(pair->samples[side], run_count(table, side)) : NAN;
        }
        double floor = row.row->counted ? ROW_DRIFT_FLOOR * table->total.levels[ETS_SIDE_BASE] : 0;
        double drift = row.row->kind == ETS_ROW_COUNTER ? 0 : fmax(ETS_MOST_DRIFT, table->drift);
        row.change = measure_change(work, pair->samples, drift, floor, ETS_DIFF_RISK / (double)pairs.count);
        ETS_PUSH(work->arena, table->rows, row);
    }
    ETS_SORT(table->rows, largest_first);
}

void ets_compare_sides(ets_arena *arena, ets_diff_table *table, ets_grouping by,
                       const ets_report_table *const by_instruction[ETS_SIDE_COUNT]) {
    size_t base_runs = run_count(table, ETS_SIDE_BASE), new_runs = run_count(table, ETS_SIDE_NEW);
    comparison work = {arena, table, ETS_NEW(arena, double, ETS_MAX(base_runs, new_runs))};
    const double *totals[ETS_SIDE_COUNT];
    for (ets_side side = 0; side < ETS_SIDE_COUNT; side++) {
        work.drift_weights[side] = drift_weight(&work, side);
        totals[side] = run_count(table, side) > 0 ? table->sides[side].table->totals : NULL;
    }
    bool comparable = base_runs > 0 && new_runs > 0;
    if (comparable && work.drift_weights[ETS_SIDE_BASE] + work.drift_weights[ETS_SIDE_NEW] > 0) {
        table->drift = gauge_drift(&work, by_instruction);
    }
    table->total = measure_change(&work, totals, table->drift, 0, ETS_DIFF_RISK);
    if (comparable) {
        compare_rows(&work, table, by);
        return;
    }
    /* A method that has no run to count on one side has not become free there. */
    table->total.amount = table->total.relative = NAN;
    if (table->sides[ETS_SIDE_BASE].table && table->sides[ETS_SIDE_NEW].table) {
        table->total.verdict = ETS_CHANGE_TOO_FEW_RUNS;
    }
}
