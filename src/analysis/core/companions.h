/* Matching groups of runs to one program and its ETRecord. models.c says which of several that is. */
#ifndef ETS_ANALYSIS_CORE_COMPANIONS_H
#define ETS_ANALYSIS_CORE_COMPANIONS_H

#include "analysis/core/label_sites.h"

/* What all the matching for one analysis shares. */
typedef struct ets_matching {
    ets_analysis *analysis;
    ets_label_context context;
    const char *preferred; /* The method that runs go to if they match it and others alike; or NULL. */
    uint64_t spent_steps;  /* How many of companions.c's COMPARISON_STEPS have been used. */
} ets_matching;

typedef struct ets_match_result {
    ets_model model;      /* As given, without a companion that proved to be another model's. */
    ets_texts warnings;   /* About the runs. */
    ets_texts mismatches; /* Warnings about a companion that does not match. */
    size_t unexplained;   /* The delegates' events that their conventions could not place. */
    bool host_counts_cycles;
} ets_match_result;

/* Gives each of the groups the method of `model` that it matches, and labels its sites from `arena`. Either
 * part of the model may be NULL. A group must come with no method but its name. */
ets_match_result ets_match_model(ets_arena *arena, ets_matching *matching, ets_model model,
                                 ets_indices groups);

#endif
