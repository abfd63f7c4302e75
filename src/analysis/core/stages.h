/* The stages of ets_analyse, in the order that they run. */
#ifndef ETS_ANALYSIS_CORE_STAGES_H
#define ETS_ANALYSIS_CORE_STAGES_H

#include "analysis/core/analysis.h"

/* A run before it has a group. */
typedef struct ets_run_kind {
    ets_phase phase;
    ets_unit unit;
    bool unit_assumed;
    bool repeats_previous; /* Its events differ from the previous run's only in their times and details. */
} ets_run_kind;

typedef struct ets_stage {
    ets_arena *arena;
    const ets_inputs *inputs;
    ets_analysis *analysis;
    const ets_role *roles;        /* By name: what a plain span of that name is. */
    ETS_LIST(ets_run_kind) kinds; /* By run. */
} ets_stage;

/* What a span is, as far as it says so itself. */
static inline ets_role ets_own_role(const ets_stage *stage, const ets_event *span) {
    if (ets_event_is_delegated(span)) {
        return ETS_ROLE_DELEGATED;
    }
    return span->name == ETS_NONE ? ETS_ROLE_KERNEL : stage->roles[span->name];
}

static inline bool ets_role_is_call(ets_role role) {
    return role == ETS_ROLE_OPERATOR_CALL || role == ETS_ROLE_DELEGATE_CALL || role == ETS_ROLE_CONTROL;
}

/* Whether two events are of one type, with the same names and at the same instruction. */
static inline bool ets_same_place(const ets_event *a, const ets_event *b) {
    return a->name == b->name && a->delegate_name == b->delegate_name && a->chain == b->chain &&
           a->instruction == b->instruction && a->delegate_id == b->delegate_id && a->type == b->type;
}

/* Fills `roles`, `kinds`, and the analysis's runs and tick lengths. */
void ets_find_runs(ets_stage *stage);

/* Gives each run its group. */
void ets_group_runs(ets_stage *stage);

/* Gives each span its site, and each group its runs, sites and instructions. */
void ets_find_sites(ets_stage *stage);

/* Gives each group the method that it fits, and labels its sites. Mismatches are warned of unless the
 * companions are `borrowed`. Runs that fit several methods alike go to `preferred`, if it is one. */
void ets_match_companions(ets_stage *stage, bool borrowed, const char *preferred);

/* Gives each span its parent and duration. */
void ets_nest_spans(ets_stage *stage);

/* Gives each site its unit, each span its self time, and each run its total. */
void ets_settle_self_times(ets_stage *stage);

#endif
