#include "analysis/numerics/distribution.h"

#include <math.h>

#include "base/list.h"

/* A double's exponent and first six bits of mantissa number its bucket. Magnitudes below 2^-32 share bucket
 * 0, and a negative sample's bucket is the negative of its magnitude's. */
enum {
    BUCKET_SHIFT = 52 - 6,
    BUCKETS_BELOW_FIRST = (1023 - 32) << 6,
    SPARE_BUCKETS = 16,
};

static int32_t bucket_of(double sample) {
    uint64_t bits;
    memcpy(&bits, &sample, sizeof bits);
    int32_t bucket = ETS_MAX((int32_t)(bits << 1 >> 1 >> BUCKET_SHIFT) - BUCKETS_BELOW_FIRST, 0);
    return sample < 0 ? -bucket : bucket;
}

static double middle_of(int32_t bucket) {
    uint64_t bits = (uint64_t)(abs(bucket) + BUCKETS_BELOW_FIRST) << BUCKET_SHIFT | UINT64_C(1)
                                                                                        << (BUCKET_SHIFT - 1);
    double middle;
    memcpy(&middle, &bits, sizeof middle);
    return bucket == 0 ? 0 : copysign(middle, bucket);
}

double ets_bucket_middle(double sample) {
    return middle_of(bucket_of(sample));
}

double ets_distribution_middle(const ets_distribution *distribution, int32_t index) {
    return middle_of(distribution->first_bucket + index);
}

/* The range at least doubles, so that the arrays left behind in the arena add up to less than the last. */
static void widen(ets_arena *arena, ets_distribution *distribution, int32_t bucket) {
    int32_t spare = ETS_MAX(distribution->bucket_count, SPARE_BUCKETS);
    int32_t first = distribution->count ? distribution->first_bucket : bucket + 1;
    int32_t end = distribution->count ? first + distribution->bucket_count : bucket;
    int32_t new_first = bucket < first ? bucket - spare : first,
            new_end = bucket >= end ? bucket + spare : end;
    uint32_t *buckets = ETS_NEW(arena, uint32_t, (size_t)(new_end - new_first));
    if (distribution->count) {
        memcpy(buckets + (first - new_first), distribution->buckets, (size_t)(end - first) * sizeof *buckets);
    }
    distribution->buckets = buckets;
    distribution->first_bucket = new_first;
    distribution->bucket_count = new_end - new_first;
}

void ets_distribution_add(ets_arena *arena, ets_distribution *distribution, double sample) {
    int32_t bucket = bucket_of(sample);
    if ((uint32_t)(bucket - distribution->first_bucket) >= (uint32_t)distribution->bucket_count) {
        widen(arena, distribution, bucket);
    }
    if (distribution->count++ == 0) {
        distribution->first = distribution->min = distribution->max = sample;
    }
    distribution->buckets[bucket - distribution->first_bucket]++;
    double offset = sample - distribution->first;
    distribution->sum += offset;
    distribution->squares += offset * offset;
    distribution->min = ETS_MIN(distribution->min, sample);
    distribution->max = ETS_MAX(distribution->max, sample);
}

/* The sample that would be at `rank` if they were sorted. */
static double sample_at(const ets_distribution *distribution, size_t rank) {
    int32_t index = 0;
    for (size_t passed = distribution->buckets[0]; passed <= rank;) {
        passed += distribution->buckets[++index];
    }
    return fmin(fmax(middle_of(distribution->first_bucket + index), distribution->min), distribution->max);
}

double ets_distribution_percentile(const ets_distribution *distribution, double percent) {
    if (!distribution->count) {
        return 0;
    }
    double position = (double)(distribution->count - 1) * (percent / 100);
    double low = sample_at(distribution, (size_t)position),
           high = sample_at(distribution, (size_t)ceil(position));
    return low + (high - low) * (position - floor(position));
}

ets_summary ets_distribution_summary(const ets_distribution *distribution) {
    double count = (double)distribution->count;
    if (count == 0) {
        return (ets_summary){0};
    }
    double squares = fmax(distribution->squares - distribution->sum * distribution->sum / count, 0);
    return (ets_summary){
        .mean = distribution->first + distribution->sum / count,
        .p50 = ets_distribution_percentile(distribution, 50),
        .p90 = ets_distribution_percentile(distribution, 90),
        .min = distribution->min,
        .max = distribution->max,
        .stddev = count > 1 ? sqrt(squares / (count - 1)) : 0,
    };
}
