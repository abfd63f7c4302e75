/* XNNPACK resizes only bilinearly, so the upsampling that looks cheaper is the slower one. */
#include "analysis/advice/rule.h"

static const ets_cure cure = {
    .change = "Use that:",
    .code = "x = F.interpolate(x, scale_factor=2, mode=\"bilinear\")",
    .results = "Results change. To keep them, where the scale is a whole number, use etscope.cure(exported, "
               "\"nearest_upsampling\") instead.",
    .changes_results = true,
};

/* Bilinear upsampling in XNNPACK takes about a fifth of the portable kernel's time. */
static const double saved = 0.8;

static void find(ets_search *search) {
    for (size_t i = 0; i < search->steps.count; i++) {
        ets_step *step = &search->steps.items[i];
        /* XNNPACK would refuse a dynamic size in either mode. */
        if (ets_is_kernel(step, "upsample_nearest2d") && !step->result->dynamic) {
            ets_blame(search, step, saved);
            ets_charge_split(search, step);
        }
    }
    ets_conclude(search,
                 "XNNPACK has no nearest upsampling, so it runs in a portable kernel. It does have bilinear.",
                 &cure);
}

const ets_rule ets_nearest_upsampling_rule = {"nearest_upsampling", find, ETS_FOR(XNNPACK)};
