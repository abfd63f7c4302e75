/* Whether two sets of timings differ by more than noise. docs/diff.md gives the reasons for the method. */
#ifndef ETS_ANALYSIS_DIFF_CHANGE_H
#define ETS_ANALYSIS_DIFF_CHANGE_H

#include "base/list.h"

enum {
    ETS_LEAST_RUNS = 5,      /* On each side, for a verdict. */
    ETS_LEAST_PROCESSES = 3, /* On a side, for drift between processes to be measured and not assumed. */
    ETS_BATCHES = 5,         /* Stretches that a process is cut into, on a side with fewer. */
};

/* How a side's runs fall into the batches that count as independent of each other. */
typedef struct ets_batches {
    size_t processes;
    ets_indices order; /* The runs, process by process. */
    ets_indices ends;  /* Of each batch, within `order`. */
} ets_batches;

/* `processes` numbers the process of each run, from 0 and with no gaps. */
ets_batches ets_make_batches(ets_arena *arena, const uint32_t *processes, size_t runs);

/* How long something takes when nothing disturbs it: the trimmed mean of the batches' lower quartiles. */
typedef struct ets_level {
    double value;
    double variance;        /* Of `value`. */
    double freedom;         /* Degrees of freedom of `variance`. */
    double assumed;         /* More variance, which the caller assumes. */
    double fastest;         /* The least of the samples. */
    double lowest, highest; /* Of the batches. */
} ets_level;

/* `samples` and `scratch` have one place for each run. With no runs the level is 0. */
ets_level ets_measure_level(const ets_batches *batches, const double *samples, double *scratch);

typedef struct ets_intervals {
    double margin;                /* Half the width of the interval for the difference. */
    double ratio_low, ratio_high; /* For `changed` over `base`. NaN if the base could be 0. */
} ets_intervals;

/* They hold the truth but for a chance of `risk`. The first holds 0 exactly when the second holds 1. */
ets_intervals ets_compare_levels(ets_level base, ets_level changed, double risk);

/* The value that Student's t exceeds with probability `tail`, which is below a half. */
double ets_student_quantile(double tail, double freedom);

#endif
