#include "analysis/numerics/sums.h"

#include <math.h>
#include <string.h>

#include "base/list.h"

ets_sums ets_no_sums(void) {
    return (ets_sums){.min = INFINITY, .max = -INFINITY};
}

static inline void add(ets_sums *sums, const ets_sums *more) {
    sums->min = ETS_MIN(sums->min, more->min);
    sums->max = ETS_MAX(sums->max, more->max);
    sums->total += more->total;
    sums->actual_power += more->actual_power;
    sums->reference_power += more->reference_power;
    sums->product += more->product;
    sums->error_power += more->error_power;
    sums->largest_error = ETS_MAX(sums->largest_error, more->largest_error);
}

void ets_add_sums(ets_sums *sums, const ets_sums *more) {
    add(sums, more);
}

static inline const void *element_at(const void *block, size_t index, bool wide) {
    return (const char *)block + index * (wide ? sizeof(double) : sizeof(float));
}

static inline double load_one(const void *block, size_t index, bool wide) {
    double value = 0;
    float narrow = 0;
    if (wide) {
        memcpy(&value, element_at(block, index, wide), sizeof value);
        return value;
    }
    memcpy(&narrow, element_at(block, index, wide), sizeof narrow);
    return narrow;
}

ets_sums ets_sum_block_plainly(const void *actual, const void *reference, size_t count, bool wide) {
    ets_sums sums = ets_no_sums();
    for (size_t i = 0; i < count; i++) {
        double a = load_one(actual, i, wide), r = load_one(reference, i, wide), error = a - r;
        add(&sums, &(ets_sums){a, a, a, a * a, r * r, a * r, error * error, fabs(error)});
    }
    return sums;
}

/* Each processor gives the same few operations on a vector of doubles. */
#if defined(__x86_64__)
#include <immintrin.h>

typedef __m256d vector;
#define VECTOR_CODE __attribute__((target("avx2,fma")))
#define HAS_VECTORS() (__builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma"))
#define SPLAT(value) _mm256_set1_pd(value)
#define WIDEN(floats) _mm256_cvtps_pd(_mm_loadu_ps(floats))
#define ADD_PRODUCT(sum, a, b) _mm256_fmadd_pd(a, b, sum)
#define LESSER(a, b) _mm256_min_pd(a, b)
#define GREATER(a, b) _mm256_max_pd(a, b)
#define MAGNITUDE(a) _mm256_andnot_pd(SPLAT(-0.0), a)

#elif defined(__aarch64__)
#include <arm_neon.h>

typedef float64x2_t vector;
#define VECTOR_CODE
#define HAS_VECTORS() true
#define SPLAT(value) vdupq_n_f64(value)
#define WIDEN(floats) vcvt_f64_f32(vreinterpret_f32_u8(vld1_u8(floats)))
#define ADD_PRODUCT(sum, a, b) vfmaq_f64(sum, a, b)
#define LESSER(a, b) vminq_f64(a, b)
#define GREATER(a, b) vmaxq_f64(a, b)
#define MAGNITUDE(a) vabsq_f64(a)
#endif

#ifdef VECTOR_CODE
enum {
    LANES = sizeof(vector) / sizeof(double),
    FETCH_DISTANCE = 2048
};

VECTOR_CODE static inline vector load(const void *block, size_t index, bool wide) {
    vector values;
    if (!wide) {
        return WIDEN(element_at(block, index, wide));
    }
    memcpy(&values, element_at(block, index, wide), sizeof values);
    return values;
}

/* The processor's own prefetcher stops at each page's end. This is a hint, so any address will do. */
static inline void fetch_ahead(const void *address) {
    __builtin_prefetch(
        (const void *)((uintptr_t)address + FETCH_DISTANCE)); /* NOLINT(performance-no-int-to-ptr) */
}

VECTOR_CODE __attribute__((always_inline)) static inline ets_sums
sum_lanes(const void *actual, const void *reference, size_t count, bool wide) {
    size_t whole = count - count % LANES;
    ets_sums sums = ets_sum_block_plainly(element_at(actual, whole, wide), element_at(reference, whole, wide),
                                          count - whole, wide);
    vector min = SPLAT(INFINITY), max = -min, total = SPLAT(0);
    vector actual_power = total, reference_power = total, product = total;
    vector error_power = total, largest_error = total;
    for (size_t i = 0; i < whole; i += LANES) {
        fetch_ahead(element_at(actual, i, wide));
        fetch_ahead(element_at(reference, i, wide));
        vector a = load(actual, i, wide), r = load(reference, i, wide), error = a - r;
        min = LESSER(min, a);
        max = GREATER(max, a);
        total += a;
        actual_power = ADD_PRODUCT(actual_power, a, a);
        reference_power = ADD_PRODUCT(reference_power, r, r);
        product = ADD_PRODUCT(product, a, r);
        error_power = ADD_PRODUCT(error_power, error, error);
        largest_error = GREATER(largest_error, MAGNITUDE(error));
    }
    for (size_t i = 0; i < LANES; i++) {
        add(&sums, &(ets_sums){min[i], max[i], total[i], actual_power[i], reference_power[i], product[i],
                               error_power[i], largest_error[i]});
    }
    return sums;
}

VECTOR_CODE static ets_sums sum_with_vectors(const void *actual, const void *reference, size_t count,
                                             bool wide) {
    return wide ? sum_lanes(actual, reference, count, true) : sum_lanes(actual, reference, count, false);
}
#endif

ets_sums ets_sum_block(const void *actual, const void *reference, size_t count, bool wide) {
#ifdef VECTOR_CODE
    if (HAS_VECTORS()) {
        return sum_with_vectors(actual, reference, count, wide);
    }
#endif
    return ets_sum_block_plainly(actual, reference, count, wide);
}
