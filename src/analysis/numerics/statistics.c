#include "analysis/numerics/statistics.h"

#include <math.h>

#include "base/list.h"

/* NumPy's order of additions, on which the last bits depend. */
static double pairwise_sum(const double *samples, size_t count) {
    enum {
        LANES = 8,
        LARGEST_BLOCK = 128
    };
    if (count > LARGEST_BLOCK) {
        size_t half = count / 2 / LANES * LANES;
        return pairwise_sum(samples, half) + pairwise_sum(samples + half, count - half);
    }
    double lanes[LANES] = {0};
    size_t i = 0;
    for (; i + LANES <= count; i += LANES) {
        for (size_t lane = 0; lane < LANES; lane++) {
            lanes[lane] += samples[i + lane];
        }
    }
    double sum =
        ((lanes[0] + lanes[1]) + (lanes[2] + lanes[3])) + ((lanes[4] + lanes[5]) + (lanes[6] + lanes[7]));
    for (; i < count; i++) {
        sum += samples[i];
    }
    return sum;
}

double ets_mean(const double *samples, size_t count) {
    return count ? pairwise_sum(samples, count) / (double)count : 0;
}

double ets_percentile(const double *sorted, size_t count, double percent) {
    if (!count) {
        return 0;
    }
    double position = (double)(count - 1) * (percent / 100);
    size_t low = (size_t)position;
    size_t high = ETS_MIN(low + 1, count - 1);
    double fraction = position - (double)low;
    double step = sorted[high] - sorted[low];
    return fraction < 0.5 ? sorted[low] + step * fraction : sorted[high] - step * (1 - fraction);
}

static int compare_samples(const void *a, const void *b) {
    return ETS_COMPARE(*(const double *)a, *(const double *)b);
}

/* Moves the samples below `bound` (or up to it) to the front, with no branch to mispredict. */
static size_t partition(double *samples, size_t count, double bound, bool inclusive) {
    size_t front = 0;
    for (size_t i = 0; i < count; i++) {
        double sample = samples[i];
        samples[i] = samples[front];
        samples[front] = sample;
        front += inclusive ? sample <= bound : sample < bound;
    }
    return front;
}

static double median_of_three(double a, double b, double c) {
    return ETS_MAX(ETS_MIN(a, b), ETS_MIN(ETS_MAX(a, b), c));
}

/* Sorting samples is most of a report's work, and this is several times quicker than qsort, to which it
 * leaves only input that defeats it. */
static void quicksort(double *samples, size_t count, int depth_left) {
    enum {
        SMALL = 8
    };
    while (count > SMALL) {
        if (depth_left-- == 0) {
            qsort(samples, count, sizeof *samples, compare_samples);
            return;
        }
        double pivot =
            median_of_three(samples[count / 4], samples[count / 2], samples[count - 1 - count / 4]);
        size_t done = partition(samples, count, pivot, false);
        if (done) {
            quicksort(samples, done, depth_left);
        } else {
            done = partition(samples, count, pivot, true);
        }
        samples += done;
        count -= done;
    }
    for (size_t i = 1; i < count; i++) {
        for (size_t j = i; j > 0; j--) {
            double left = samples[j - 1];
            double right = samples[j];
            samples[j - 1] = right < left ? right : left;
            samples[j] = right < left ? left : right;
        }
    }
}

void ets_sort_samples(double *samples, size_t count) {
    quicksort(samples, count, 64);
}

ets_summary ets_summarise(double *samples, size_t count) {
    if (!count) {
        return (ets_summary){0};
    }
    double mean = ets_mean(samples, count);
    double squares = 0;
    for (size_t i = 0; i < count; i++) {
        squares += (samples[i] - mean) * (samples[i] - mean);
    }
    ets_sort_samples(samples, count);
    return (ets_summary){
        .mean = mean,
        .p50 = ets_percentile(samples, count, 50),
        .p90 = ets_percentile(samples, count, 90),
        .min = samples[0],
        .max = samples[count - 1],
        .stddev = count > 1 ? sqrt(squares / (double)(count - 1)) : 0,
    };
}
