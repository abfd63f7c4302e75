/* The host's clocks. */
#include "host/system.h"

#include <time.h>

#if defined(__x86_64__)
#include <cpuid.h>
#endif

#define NS_PER_SECOND UINT64_C(1000000000)

static uint64_t read_system_clock(clockid_t id) {
    struct timespec now = {0};
    (void)clock_gettime(id, &now);
    return (uint64_t)now.tv_sec * NS_PER_SECOND + (uint64_t)now.tv_nsec;
}

uint64_t ets_unix_time_ns(void) {
    return read_system_clock(CLOCK_REALTIME);
}

static uint64_t read_monotonic(void *context) {
    (void)context;
    return read_system_clock(CLOCK_MONOTONIC);
}

ets_clock ets_clock_monotonic(void) {
    return (ets_clock){read_monotonic, NULL, NS_PER_SECOND, 64, ETS_CLOCK_MONOTONIC};
}

#if defined(__x86_64__)

enum {
    INVARIANT_TSC_BIT = 1 << 8,
    CALIBRATION_NS = 5 * 1000 * 1000,
    PAIRING_TRIES = 16
};

static uint64_t read_counter(void *context) {
    (void)context;
    return __builtin_ia32_rdtsc();
}

typedef struct paired_reading {
    uint64_t ticks, ns;
} paired_reading;

/* Of several tries, the one whose two counter readings lie closest was not interrupted. */
static paired_reading read_both_clocks(void) {
    paired_reading best = {0};
    uint64_t narrowest = UINT64_MAX;
    for (int i = 0; i < PAIRING_TRIES; i++) {
        uint64_t before = read_counter(NULL), ns = read_monotonic(NULL), width = read_counter(NULL) - before;
        if (width < narrowest) {
            narrowest = width;
            best = (paired_reading){before + width / 2, ns};
        }
    }
    return best;
}

/* 0 if the counter changes speed with the processor. */
static uint64_t counter_rate(void) {
    unsigned eax, ebx, ecx, edx;
    if (!__get_cpuid(0x80000007, &eax, &ebx, &ecx, &edx) || (edx & INVARIANT_TSC_BIT) == 0) {
        return 0;
    }
    paired_reading first = read_both_clocks(), last;
    do {
        (void)nanosleep(&(struct timespec){.tv_nsec = CALIBRATION_NS}, NULL);
        last = read_both_clocks();
    } while (last.ns - first.ns < CALIBRATION_NS);
    return (uint64_t)((double)(last.ticks - first.ticks) * NS_PER_SECOND / (double)(last.ns - first.ns));
}

#elif defined(__aarch64__)

static uint64_t read_counter(void *context) {
    (void)context;
    uint64_t ticks;
    __asm__ volatile("mrs %0, cntvct_el0" : "=r"(ticks));
    return ticks;
}

static uint64_t counter_rate(void) {
    uint64_t rate;
    __asm__ volatile("mrs %0, cntfrq_el0" : "=r"(rate));
    return rate;
}

#else

#define read_counter read_monotonic

static uint64_t counter_rate(void) {
    return 0;
}

#endif

ets_clock ets_clock_cpu_counter(void) {
    uint64_t rate = counter_rate();
    return rate == 0 ? ets_clock_monotonic()
                     : (ets_clock){read_counter, NULL, rate, 64, ETS_CLOCK_CPU_COUNTER};
}
