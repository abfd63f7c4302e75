/* Statistics of a tensor, and how far one is from another. All in double precision, in one pass. */
#ifndef ETS_ANALYSIS_NUMERICS_NUMERICS_H
#define ETS_ANALYSIS_NUMERICS_NUMERICS_H

#include "analysis/numerics/elements.h"

typedef struct ets_tensor_statistics {
    double min, max, mean; /* Of the finite elements; NaN if there are none. */
    uint64_t nan_count, infinity_count;
} ets_tensor_statistics;

/* Where both tensors hold NaN, or the same infinity, they agree, and the element is left out. If only one
 * does, that element is a mismatch, and the four metrics are NaN. */
typedef struct ets_difference {
    double mse;
    double snr;     /* In dB: the reference's power over the difference's. Infinite if they are equal. */
    double cosine;  /* NaN if either tensor is all zeros. */
    double largest; /* Of the absolute differences. */
    uint64_t mismatches;
    ets_tensor_statistics statistics; /* Of `actual`, which come free with the pass. */
} ets_difference;

typedef struct ets_closeness {
    uint64_t outside; /* How many elements are not close. With 0, the tensors are. */
    size_t first;     /* The first of those, in row-major order, and its two values. */
    double actual, reference;
} ets_closeness;

ets_tensor_statistics ets_summarise_tensor(const ets_elements *elements);

/* The two must have as many elements, which are paired in row-major order. Types and layouts may differ. */
ets_difference ets_compare_tensors(const ets_elements *actual, const ets_elements *reference);

/* Likewise. An element is close if |actual - reference| <= atol + rtol * |reference|, or both are NaN or
 * the same infinity. */
ets_closeness ets_check_close(const ets_elements *actual, const ets_elements *reference, double rtol,
                              double atol);

#endif
