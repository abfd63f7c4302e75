/* Exporting a matrix product or attention leaves an expand_copy on each operand, even when there is nothing
 * to broadcast. XNNPACK has no such operator, so each is a real copy that also ends a partition. */
#include "analysis/advice/rule.h"
#include "analysis/labels/describe.h"

static const ets_cure xnnpack_cure = {
    .change = "Have XNNPACK's own passes remove them:",
    .code = "from executorch.backends.xnnpack.utils.configs import get_transform_passes\n"
            "edge = to_edge_transform_and_lower(exported, get_transform_passes(), [XnnpackPartitioner()])",
    .results = ETS_SAME_RESULTS,
};

static const ets_cure general_cure = {
    .change = "Remove them from the graph:",
    .code = ETS_REWRITE("needless_copy"),
    .results = ETS_SAME_RESULTS,
};

/* A clone is left out, since it may be there to change the order of dimensions in memory. */
static bool is_needless(const ets_step *step) {
    return ets_is_kernel(step, "expand_copy alias_copy repeat") && step->first->rank &&
           step->first->dynamic == step->result->dynamic && ets_same_sizes(step->first, step->result);
}

/* XNNPACK reshapes in place, except for a tensor that comes from outside its partition, which it copies. */
static void charge_reshape(ets_search *search, size_t copy) {
    enum {
        FARTHEST = 16
    };
    for (size_t i = copy + 1; i < ETS_MIN(search->steps.count, copy + FARTHEST); i++) {
        ets_step *step = &search->steps.items[i];
        if (step->kind == ETS_STEP_DELEGATED && ets_step_is(step, "view_copy") &&
            step->finding != search->finding &&
            ets_same_sizes(step->first, search->steps.items[copy].result)) {
            ets_charge(search, step, 1);
            return;
        }
    }
}

static void find(ets_search *search) {
    size_t count = 0;
    for (size_t i = 0; i < search->steps.count; i++) {
        ets_step *step = &search->steps.items[i];
        if (is_needless(step)) {
            count++;
            ets_blame(search, step, 1);
            charge_reshape(search, i);
        }
    }
    const ets_step *worst = ets_costliest(search);
    if (worst) {
        bool has_pass = search->target == ETS_TARGET_XNNPACK && ets_step_is(worst, "expand_copy");
        ets_conclude(search,
                     ets_format(search->arena,
                                "%zu kernel%s only cop%s a tensor to the same shape, as %s does with %s.",
                                count, ets_plural(count), count == 1 ? "ies" : "y", worst->op,
                                ets_describe_tensor(search->arena, worst->first)),
                     has_pass ? &xnnpack_cure : &general_cure);
    }
}

const ets_rule ets_needless_copy_rule = {"needless_copy", find};
