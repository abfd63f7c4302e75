#include "analysis/advice/advice.h"

#include <math.h>

#include "analysis/advice/notes.h"
#include "analysis/advice/rule.h"

/* Specific rules come first, since the general ones skip the steps that an earlier rule has explained. */
static const ets_rule *const rules[] = {
    &ets_safe_softmax_rule,      &ets_repeated_kv_rule,          &ets_needless_copy_rule,
    &ets_whole_cache_rule,       &ets_large_depthwise_rule,      &ets_all_logits_rule,
    &ets_reflect_padding_rule,   &ets_nearest_upsampling_rule,   &ets_input_layout_rule,
    &ets_mean_of_rank_3_rule,    &ets_float_weights_rule,        &ets_dtype_not_delegated_rule,
    &ets_patch_convolution_rule, &ets_indirect_convolution_rule, &ets_view_not_delegated_rule,
    &ets_not_delegated_rule,
};

static int compare_gains(const void *left, const void *right) {
    const ets_advice *a = left;
    const ets_advice *b = right;
    return a->gain != b->gain ? ETS_COMPARE(b->gain, a->gain) : strcmp(a->cause, b->cause);
}

ets_advice_list ets_advise(ets_arena *arena, const ets_workload *workload) {
    bool was_run = !isnan(workload->total);
    ets_search search = {
        .arena = arena,
        .workload = workload,
        .steps = ets_list_steps(arena, workload),
        .total = was_run ? workload->total : 0,
        .finding = 1,
        .advice = {.total = workload->total, .unit = workload->unit},
    };
    search.target = ets_find_target(workload, search.steps);
    for (size_t i = 0; !was_run && i < search.steps.count; i++) {
        search.total += search.steps.items[i].time;
    }
    if (!(search.total > 0)) {
        return search.advice;
    }
    for (size_t i = 0; i < ETS_COUNT(rules); i++) {
        search.rule = rules[i];
        if (!rules[i]->targets || rules[i]->targets & 1U << search.target) {
            rules[i]->find(&search);
        }
    }
    ets_advice_list advice = search.advice;
    ETS_SORT(advice.pieces, compare_gains);
    if (was_run) {
        advice.notes = ets_take_notes(arena, workload, search.steps);
    }
    /* Estimated times are good enough to rank by, but not to show. */
    for (size_t i = 0; !was_run && i < advice.pieces.count; i++) {
        advice.pieces.items[i].time = advice.pieces.items[i].gain = NAN;
    }
    return advice;
}
