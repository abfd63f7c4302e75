/* Which of a baseline's runs and slots a trace's are compared with. comparison.h compares them. */
#ifndef ETS_ANALYSIS_TENSORS_DIVERGENCE_H
#define ETS_ANALYSIS_TENSORS_DIVERGENCE_H

#include "analysis/tensors/slot_pairs.h"

/* A value diverges if its SNR is under `min_snr` and it is off by more than `atol` somewhere. Integers
 * that are not quantised must be equal. */
typedef struct ets_tolerance {
    double min_snr; /* NaN chooses by the types. */
    double atol;
} ets_tolerance;

/* How a trace's runs and slots pair with the baseline's. */
typedef struct ets_divergence {
    const ets_values *values, *baseline;
    ets_tolerance tolerance;
    ets_slot_pairing pairing; /* The loosest of any method. */
    ets_slot_pair *pairs;     /* By slot. */
    uint32_t *partners;       /* By run: the baseline's, or ETS_NONE. */
    size_t runs_compared, runs_left_over;
    const char *method, *baseline_method; /* Set only if methods of different names were compared. */
    bool is_approximate; /* One side is quantised or of a narrower type, so every layer adds error. */
} ets_divergence;

/* Pairs the runs that `selected` marks. It reads no value. */
ets_divergence *ets_pair_traces(ets_arena *arena, const ets_values *values, const bool *selected,
                                const ets_values *baseline, ets_tolerance tolerance);

#endif
