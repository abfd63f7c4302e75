/* Where IGEMM is slow, a convolution with a small filter and many outputs is faster as a linear layer over
 * its windows, even though gathering them copies the input once for each tap. */
#include "analysis/advice/igemm.h"

static const ets_cure cure = {
    .change =
        "Gather their windows and use a linear layer (im2col). This depends on the processor, so measure "
        "it where the model will run:",
    .code = ETS_REWRITE("indirect_convolution"),
    .results = "Results change only by rounding.",
};

enum {
    MOST_TAPS = 9,
    FEWEST_OUTPUTS = 64,
};

/* Gathering the windows adds about half to the product's time. */
static const double cost_of_gathering = 1.5;

static void find(ets_search *search) {
    ets_product_rates rates;
    if (!ets_igemm_is_slow(search, &rates)) {
        return;
    }
    for (size_t i = 0; i < search->steps.count; i++) {
        ets_step *step = &search->steps.items[i];
        if (step->is_explained || !ets_is_dense_igemm(step)) {
            continue;
        }
        int64_t taps = step->second->sizes[1] * step->second->sizes[2];
        if (taps > 1 && taps <= MOST_TAPS && step->second->sizes[0] >= FEWEST_OUTPUTS) {
            ets_blame(search, step, 1 - cost_of_gathering * rates.igemm / rates.gemm);
        }
    }
    ets_conclude(
        search,
        ets_format(search->arena,
                   "On this processor, XNNPACK's convolutions reach at most %.0f GFLOP/s, where its plain "
                   "matrix product does about %.0f.",
                   rates.igemm, rates.gemm),
        &cure);
}

const ets_rule ets_indirect_convolution_rule = {"indirect_convolution", find, ETS_FOR(XNNPACK)};
