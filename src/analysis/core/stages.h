/* The stages of ets_analyse, in the order that they run. */
#ifndef ETS_ANALYSIS_CORE_STAGES_H
#define ETS_ANALYSIS_CORE_STAGES_H

#include "analysis/core/analysis.h"
#include "formats/traces/block_reader.h"

typedef struct ets_stage {
    ets_arena *arena;
    ets_arena *scratch; /* Closed after the last stage. */
    ets_analysis *analysis;
    ets_block_reader reader;
    const ets_role *roles;  /* By name: what a plain span of that name is. */
    ets_indices first_runs; /* Those in which a site first appears. */
} ets_stage;

/* The run's events, which last until the stage reads another block. */
static inline const ets_event *ets_events_of(ets_stage *stage, const ets_run *run) {
    return ets_read_block(&stage->reader, run->block, NULL)->items + run->first_in_block;
}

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

/* Fills `roles`, and the analysis's runs and tick lengths. */
void ets_find_runs(ets_stage *stage);

/* Marks as cut the runs in the middle of which recording was switched off. */
void ets_find_switched_runs(ets_stage *stage);

/* Gives each run its group. */
void ets_group_runs(ets_stage *stage);

/* Gives each group its runs, sites and instructions, and each run its map of sites. */
void ets_find_sites(ets_stage *stage);

/* Gives each group the model and the method that it matches, among `owner`'s, and labels its sites.
 * Mismatches are warned of unless the companions are borrowed from other inputs. Runs that match several
 * methods alike go to `preferred`, if it is one. */
void ets_match_companions(ets_stage *stage, const ets_inputs *owner, const char *preferred);

/* Gives each site its unit, and says whether its time counts towards its run's. */
void ets_settle_sites(ets_stage *stage);

#endif
