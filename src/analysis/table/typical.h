/* Typical time: a row's time with stalls left out. docs/report.md gives the reasons for the method. */
#ifndef ETS_ANALYSIS_TABLE_TYPICAL_H
#define ETS_ANALYSIS_TABLE_TYPICAL_H

#include "analysis/table/table.h"

/* A decoding step is among the earliest quarter by position, the latest, or neither. Other runs are neither.
 */
typedef enum ets_stretch {
    ETS_MIDDLE_STEPS,
    ETS_EARLY_STEPS,
    ETS_LATE_STEPS,
    ETS_STRETCH_COUNT,
} ets_stretch;

/* What is summed for one row as the runs go by. */
typedef struct ets_row_tally {
    double median; /* From a sample of the runs. */
    double sums[ETS_STRETCH_COUNT];
    uint32_t counts[ETS_STRETCH_COUNT]; /* These two are of the times that were not slow. */
    uint32_t slow_count;
    double slow_sum, slow_squares;
    bool is_counted; /* As its site is. */
} ets_row_tally;

/* The time that one run lost in slow rows, and the row that lost the most. */
typedef struct ets_run_loss {
    float time;
    uint32_t row;
} ets_run_loss;

/* Begins the tally from the row's times in a sample of runs, which it sorts, and returns the limit above
 * which a time is slow. `run_time` is that of a run with no stall. */
double ets_find_slow_limit(ets_row_tally *tally, const ets_site *site, double *times, size_t count,
                           double run_time);

/* Gives the table and its rows their typical times, growth and stalls. `losses` has one for each of its runs.
 */
void ets_settle_typical_times(ets_arena *scratch, ets_time_table *table, const ets_row_tally *tallies,
                              const ets_run_loss *losses);

#endif
