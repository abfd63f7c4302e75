/* How far work is from the machine's limits, by the roofline model: it cannot finish sooner than its
 * arithmetic takes at the peak rate, nor sooner than its bytes take at the peak bandwidth. Times are in
 * nanoseconds, so GFLOP/s are FLOPs for each unit of time, and GB/s are bytes. */
#ifndef ETS_ANALYSIS_ADVICE_ROOFLINE_H
#define ETS_ANALYSIS_ADVICE_ROOFLINE_H

#include "analysis/labels/site.h"

/* What one site costs in one run, over all its calls. */
typedef struct ets_cost {
    const ets_site *site;       /* Its `event` is not read, and may be NULL. */
    int32_t chain, instruction; /* -1 outside any instruction. */
    double time;                /* Typical self time; NaN for a program that was not run. */
    double calls;
    double flops, bytes; /* 0 if unknown. */
} ets_cost;

typedef ETS_LIST(ets_cost) ets_costs;

/* Its time, or NaN if its calls are too short for a rate to be worked out from that. */
double ets_trusted_time(const ets_cost *cost);

typedef enum ets_peak_origin {
    ETS_PEAK_UNKNOWN,
    ETS_PEAK_MEASURED,  /* On the machine that ran, and stored in the trace. */
    ETS_PEAK_GIVEN,     /* By an option. */
    ETS_PEAK_BEST_SEEN, /* The best rate of any site in the trace, so the true peak may be higher. */
} ets_peak_origin;

typedef struct ets_peak {
    double rate; /* 0 if unknown. */
    ets_peak_origin origin;
} ets_peak;

/* False for the best rate in a trace, which says little of what other kernels could do. */
static inline bool ets_peak_is_real(const ets_peak *peak) {
    return peak->origin == ETS_PEAK_MEASURED || peak->origin == ETS_PEAK_GIVEN;
}

typedef struct ets_peaks {
    ets_peak compute; /* In GFLOP/s. */
    ets_peak memory;  /* In GB/s. */
} ets_peaks;

/* Fills whichever peaks are unknown with the best rates among `costs`. */
ets_peaks ets_complete_peaks(ets_peaks known, ets_costs costs);

typedef enum ets_bound {
    ETS_BOUND_UNKNOWN,
    ETS_BOUND_COMPUTE,
    ETS_BOUND_MEMORY,
} ets_bound;

typedef struct ets_roofline {
    ets_bound bound;
    /* The time beyond the least that the bound allows; NaN if either is unknown. It is 0 for work that beats
     * the peak, as tensors in cache and integer arithmetic can. Unlike the bound, it adds up across sites. */
    double wasted;
} ets_roofline;

ets_roofline ets_place_on_roofline(const ets_peaks *peaks, double time, double flops, double bytes);

/* "compute" or "memory"; NULL if unknown. */
const char *ets_bound_name(ets_bound bound);

/* "measured", "given" or "best_seen"; NULL if unknown. */
const char *ets_peak_origin_name(ets_peak_origin origin);

/* "95.0 GFLOP/s and 20.1 GB/s (measured on the machine that ran)". NULL if neither is known. */
const char *ets_describe_peaks(ets_arena *arena, const ets_peaks *peaks);

#endif
