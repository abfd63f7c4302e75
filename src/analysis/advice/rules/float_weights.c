/* A linear layer with a few rows of input, as in a language model's decoding, uses each weight a few times.
 * Its time is that of reading the weights, so narrower weights are faster in proportion. */
#include <math.h>

#include "analysis/advice/rule.h"
#include "base/units.h"

static const ets_cure cure = {
    .change = "Store them in 8 bits, or in 4 with export_llm's quantization.qmode=8da4w:",
    .code = ETS_REWRITE("float_weights"),
    .results = "Results change, so check them.",
    .changes_results = true,
};

/* A core does about four multiply-adds in the time that it reads one float32 from memory. */
static const double most_rows = 4;

/* Smaller layers are over before the cost of quantizing their input is repaid. */
static const double fewest_bytes = 128 * 1024;

/* A quarter of the bytes, and some time to quantize the input. */
static const double saved = 0.7;

static bool is_bound_by_weights(const ets_workload *workload, const ets_step *step,
                                const ets_linear *linear) {
    if (!ets_same_text(step->label->dtype, "float32") || step->label->weight_bytes < fewest_bytes) {
        return false;
    }
    return isnan(linear->rows) ? ets_passes_over_weights(workload, step, linear) < 2
                               : round(linear->rows) <= most_rows;
}

static void find(ets_search *search) {
    double bytes = 0;
    size_t count = 0;
    for (size_t i = 0; i < search->steps.count; i++) {
        ets_step *step = &search->steps.items[i];
        ets_linear linear;
        if (step->kind == ETS_STEP_DELEGATED && ets_read_linear(step, &linear) &&
            is_bound_by_weights(search->workload, step, &linear)) {
            count++;
            bytes += (double)ets_shape_bytes(linear.weights);
            ets_blame(search, step, saved);
        }
    }
    ets_conclude(
        search,
        ets_format(search->arena,
                   "%zu linear layer%s so few rows of input that the time goes to reading %s of float32 "
                   "weights.",
                   count, count == 1 ? " has" : "s have",
                   ets_format_amount(search->arena, bytes, ETS_UNIT_BYTES)),
        &cure);
}

const ets_rule ets_float_weights_rule = {"float_weights", find, ETS_FOR(XNNPACK)};
