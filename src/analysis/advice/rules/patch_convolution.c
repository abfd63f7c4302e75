/* A convolution whose stride equals its filter, as in a vision transformer's first layer, uses each pixel
 * once. It is a transpose and a linear layer, which is faster where IGEMM is slow. */
#include "analysis/advice/igemm.h"

static const ets_cure cure = {
    .change = "Reshape the image into patches and use a linear layer, or have the graph rewritten:",
    .code = ETS_REWRITE("patch_convolution"),
    .results = "Results change only by rounding.",
};

static const double cost_of_transposing = 1.2;

static bool tiles(const ets_step *step, int dimension) {
    int64_t taps = step->second->sizes[dimension];
    int64_t size = step->first->sizes[dimension];
    return taps > 1 && size % taps == 0 && size / taps == step->result->sizes[dimension];
}

static void find(ets_search *search) {
    ets_product_rates rates;
    if (!ets_igemm_is_slow(search, &rates)) {
        return;
    }
    for (size_t i = 0; i < search->steps.count; i++) {
        ets_step *step = &search->steps.items[i];
        if (ets_is_dense_igemm(step) && tiles(step, 1) && tiles(step, 2)) {
            ets_blame(search, step, 1 - cost_of_transposing * rates.igemm / rates.gemm);
        }
    }
    ets_conclude(
        search,
        ets_format(search->arena,
                   "A convolution over patches that do not overlap runs at no more than %.0f GFLOP/s, where "
                   "a plain matrix product does about %.0f on this processor.",
                   rates.igemm, rates.gemm),
        &cure);
}

const ets_rule ets_patch_convolution_rule = {"patch_convolution", find, ETS_FOR(XNNPACK)};
