/* Medians ignore stalls, but do not add up: XNNPACK rounds each kernel down to a microsecond, so many have a
 * median of 0. Means add up, but one stall of 10 ms decides them. So a row's typical time is its mean over
 * the runs in which it was not slow. */
#include "analysis/table/typical.h"

#include <assert.h>
#include <math.h>

enum {
    FEWEST_FOR_A_LIMIT = 3,
    FEWEST_RECURRENCES = 3,
    MOST_RECURRENT_ROWS = 256,
};

/* A run counts as stalled if it lost this part of a typical run's time. */
static const double notable_loss = 0.25;

double ets_find_slow_limit(ets_row_tally *tally, const ets_site *site, double *times, size_t count,
                           double run_time) {
    ets_sort_samples(times, count);
    tally->is_counted = site->counted;
    tally->median = ets_percentile(times, count, 50);
    /* The fast side shows the row's own spread, since nothing makes a row faster. */
    double spread = tally->median - ets_percentile(times, count, 10);
    double margin = fmax(fabs(tally->median) / 2, 3 * spread);
    /* A small row may double without mattering, or by a tick of its clock. An interrupt takes up to 100 us.
     */
    double least =
        site->unit == ETS_UNIT_NS ? fmax(fmin(run_time / 100, 100e3), 2e3) : fmax(run_time / 100, 2);
    bool is_time = site->unit != ETS_UNIT_BYTES && site->unit != ETS_UNIT_COUNT;
    return is_time && count >= FEWEST_FOR_A_LIMIT ? tally->median + fmax(margin, site->counted ? least : 2)
                                                  : INFINITY;
}

static double lost_time(const ets_site_time *row) {
    return row->site->counted ? row->slow_runs * (row->slow_time - row->usual_time) : 0;
}

/* How many times `other` was slow by about as much as `row` is, or more. */
static double like_stalls(const ets_site_time *row, const ets_site_time *other) {
    double stalls = lost_time(other) / (row->slow_time - row->usual_time);
    return ETS_MIN(stalls, (double)other->slow_runs);
}

/* A stall lands on whatever is running, so a row's part of the stalls is about its part of the time. This
 * bounds the chance that it gets `own` of `all` by luck (Chernoff's bound on a binomial tail). */
static double chance_of(double own, double all, double share) {
    double part = own / all;
    double divergence =
        part * log(part / share) + (part < 1 ? (1 - part) * log((1 - part) / (1 - share)) : 0);
    return part > share ? exp(-all * divergence) : 1;
}

static bool is_beyond_chance(const ets_time_table *table, const ets_site_time *row,
                             const ets_row_tally *tally) {
    double own = row->slow_runs, all = 0;
    for (size_t i = 0; i < table->rows.count; i++) {
        all += like_stalls(row, &table->rows.items[i]);
    }
    all = fmax(all, own);
    double share = fmin(fmax(row->typical / table->typical, 0.001), 0.999);
    /* A row that is most of the run gets most stalls anyway. But stalls are not all of one length. */
    double variance = tally->slow_squares / own - row->slow_time * row->slow_time;
    bool is_regular = own >= 5 && variance <= pow(0.1 * (row->slow_time - row->usual_time), 2);
    return own / all >= fmin(4 * share, 0.9) &&
           (chance_of(own, all, share) <= 1e-3 || (is_regular && own >= 0.9 * all));
}

/* How many of a row's slow runs matter: all if they lost alike, and 1 if one lost far more than the rest. */
static double count_alike(const ets_site_time *row, const ets_row_tally *tally) {
    double usual = row->usual_time, lost = lost_time(row);
    return lost * lost / (tally->slow_squares - 2 * usual * tally->slow_sum + row->slow_runs * usual * usual);
}

static int most_lost_first(const void *a, const void *b) {
    return ETS_COMPARE(lost_time(*(ets_site_time *const *)b), lost_time(*(ets_site_time *const *)a));
}

/* On a busy machine stalls also favour some places, such as one where threads wait for each other. So no row
 * is blamed while stalls of its size keep landing on rows that are not suspected. */
static void find_recurrent_rows(ets_arena *scratch, ets_time_table *table, const ets_row_tally *tallies) {
    ETS_LIST(ets_site_time *) suspects = {0};
    for (size_t i = 0; i < table->rows.count; i++) {
        ets_site_time *row = &table->rows.items[i];
        if (row->slow_runs >= ETS_MAX(FEWEST_RECURRENCES, table->runs.count / 100) && lost_time(row) > 0 &&
            count_alike(row, &tallies[i]) >= 0.75 * row->slow_runs) {
            ETS_PUSH(scratch, suspects, row);
        }
    }
    ETS_SORT(suspects, most_lost_first);
    suspects.count = ETS_MIN(suspects.count, (size_t)MOST_RECURRENT_ROWS);
    bool *is_suspected = ETS_NEW(scratch, bool, table->rows.count);
    for (size_t i = 0; i < suspects.count; i++) {
        ptrdiff_t row = suspects.items[i] - table->rows.items;
        is_suspected[row] = is_beyond_chance(table, suspects.items[i], &tallies[row]);
    }
    for (size_t i = 0; i < suspects.count; i++) {
        ets_site_time *row = suspects.items[i];
        double elsewhere = 0;
        for (size_t j = 0; j < table->rows.count; j++) {
            elsewhere += is_suspected[j] ? 0 : like_stalls(row, &table->rows.items[j]);
        }
        row->is_recurrent =
            is_suspected[row - table->rows.items] && elsewhere < fmax(2, row->slow_runs / 8.0);
    }
}

static double mean_in(const ets_row_tally *tally, ets_stretch stretch) {
    return tally->counts[stretch] ? tally->sums[stretch] / tally->counts[stretch] : NAN;
}

/* The machine may change speed between the earliest steps and the latest. Most rows do the same work at any
 * position, so the median of their changes shows the machine's, and only what goes beyond it is growth. */
static void find_growth(ets_arena *scratch, ets_time_table *table, const ets_row_tally *tallies) {
    double *ratios = ETS_NEW(scratch, double, table->rows.count);
    size_t count = 0;
    for (size_t i = 0; i < table->rows.count; i++) {
        double ratio = mean_in(&tallies[i], ETS_LATE_STEPS) / mean_in(&tallies[i], ETS_EARLY_STEPS);
        if (table->rows.items[i].site->counted && isfinite(ratio) && ratio > 0) {
            ratios[count++] = ratio;
        }
    }
    ets_sort_samples(ratios, count);
    double machine = count >= FEWEST_FOR_A_LIMIT ? ratios[(count - 1) / 2] : 1;
    for (size_t i = 0; i < table->rows.count; i++) {
        double rise = mean_in(&tallies[i], ETS_LATE_STEPS) / machine - mean_in(&tallies[i], ETS_EARLY_STEPS);
        table->rows.items[i].growth = isnan(rise) || table->rows.items[i].has_fixed_work
                                          ? 0
                                          : rise / (table->late_position - table->early_position);
    }
}

static void count_stalls(ets_time_table *table, const ets_run_loss *losses) {
    ets_stalls *stalls = &table->stalls;
    for (size_t i = 0; i < table->runs.count; i++) {
        double lost = losses[i].time;
        if (lost > notable_loss * fabs(table->typical) && !table->rows.items[losses[i].row].is_recurrent) {
            stalls->runs++;
            stalls->time += lost;
            stalls->worst_run = lost > stalls->worst ? table->runs.items[i] : stalls->worst_run;
            stalls->worst = fmax(stalls->worst, lost);
            stalls->has_first_run |= i == 0;
        }
    }
}

static double sum_typical(const ets_time_table *table) {
    double sum = 0;
    for (size_t i = 0; i < table->rows.count; i++) {
        const ets_site_time *row = &table->rows.items[i];
        sum += row->site->counted ? row->typical : 0;
    }
    return sum;
}

void ets_settle_typical_times(ets_arena *scratch, ets_time_table *table, const ets_row_tally *tallies,
                              const ets_run_loss *losses) {
    double runs = (double)table->runs.count;
    for (size_t i = 0; i < table->rows.count; i++) {
        const ets_row_tally *tally = &tallies[i];
        ets_site_time *row = &table->rows.items[i];
        double sum = 0, count = 0;
        for (ets_stretch stretch = 0; stretch < ETS_STRETCH_COUNT; stretch++) {
            sum += tally->sums[stretch];
            count += tally->counts[stretch];
        }
        row->slow_runs = tally->slow_count;
        row->usual_time = count > 0 ? sum / count : 0;
        row->slow_time = row->slow_runs ? tally->slow_sum / row->slow_runs : 0;
        row->mean = (sum + tally->slow_sum) / runs;
        /* A row in a branch is absent from some runs, and counts as 0 in those. */
        row->typical = (sum + row->usual_time * row->slow_runs) / runs;
        assert(row->typical <= row->mean + 1e-9 * (fabs(row->mean) + 1));
    }
    table->typical = sum_typical(table);
    find_recurrent_rows(scratch, table, tallies);
    for (size_t i = 0; i < table->rows.count; i++) {
        ets_site_time *row = &table->rows.items[i];
        row->typical = row->is_recurrent ? row->mean : row->typical;
    }
    table->typical = sum_typical(table);
    count_stalls(table, losses);
    if (table->late_position > table->early_position) {
        find_growth(scratch, table, tallies);
    }
}
