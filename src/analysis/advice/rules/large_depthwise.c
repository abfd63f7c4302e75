/* XNNPACK's depthwise kernels take filters of at most 25 taps. A larger one runs as a general convolution
 * (IGEMM) with a group for each channel, which fills one lane of each vector. */
#include <inttypes.h>

#include "analysis/advice/rule.h"

static const ets_cure cure = {
    .change = "Split each filter into interleaved, dilated filters that the depthwise kernels take, and add "
              "their results:",
    .code = ETS_REWRITE("large_depthwise"),
    .results = "Results change only by rounding.",
};

/* The split filters load an input for each multiply-add, and pass over the result once for each part. */
static const double share_of_peak = 0.14, usual_saving = 0.8;

static void find(ets_search *search) {
    double flops = 0;
    for (size_t i = 0; i < search->steps.count; i++) {
        ets_step *step = &search->steps.items[i];
        if (ets_is_large_depthwise(step)) {
            flops += step->cost->flops;
            ets_blame(search, step, ets_saved_at_rate(search, step, share_of_peak, usual_saving));
        }
    }
    const ets_step *worst = ets_costliest(search);
    if (!worst) {
        return;
    }
    const char *rate = "";
    double peak = search->workload->peaks.compute.rate;
    if (flops > 0 && search->time > 0 && peak > 2 * flops / search->time) {
        rate = ets_format(search->arena, ", at %.1f GFLOP/s where this machine does %.0f",
                          flops / search->time, peak);
    }
    ets_conclude(search,
                 ets_format(search->arena,
                            "XNNPACK's depthwise kernels take at most %d taps, so a %" PRId64 "x%" PRId64
                            " depthwise filter runs as a general convolution%s.",
                            ETS_MOST_DEPTHWISE_TAPS, worst->second->sizes[1], worst->second->sizes[2], rate),
                 &cure);
}

const ets_rule ets_large_depthwise_rule = {"large_depthwise", find, ETS_FOR(XNNPACK)};
