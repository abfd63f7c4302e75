/* A trace's values against a baseline's. */
#ifndef ETS_ANALYSIS_TENSORS_DIVERGENCE_H
#define ETS_ANALYSIS_TENSORS_DIVERGENCE_H

#include "analysis/tensors/slot_pairs.h"

/* A value diverges if its SNR is under `min_snr` and it is off by more than `atol` somewhere. Integers
 * that are not quantised must be equal. */
typedef struct ets_tolerance {
    double min_snr; /* NaN chooses by the types. */
    double atol;
} ets_tolerance;

typedef enum ets_verdict {
    ETS_UNPAIRED,     /* The baseline has nothing that is known to be the same value. */
    ETS_NOT_COMPARED, /* One side's elements are missing, or are quantised in a way that is not known. */
    ETS_AGREES,
    ETS_DIVERGES,
    ETS_SHAPES_DIFFER,
} ets_verdict;

typedef struct ets_comparison {
    ets_verdict verdict;
    const ets_logged_value *baseline; /* NULL if it is unpaired. */
    /* These mean something only if it agrees or diverges. */
    ets_difference difference;
    double min_snr; /* As applied; infinite if the two had to be equal. */
    double drop;    /* Its inputs' lowest SNR less its own. NaN unless both are known and finite. */
} ets_comparison;

typedef struct ets_divergence {
    const ets_values *baseline;
    ets_tolerance tolerance;
    ets_pairing pairing;         /* The loosest of any method. */
    ets_comparison *comparisons; /* One for each value. */
    size_t compared, runs_compared, runs_left_over;
    const char *method, *baseline_method; /* Set only if methods of different names were compared. */
    bool is_approximate; /* One side is quantised or of a narrower type, so every layer adds error. */
} ets_divergence;

/* Compares the runs that `selected` marks, and measures the values that it reads on the way. */
ets_divergence *ets_compare_values(ets_arena *arena, ets_values *values, const bool *selected,
                                   const ets_values *baseline, ets_tolerance tolerance);

static inline bool ets_has_metrics(const ets_comparison *comparison) {
    return comparison->verdict == ETS_AGREES || comparison->verdict == ETS_DIVERGES;
}

#endif
