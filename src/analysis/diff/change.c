#include "analysis/diff/change.h"

#include <math.h>

#include "analysis/numerics/statistics.h"

#define PI 3.14159265358979323846
#define LEVEL_PERCENTILE 25.0
#define MOST_FREEDOM 1e6 /* Here t is normal to six digits. */

enum {
    TRIMMED_ONE_IN = 5, /* From each end. */
    MOST_ITERATIONS = 500,
};

ets_batches ets_make_batches(ets_arena *arena, const uint32_t *processes, size_t runs) {
    ets_batches batches = {0};
    for (size_t i = 0; i < runs; i++) {
        batches.processes = ETS_MAX(batches.processes, (size_t)processes[i] + 1);
    }
    size_t *starts = ETS_NEW(arena, size_t, batches.processes + 1);
    for (size_t i = 0; i < runs; i++) {
        starts[processes[i] + 1]++;
    }
    for (size_t process = 0; process < batches.processes; process++) {
        size_t count = starts[process + 1];
        size_t parts = ETS_MIN(count, batches.processes < ETS_LEAST_PROCESSES ? (size_t)ETS_BATCHES : 1);
        for (size_t part = 1; part <= parts; part++) {
            ETS_PUSH(arena, batches.ends, (uint32_t)(starts[process] + count * part / parts));
        }
        starts[process + 1] += starts[process];
    }
    ETS_RESERVE(arena, batches.order, runs);
    batches.order.count = runs;
    for (uint32_t i = 0; i < runs; i++) {
        batches.order.items[starts[processes[i]]++] = i;
    }
    return batches;
}

/* Yuen's estimate: the trimmed mean, with a variance from the winsorised values. It overwrites them. */
static ets_level trim(double *values, size_t count) {
    ets_sort_samples(values, count);
    size_t cut = count / TRIMMED_ONE_IN, kept = count - 2 * cut;
    ets_level level = {ets_mean(values + cut, kept), .lowest = count ? values[0] : 0,
                       .highest = count ? values[count - 1] : 0};
    if (kept < 2) {
        return level;
    }
    for (size_t i = 0; i < cut; i++) {
        values[i] = values[cut];
        values[count - 1 - i] = values[count - 1 - cut];
    }
    double centre = ets_mean(values, count);
    for (size_t i = 0; i < count; i++) {
        level.variance += (values[i] - centre) * (values[i] - centre);
    }
    level.freedom = (double)(kept - 1);
    level.variance /= (double)kept * level.freedom;
    return level;
}

ets_level ets_measure_level(const ets_batches *batches, const double *samples, double *scratch) {
    double fastest = batches->order.count > 0 ? samples[0] : 0;
    for (size_t i = 0; i < batches->order.count; i++) {
        scratch[i] = samples[batches->order.items[i]];
        fastest = fmin(fastest, scratch[i]);
    }
    /* No batch is empty, so each quartile goes to a place whose sample has been used. */
    size_t start = 0;
    for (size_t i = 0; i < batches->ends.count; i++) {
        size_t count = batches->ends.items[i] - start;
        ets_sort_samples(scratch + start, count);
        scratch[i] = ets_percentile(scratch + start, count, LEVEL_PERCENTILE);
        start += count;
    }
    ets_level level = trim(scratch, batches->ends.count);
    level.fastest = fastest;
    return level;
}

static double freedom_term(ets_level level, double variance) {
    double part = level.variance / variance;
    return level.freedom > 0 ? part * part / level.freedom : 0;
}

/* A lone process may have been disturbed nearly throughout, and then only its fastest run shows it. So the
 * margin must reach back to the change in the fastest runs, less what drift could account for. */
static double margin_of_fastest(ets_level base, ets_level changed, double risk) {
    double change = changed.value - base.value, of_fastest = changed.fastest - base.fastest;
    double drift = ets_student_quantile(risk / 2, MOST_FREEDOM) * sqrt(base.assumed + changed.assumed);
    return (change < 0 ? of_fastest - change : change - of_fastest) + drift;
}

ets_intervals ets_compare_levels(ets_level base, ets_level changed, double risk) {
    double base_variance = base.variance + base.assumed, new_variance = changed.variance + changed.assumed;
    double variance = base_variance + new_variance, t = 0;
    if (variance > 0) {
        /* Welch and Satterthwaite's approximation. What is assumed is not an estimate, so it has no term. */
        double terms = freedom_term(base, variance) + freedom_term(changed, variance);
        t = ets_student_quantile(risk / 2, 1 / fmax(terms, 1 / MOST_FREEDOM));
    }
    if (base.assumed + changed.assumed > 0) {
        t = fmax(t, margin_of_fastest(base, changed, risk) / sqrt(variance));
    }
    ets_intervals intervals = {t * sqrt(variance), NAN, NAN};

    /* Fieller's interval: the ratios r for which changed - r * base is within its margin of 0. */
    double scale = base.value * base.value - t * t * base_variance;
    if (scale > 0) {
        double reach = t * sqrt(scale * new_variance + changed.value * changed.value * base_variance);
        intervals.ratio_low = fmax((base.value * changed.value - reach) / scale, 0);
        intervals.ratio_high = (base.value * changed.value + reach) / scale;
    }
    return intervals;
}

/* Gamma(a + 1/2) / Gamma(a). lgamma is shorter, but it writes to a global. */
static double gamma_ratio(double a) {
    if (a < 150) {
        return tgamma(a + 0.5) / tgamma(a);
    }
    return sqrt(a) * (1 - 1 / (8 * a) + 1 / (128 * a * a) + 5 / (1024 * a * a * a));
}

/* The continued fraction of the incomplete beta function (DLMF 8.17.22), by Lentz's method. */
static double beta_fraction(double a, double b, double x) {
    double value = 1, upper = 1, lower = 0;
    for (int step = 1; step < MOST_ITERATIONS; step++) {
        double m = floor(step / 2.0);
        double term = step % 2 ? -(a + m) * (a + b + m) * x / ((a + 2 * m) * (a + 2 * m + 1))
                               : m * (b - m) * x / ((a + 2 * m - 1) * (a + 2 * m));
        lower = 1 / (1 + term * lower);
        upper = 1 + term / upper;
        value *= upper * lower;
        if (step % 2 && fabs(upper * lower - 1) < 1e-15) {
            break;
        }
    }
    return 1 / value;
}

static double student_density(double t, double freedom) {
    return gamma_ratio(freedom / 2) / sqrt(freedom * PI) * exp(-(freedom + 1) / 2 * log1p(t * t / freedom));
}

/* Each branch uses the form whose fraction converges quickly there. */
static double student_tail(double t, double freedom) {
    double a = freedom / 2, x = freedom / (freedom + t * t), front = t * student_density(t, freedom);
    if (x < (a + 1) / (a + 2.5)) {
        return front / freedom * beta_fraction(a, 0.5, x);
    }
    return 0.5 - front * beta_fraction(0.5, a, t * t / (freedom + t * t));
}

/* The tail is convex, so Newton's method climbs from 0 to the answer and never passes it. */
double ets_student_quantile(double tail, double freedom) {
    double t = 0;
    for (int i = 0; i < MOST_ITERATIONS; i++) {
        double step = (student_tail(t, freedom) - tail) / student_density(t, freedom);
        t += step;
        if (!(step > 1e-10 * t)) {
            break;
        }
    }
    return t;
}
