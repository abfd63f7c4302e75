#include "analysis/advice/igemm.h"

#include <math.h>

static const double least_ratio = 2;

/* What a large GEMM reaches of one core's peak. */
static const double share_of_peak = 0.8;

bool ets_is_dense_igemm(const ets_step *step) {
    return step->kind == ETS_STEP_DELEGATED &&
           ets_starts_with(step->cost->site->op, "Convolution (NHWC, F32) IGEMM") && step->first->rank == 4 &&
           step->second->rank == 4 && step->result->rank == 4 && !step->first->dynamic &&
           ets_shape_elements(step->second) > 0 && step->first->sizes[3] == step->second->sizes[3] &&
           step->second->sizes[0] > 1;
}

bool ets_igemm_is_slow(const ets_search *search, ets_product_rates *rates) {
    const ets_workload *workload = search->workload;
    /* The best rates are compared, since a busy machine slows the longest kernels most. */
    *rates = (ets_product_rates){0};
    for (size_t i = 0; workload->unit == ETS_UNIT_NS && i < search->steps.count; i++) {
        const ets_step *step = &search->steps.items[i];
        const ets_cost *cost = step->cost;
        double rate = cost->flops / ets_trusted_time(cost); /* fmax passes over a NaN. */
        if (ets_is_dense_igemm(step)) {
            rates->igemm = fmax(rates->igemm, rate);
        } else if (ets_starts_with(cost->site->op, "Fully Connected (NC, F32) GEMM")) {
            rates->gemm = fmax(rates->gemm, rate);
        }
    }
    /* With several threads, a low rate may only be poor scaling. */
    if (workload->threads == 1 && ets_peak_is_real(&workload->peaks.compute)) {
        rates->gemm = fmax(rates->gemm, share_of_peak * workload->peaks.compute.rate);
    }
    return rates->igemm > 0 && rates->gemm >= least_ratio * rates->igemm;
}
