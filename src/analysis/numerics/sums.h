/* The inner loop of the numerics: every sum that they need, from one block of two tensors. */
#ifndef ETS_ANALYSIS_NUMERICS_SUMS_H
#define ETS_ANALYSIS_NUMERICS_SUMS_H

#include <stdbool.h>
#include <stddef.h>

typedef struct ets_sums {
    double min, max, total; /* Of the actual values. */
    double actual_power, reference_power, product;
    double error_power, largest_error;
} ets_sums;

/* The sums of nothing. */
ets_sums ets_no_sums(void);

void ets_add_sums(ets_sums *sums, const ets_sums *more);

/* The blocks hold doubles if `wide`, and otherwise floats, at any alignment. If a value is not finite,
 * neither is `error_power`, and the other sums mean nothing. It uses the widest vectors that the processor
 * has. */
ets_sums ets_sum_block(const void *actual, const void *reference, size_t count, bool wide);

/* The same with no vectors, which is the path on other processors. */
ets_sums ets_sum_block_plainly(const void *actual, const void *reference, size_t count, bool wide);

#endif
