/* XNNPACK has slice and reshape, but not the other ways to write them. Each of those is a copy that also ends
 * a partition. */
#include "analysis/advice/rule.h"

static const ets_cure cure = {
    .change = "Write them with slices and reshape, or have the graph rewritten:",
    .code = ETS_REWRITE("view_not_delegated"),
    .results = ETS_SAME_RESULTS,
};

static bool is_view(const ets_step *step) {
    return ets_is_kernel(
               step,
               "squeeze_copy unsqueeze_copy select_copy split_copy split_with_sizes_copy unbind_copy") &&
           (step->first->type == ETS_FLOAT32 || step->first->type == ETS_FLOAT16) && !step->first->dynamic;
}

static void find(ets_search *search) {
    size_t count = 0;
    for (size_t i = 0; i < search->steps.count; i++) {
        ets_step *step = &search->steps.items[i];
        if (!step->is_explained && is_view(step)) {
            count++;
            /* XNNPACK reshapes in place, but it still copies a slice. */
            ets_blame(search, step, ets_step_is(step, "squeeze_copy unsqueeze_copy") ? 1 : 0.3);
            ets_charge_split(search, step);
        }
    }
    const ets_step *worst = ets_costliest(search);
    if (worst) {
        ets_conclude(search,
                     ets_format(search->arena,
                                "XNNPACK does not take %s, so changes of shape run outside it, in %zu "
                                "kernel%s, and split its partitions.",
                                worst->op, count, ets_plural(count)),
                     &cure);
    }
}

const ets_rule ets_view_not_delegated_rule = {"view_not_delegated", find, ETS_FOR(XNNPACK)};
