/* This file is always compiled with optimisation and with fused multiply-adds, and never with sanitizers. */
#include "runner/peak_kernels.h"

#ifdef __x86_64__
#include <immintrin.h>
#endif

enum {
    CACHE_LINE = 64 /* Bytes. Where lines are longer, each is flushed more than once. */
};

/* Values pass through these, so that the compiler can neither work the loops out nor drop them. */
static volatile const float zero = 0;
static _Thread_local volatile float result;

/* A multiply-add takes about four cycles, so each unit needs four sums that do not wait for one another. The
 * sums must also fit in the registers: x86-64 has 16 or more and two units, AArch64 has 32 and up to four. */
#ifdef __aarch64__
#define SUMS 24
#else
#define SUMS 12
#endif

#define UNROLLED _Pragma("GCC unroll 24")

/* Defines NAME_compute and NAME_read, for vectors of `bytes`. */
// NOLINTBEGIN(bugprone-macro-parentheses)
// clang-format off
#define DEFINE_KERNELS(name, bytes, attributes)                                   \
    typedef float name##_vector __attribute__((vector_size(bytes)));              \
                                                                                  \
    attributes static void name##_keep(const name##_vector *sums, size_t count) { \
        for (size_t i = 0; i < count * (bytes) / sizeof(float); i++) {            \
            result = ((const float *)sums)[i];                                    \
        }                                                                         \
    }                                                                             \
                                                                                  \
    attributes static double name##_compute(size_t steps) {                       \
        name##_vector factor = (name##_vector){0} + zero, sums[SUMS];             \
        UNROLLED for (size_t i = 0; i < SUMS; i++) {                              \
            sums[i] = factor + zero;                                              \
        }                                                                         \
        for (size_t step = 0; step < steps; step++) {                             \
            UNROLLED for (size_t i = 0; i < SUMS; i++) {                          \
                sums[i] += sums[i] * factor;                                      \
            }                                                                     \
        }                                                                         \
        name##_keep(sums, SUMS);                                                  \
        return 2.0 * (double)steps * SUMS * (bytes) / sizeof(float);              \
    }                                                                             \
                                                                                  \
    attributes static void name##_read(const void *data, size_t size) {           \
        name##_vector sums[RUNNER_READ_STEP / (bytes)] = {0};                     \
        const name##_vector *next = data;                                         \
        for (size_t done = 0; done < size; done += RUNNER_READ_STEP) {            \
            UNROLLED for (size_t i = 0; i < RUNNER_READ_STEP / (bytes); i++) {    \
                sums[i] += *next++;                                               \
            }                                                                     \
        }                                                                         \
        name##_keep(sums, RUNNER_READ_STEP / (bytes));                            \
    }
// clang-format on
// NOLINTEND(bugprone-macro-parentheses)

/* NEON on AArch64, and SSE2 on x86-64. */
DEFINE_KERNELS(baseline, 16, )

#ifdef __x86_64__
DEFINE_KERNELS(avx2, 32, __attribute__((target("avx2,fma"))))
DEFINE_KERNELS(avx512, 64, __attribute__((target("avx512f"))))
#endif

runner_peak_kernels runner_choose_peak_kernels(void) {
#ifdef __x86_64__
    if (__builtin_cpu_supports("avx512f")) {
        return (runner_peak_kernels){avx512_compute, avx512_read};
    }
    if (__builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma")) {
        return (runner_peak_kernels){avx2_compute, avx2_read};
    }
#endif
    return (runner_peak_kernels){baseline_compute, baseline_read};
}

bool runner_flush_from_caches(const void *data, size_t size) {
#if defined(__x86_64__)
    for (size_t at = 0; at < size; at += CACHE_LINE) {
        _mm_clflush((const char *)data + at);
    }
    _mm_mfence();
    return true;
#elif defined(__aarch64__)
    for (size_t at = 0; at < size; at += CACHE_LINE) {
        __asm__ volatile("dc civac, %0" : : "r"((const char *)data + at) : "memory");
    }
    __asm__ volatile("dsb sy" : : : "memory");
    return true;
#else
    (void)data, (void)size;
    return false;
#endif
}
