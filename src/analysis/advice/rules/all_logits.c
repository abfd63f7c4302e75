/* A language model's last layer gives a score for every word of the vocabulary. To choose the next token,
 * only the last position's scores are read, but a plain export computes them for the whole prompt. */
#include <math.h>

#include "analysis/advice/rule.h"

static const ets_cure cure = {
    .change = "If you only choose the next token, give that layer the last position alone (in Transformers, "
              "pass logits_to_keep=1):",
    .code = "logits = self.head(hidden[:, -1])",
    .results = "The model then returns only the last position's logits.",
    .changes_results = true,
};

static const double smallest_vocabulary = 1000;

/* A transformer's feed-forward layer widens its input by up to about 5. */
static const double least_widening = 6;

/* With one row the layer is bound by reading its weights, which takes about as long as these many rows. */
static const double rows_in_one_pass = 4;

static bool returns_logits(const ets_plan *plan, double vocabulary) {
    for (size_t i = 0; plan && i < plan->outputs.count; i++) {
        const ets_shape *shape = &plan->values.items[plan->outputs.items[i]].shape;
        if (shape->rank == 3 && shape->sizes[1] > 1 && (double)shape->sizes[2] == vocabulary) {
            return true;
        }
    }
    return false;
}

static void find(ets_search *search) {
    const ets_workload *workload = search->workload;
    ets_linear linear;
    size_t end = search->steps.count;
    while (end && !ets_read_linear(&search->steps.items[end - 1], &linear)) {
        end--;
    }
    if (!end || linear.features_out < fmax(smallest_vocabulary, least_widening * linear.features_in) ||
        !returns_logits(workload->method->plan, linear.features_out)) {
        return;
    }
    /* Where the trace does not give a dynamic length, only the time tells a prompt from a single token. */
    ets_step *step = &search->steps.items[end - 1];
    bool is_inferred = isnan(linear.rows);
    double passes =
        is_inferred ? ets_passes_over_weights(workload, step, &linear) : linear.rows / rows_in_one_pass;
    if (passes > (is_inferred ? 3 : 1)) {
        ets_blame(search, step, 1 - 1 / passes);
        const char *positions = is_inferred
                                    ? "many positions, to judge by its time"
                                    : ets_format(search->arena, "each of %.0f positions", linear.rows);
        ets_conclude(search,
                     ets_format(search->arena, "The last layer computes %.0f logits for %s.",
                                linear.features_out, positions),
                     &cure);
    }
}

const ets_rule ets_all_logits_rule = {"all_logits", find};
