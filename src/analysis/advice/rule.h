/* The interface that each file in rules/ implements. A rule looks through the steps, blames those that its
 * cause makes slow, and concludes with a sentence on that cause. */
#ifndef ETS_ANALYSIS_ADVICE_RULE_H
#define ETS_ANALYSIS_ADVICE_RULE_H

#include "analysis/advice/steps.h"

typedef struct ets_rule ets_rule;

typedef struct ets_search {
    ets_arena *arena;
    const ets_workload *workload;
    ets_steps steps;
    ets_target target;
    double total; /* Of a run, in the unit of the steps' times. */

    /* The finding that is being gathered, and those that are done. Rules change them through the functions
     * below. */
    const ets_rule *rule;
    size_t finding;
    double time, saved;
    ets_site_list charged;
    ETS_LIST(const ets_step *) places;
    ets_advice_list advice;
} ets_search;

/* What to change. The fields mean what they do in ets_advice. */
typedef struct ets_cure {
    const char *change, *code, *results;
    bool changes_results;
} ets_cure;

struct ets_rule {
    const char *name;
    void (*find)(ets_search *search);
    unsigned targets; /* A bit for each ets_target that it fits, or 0 for all. */
};

#define ETS_FOR(target) (1U << ETS_TARGET_##target)

/* The code that has the Python package rewrite the exported graph. */
#define ETS_REWRITE(rule) "import etscope\nexported = etscope.cure(exported, \"" rule "\")"

#define ETS_SAME_RESULTS "Results stay the same."

/* Counts the step's time in the finding, once, and `saved` of it as the share that the cure would save. */
void ets_charge(ets_search *search, ets_step *step, double saved);

/* Adds the step's modules and source lines to the finding. */
void ets_point_at(ets_search *search, const ets_step *step);

/* Charges the step and points at it. */
void ets_blame(ets_search *search, ets_step *step, double saved);

/* Charges what a kernel costs by lying between two partitions: one delegate call, and the backend's changes
 * of layout on either side. */
void ets_charge_split(ets_search *search, const ets_step *kernel);

/* The share of the step's time that would be saved if it ran at `share_of_peak` of the machine's FLOP rate.
 * Where that rate was neither measured nor given, or the step's FLOPs are unknown, it is `usual_saving`. */
double ets_saved_at_rate(const ets_search *search, const ets_step *step, double share_of_peak,
                         double usual_saving);

/* The share of a portable kernel's time that a backend's kernel for the same work would save. */
double ets_saved_by_delegating(const ets_search *search, const ets_step *kernel);

/* The step that took longest of those pointed at; NULL if there is none. */
const ets_step *ets_costliest(const ets_search *search);

/* Ends the finding, and gives it as advice unless its gain is too small. The rule may begin another. */
void ets_conclude(ets_search *search, const char *cause, const ets_cure *cure);

extern const ets_rule ets_whole_cache_rule, ets_safe_softmax_rule, ets_repeated_kv_rule,
    ets_needless_copy_rule, ets_large_depthwise_rule, ets_dtype_not_delegated_rule, ets_all_logits_rule,
    ets_reflect_padding_rule, ets_nearest_upsampling_rule, ets_input_layout_rule, ets_mean_of_rank_3_rule,
    ets_float_weights_rule, ets_patch_convolution_rule, ets_indirect_convolution_rule,
    ets_view_not_delegated_rule, ets_not_delegated_rule;

#endif
