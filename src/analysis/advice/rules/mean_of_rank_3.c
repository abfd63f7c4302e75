/* XNNPACK takes a mean only over the height and width of an image. RMSNorm's is over the last dimension, so
 * it runs in a portable kernel, and cuts a partition in two each time. */
#include "analysis/advice/rule.h"
#include "analysis/labels/describe.h"

static const ets_cure cure = {
    .change =
        "Write it as a matrix product, F.linear(x, torch.full((1, n), 1 / n)), or have the graph rewritten:",
    .code = ETS_REWRITE("mean_of_rank_3"),
    .results = "Results change only by rounding.",
};

/* A product with a single column fills one lane of each vector, so it is only a few times faster. */
static const double saved = 0.65;

static bool is_mean_of_last_dimension(const ets_search *search, const ets_step *step) {
    const ets_plan_value *dimensions = ets_step_argument(search->workload, step, 1);
    if (!ets_is_kernel(step, "mean") || step->first->type != ETS_FLOAT32 ||
        dimensions->kind != ETS_PLAN_INT_LIST || dimensions->items.count != 1) {
        return false;
    }
    int64_t dimension = search->workload->method->plan->values.items[dimensions->items.items[0]].integer;
    return dimension == -1 || dimension == (int64_t)step->first->rank - 1;
}

static void find(ets_search *search) {
    for (size_t i = 0; i < search->steps.count; i++) {
        ets_step *step = &search->steps.items[i];
        if (is_mean_of_last_dimension(search, step)) {
            ets_blame(search, step, saved);
            ets_charge_split(search, step);
        }
    }
    const ets_step *worst = ets_costliest(search);
    if (worst) {
        ets_conclude(
            search,
            ets_format(search->arena,
                       "XNNPACK has mean, but only over the last two dimensions of a tensor of rank 4. "
                       "This one is over the last of %s, so it splits the partitions.",
                       ets_describe_tensor(search->arena, worst->first)),
            &cure);
    }
}

const ets_rule ets_mean_of_rank_3_rule = {"mean_of_rank_3", find, ETS_FOR(XNNPACK)};
