/* The one table. For each kind of run it has a row for each site, with its label, its work and its times.
 * Every report, finding, diff and page is a filter and a grouping of these rows, so they cannot disagree.
 *
 * It is made in three steps. ets_plan_tables finds the kinds and their rows. The caller then says how it will
 * group the rows, with ets_add_row_sums. Last, ets_measure_tables reads each run once, folds it in and
 * forgets it. Typical times add up, so they need no grouping to be known beforehand; percentiles do. */
#ifndef ETS_ANALYSIS_TABLE_TABLE_H
#define ETS_ANALYSIS_TABLE_TABLE_H

#include "analysis/numerics/distribution.h"
#include "analysis/table/kinds.h"

enum {
    ETS_FEWEST_RUNS_FOR_P99 = 100,
    /* Room for this many rows is made at once. A list that grew would leave its earlier copies in the arena,
     * which doubles the memory for a trace with thousands of small tables. */
    ETS_ROWS_OF_A_SMALL_TABLE = 64,
};

/* A row. Its amounts are for one run, over all the site's calls in it, and its times are self times. */
typedef struct ets_site_time {
    const ets_site *site;
    ets_label label; /* The site's, with the shapes that ran. */
    double calls;
    double flops, bytes; /* 0 if unknown. */
    bool has_fixed_work; /* It is known to do the same in every run, so it cannot grow. */
    double mean;
    double typical; /* The mean with stalls left out. */
    double growth;  /* How much longer it takes for each token of position; 0 if it does not grow. */

    /* The runs in which it took far longer than it usually does. They are stalls, unless it `is_recurrent`.
     */
    uint32_t slow_runs;
    double usual_time, slow_time; /* Its means in the other runs, and in those. */
    bool is_recurrent;
} ets_site_time;

/* The time of groups of rows in each run. */
typedef struct ets_row_sums {
    size_t count;
    /* Each sum's time in every `stride`th run, one sum after another. The stride is 1 unless there are too
     * many runs to keep, and then there are distributions of them all too. */
    double *samples;
    size_t stride, sample_count;
    ets_distribution *distributions;
    /* The run in hand is added up in several lanes for each sum, if it has many rows, so that one addition
     * need not wait for the one before. The last lane takes the rows that are in no sum. */
    double *lanes;
    size_t lanes_per_sum;
    const uint32_t *lane_of_row;
} ets_row_sums;

typedef struct ets_stalls {
    size_t runs;        /* Those that stalls made a good deal longer. */
    double time, worst; /* That was lost in them all, and in one. */
    uint32_t worst_run;
    bool has_first_run;
} ets_stalls;

typedef struct ets_time_table {
    ets_run_kind kind;
    ets_indices runs;                 /* Those in the statistics. */
    size_t left_out[ETS_STATE_COUNT]; /* Runs that are not complete, by their state. */
    size_t skipped_runs;
    ETS_LIST(ets_site_time) rows; /* Of the sites that occur in `runs`, in order of first appearance there. */
    uint32_t *row_of_site;        /* By a site's `index_in_group`; or ETS_NONE. */
    ETS_LIST(ets_row_sums *) sums;
    double tokens; /* In one run, on average; 0 if unknown. */

    /* Set it before measuring to have each slow time in `totals` and in the sums replaced by its row's
     * median. */
    bool replaces_stalls;

    double *totals; /* One for each of `runs`. */
    ets_summary total;
    double p99;     /* NaN with too few runs. */
    double typical; /* The sum of its counted rows'. */
    ets_stalls stalls;
    /* For decoding: the mean positions of its earliest and latest steps, between which growth is measured.
     * They are equal if it could not be. Where the stage is inferred, they count from the end of the prompt.
     */
    double early_position, late_position;
    const double
        *positions; /* One for each of `runs`, if there are enough steps to look for growth; or NULL. */
} ets_time_table;

typedef struct ets_time_tables {
    const ets_analysis *analysis;
    ETS_LIST(ets_time_table) list; /* Loads first, and then in the order of their first runs. */
    uint32_t *table_of_run;        /* ETS_NONE for a run that is in none. */
    double *run_totals;            /* By run, for those that are in one. */
    ets_texts warnings;
} ets_time_tables;

/* With a `method`, only its runs get tables. The first `skip` complete executions of each group in each track
 * are left out. */
ets_time_tables *ets_plan_tables(ets_arena *arena, const ets_analysis *analysis, const char *method,
                                 uint32_t skip);

/* `sum_of_row` has ETS_NONE for a row that is in none. */
const ets_row_sums *ets_add_row_sums(ets_arena *arena, ets_time_table *table, const uint32_t *sum_of_row,
                                     size_t count);

void ets_measure_tables(ets_arena *arena, ets_time_tables *tables);

/* The statistics of one of the sums, once measured. `*p99` is NaN with too few runs. `scratch` has a place
 * for each sample. */
ets_summary ets_summarise_sum(const ets_row_sums *sums, size_t sum, double *scratch, double *p99);

/* The track that has the table's first run. What it says of its recording is taken for the table's. */
const ets_track *ets_table_track(const ets_analysis *analysis, const ets_time_table *table);

/* One tick of that track's clock, in the table's unit. */
double ets_table_tick_length(const ets_analysis *analysis, const ets_time_table *table);

#endif
