/* scaled_dot_product_attention is exported with a guard that gives zeros, and not NaN, for a row that is
 * wholly masked: where(not any(not (scores == -inf)), 0, softmax(scores)). Its kernels each pass over all the
 * scores, and take several times as long as the attention itself. */
#include "analysis/advice/rule.h"

static const ets_cure cure = {
    .change = "Use plain attention, softmax(q @ k.mT * scale + mask) @ v, or have the graph rewritten:",
    .code = ETS_REWRITE("safe_softmax"),
    .results = "The rewrite keeps the results; plain attention differs only for a row that is wholly masked.",
};

/* The guard's kernels in order. An exporter that folds constants leaves out the zeros. */
static const struct {
    const char *op;
    bool is_optional;
} guard[] = {{"eq"}, {"logical_not"}, {"any"}, {"logical_not"}, {"full_like", true}, {"where"}};

/* Delegate calls and unrelated kernels may be scheduled among the guard's. */
enum {
    MOST_STEPS_BETWEEN = 64
};

static bool match_guard(const ets_search *search, size_t at, ets_step *matched[ETS_COUNT(guard)]) {
    size_t end = ETS_MIN(search->steps.count, at + MOST_STEPS_BETWEEN);
    size_t next = 0;
    for (; at < end && next < ETS_COUNT(guard); at++) {
        ets_step *step = &search->steps.items[at];
        next += guard[next].is_optional && ets_is_kernel(step, guard[next + 1].op);
        if (ets_is_kernel(step, guard[next].op)) {
            matched[next++] = step;
        }
    }
    return next == ETS_COUNT(guard) && ets_same_sizes(matched[0]->first, matched[next - 1]->result);
}

/* The same operator scales the queries and the keys apart, in kernels that plain attention does not need. */
static void charge_scaling(ets_search *search, const ets_step *comparison) {
    size_t at = (size_t)(comparison - search->steps.items);
    for (size_t i = at - ETS_MIN(at, MOST_STEPS_BETWEEN); i < at; i++) {
        ets_step *step = &search->steps.items[i];
        if (ets_is_kernel(step, "mul") && strstr(step->cost->site->op, "Scalar") &&
            step->first->rank == comparison->first->rank) {
            ets_charge(search, step, 0.75);
        }
    }
}

static void find(ets_search *search) {
    for (size_t i = 0; i < search->steps.count; i++) {
        ets_step *matched[ETS_COUNT(guard)] = {0};
        if (!ets_is_kernel(&search->steps.items[i], guard[0].op) || !match_guard(search, i, matched)) {
            continue;
        }
        for (size_t j = 0; j < ETS_COUNT(guard); j++) {
            if (matched[j]) {
                ets_blame(search, matched[j], 1);
            }
        }
        charge_scaling(search, matched[0]);
    }
    ets_conclude(search,
                 "Attention guards its softmax against wholly masked rows with eq, any and where, which each "
                 "pass over all the scores in a slow kernel.",
                 &cure);
}

const ets_rule ets_safe_softmax_rule = {"safe_softmax", find};
