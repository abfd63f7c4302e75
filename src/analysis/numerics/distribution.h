/* A summary of any number of samples, in memory that does not grow with them. The mean, the standard
 * deviation and the extremes are exact, and a percentile is within 0.8 % of the true one. */
#ifndef ETS_ANALYSIS_NUMERICS_DISTRIBUTION_H
#define ETS_ANALYSIS_NUMERICS_DISTRIBUTION_H

#include "analysis/numerics/statistics.h"

enum {
    /* Statistics are exact for this many runs, and for more while a table has no more than this many samples.
     */
    ETS_EXACT_RUNS = 2048,
    ETS_EXACT_SAMPLES = 1 << 22,
};

static inline bool ets_keeps_every_sample(size_t rows, size_t runs) {
    return runs <= ETS_EXACT_RUNS || (uint64_t)rows * runs <= ETS_EXACT_SAMPLES;
}

/* Zeroed, it is empty. */
typedef struct ets_distribution {
    size_t count;
    double first; /* The sums are of differences from it, which keeps their digits. */
    double sum, squares;
    double min, max;
    /* A histogram with 64 buckets for each power of two. Only the range that is in use has memory. */
    uint32_t *buckets;
    int32_t first_bucket, bucket_count;
} ets_distribution;

void ets_distribution_add(ets_arena *arena, ets_distribution *distribution, double sample);

/* The middle of the bucket that holds the sample. Buckets are the same in every distribution, so two are
 * merged by adding the counts of equal middles. */
double ets_bucket_middle(double sample);

/* The middle of `buckets[index]`. */
double ets_distribution_middle(const ets_distribution *distribution, int32_t index);

/* These give 0 for no samples. `percent` is from 0 to 100. */
double ets_distribution_percentile(const ets_distribution *distribution, double percent);
ets_summary ets_distribution_summary(const ets_distribution *distribution);

#endif
