/* XNNPACK's partitioner takes bfloat16 only when asked to, and float64 never. It says nothing of either, and
 * the whole model may then run in portable kernels. */
#include "analysis/advice/rule.h"
#include "analysis/advice/xnnpack_operators.h"

static const ets_cure enable_bfloat16 = {
    .change = "Ask the partitioner for it:",
    .code =
        "edge = to_edge_transform_and_lower(exported, partitioner=[XnnpackPartitioner(enable_bf16=True)])",
    .results = "Results change only by rounding.",
};

static const ets_cure use_float32 = {
    .change = "Export the model and its inputs as float32, with XNNPACK's partitioner, or have the graph "
              "rewritten to compute in it:",
    .code = ETS_REWRITE("dtype_not_delegated"),
    .results = "Results change only by rounding.",
};

static void find_type(ets_search *search, int type) {
    for (size_t i = 0; i < search->steps.count; i++) {
        ets_step *step = &search->steps.items[i];
        if (step->kind == ETS_STEP_KERNEL && ets_largest_input(step)->type == type && ets_xnnpack_has(step)) {
            /* XNNPACK lays out a layer's weights once, as it loads them. */
            bool moves_weights = ets_only_moves(step) && step->label->weight_bytes > 0;
            ets_blame(search, step, moves_weights ? 1 : ets_saved_by_delegating(search, step));
        }
    }
    const ets_step *worst = ets_costliest(search);
    if (!worst) {
        return;
    }
    bool is_optional = type == ETS_BFLOAT16 && ets_xnnpack_has_bfloat16(worst);
    ets_conclude(search,
                 ets_format(search->arena, "XNNPACK has %s, but %s %s, so it runs in a portable kernel.",
                            worst->op, is_optional ? "by default its partitioner refuses" : "not for",
                            ets_scalar_name(type)),
                 is_optional ? &enable_bfloat16 : &use_float32);
}

static void find(ets_search *search) {
    find_type(search, ETS_BFLOAT16);
    find_type(search, ETS_FLOAT64);
}

const ets_rule ets_dtype_not_delegated_rule = {"dtype_not_delegated", find,
                                               ETS_FOR(XNNPACK) | ETS_FOR(UNDELEGATED)};
