/* XNNPACK runs a convolution on its indirect matrix product, IGEMM, and a linear layer on its plain one,
 * GEMM. On most processors the two are about as fast, but on some IGEMM is several times slower. */
#ifndef ETS_ANALYSIS_ADVICE_IGEMM_H
#define ETS_ANALYSIS_ADVICE_IGEMM_H

#include "analysis/advice/rule.h"

/* Whether it is a float32 convolution of fixed size, with one group, that ran on IGEMM. Its `first` and
 * `result` are then [batch, height, width, channels], and its `second` is [outputs, height, width, channels].
 */
bool ets_is_dense_igemm(const ets_step *step);

typedef struct ets_product_rates {
    double igemm, gemm; /* The best of each, in GFLOP/s. */
} ets_product_rates;

/* False unless the trace shows that IGEMM is far slower than GEMM on this processor. */
bool ets_igemm_is_slow(const ets_search *search, ets_product_rates *rates);

#endif
