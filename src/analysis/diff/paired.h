/* Whether two programs differ in speed, from runs that were made in pairs. docs/run.md gives the reasons for
 * the method. */
#ifndef ETS_ANALYSIS_DIFF_PAIRED_H
#define ETS_ANALYSIS_DIFF_PAIRED_H

#include <stdbool.h>
#include <stddef.h>

enum {
    ETS_LEAST_PAIRS = 8,   /* With fewer, there is no interval at a risk of 0.05. */
    ETS_MOST_PAIRS = 4096, /* `etscope run` makes no more than this unless it is told to. */
};

/* The median over the pairs, with its confidence interval. The interval is NaN if there are too few pairs. */
typedef struct ets_estimate {
    double value, low, high;
} ets_estimate;

typedef struct ets_paired_change {
    double base;           /* The median of the baseline's samples. */
    ets_estimate amount;   /* New less base. */
    ets_estimate relative; /* The same as a fraction of the base. It is infinite where the base is 0. */
} ets_paired_change;

/* `base[i]` and `changed[i]` are the two runs of pair i, and are not negative. `scratch` has a place for each
 * pair. The two intervals hold 0 together, and hold the truth but for a chance of `risk`, however the number
 * of pairs was chosen. With no pairs, everything is NaN. */
ets_paired_change ets_compare_pairs(const double *base, const double *changed, size_t count, double risk,
                                    double *scratch);

/* Whether more pairs are needless: the relative change lies on one side of `limit`, which is a fraction or
 * NaN for none, and either its direction is known or it is too small to matter. */
bool ets_pairs_decide(const ets_paired_change *change, double limit);

#endif
