/* Gathering the calls that went wrong by their cause and their line.
 *
 * Working out a cause is slow, and a fleet fails in few ways. So each call is first reduced to its symptoms,
 * which are cheap to find, and only the first call with those symptoms is explained. */
#ifndef ETS_ANALYSIS_EXPLAIN_FAILURE_GROUPS_H
#define ETS_ANALYSIS_EXPLAIN_FAILURE_GROUPS_H

#include "analysis/explain/failure.h"

/* Start it zeroed, with an arena and an explanation. */
typedef struct ets_failure_grouper {
    ets_arena *arena;
    ets_explanation *explanation;
    ets_keys symptoms;
    ets_indices group_of_symptoms;
    ets_keys causes; /* Numbered as the explanation's groups. */
    const char *latest_file;
} ets_failure_grouper;

/* One call that went wrong. */
typedef struct ets_failed_call {
    const char *file;
    const ets_track *track; /* NULL in a plain log. */
    /* These two are its symptoms. `facts` says where and how it stopped, in bytes that are only compared. */
    ets_bytes facts;
    ets_log_lines lines;
    ets_incident (*explain)(ets_arena *arena, const struct ets_failed_call *call);
    void *context;
} ets_failed_call;

/* Counts the call in the explanation and in its group, and lists it if there is room. Give a file's calls
 * together. */
void ets_add_failed_call(ets_failure_grouper *grouper, const ets_failed_call *call);

/* Puts first the groups that most files have. */
void ets_rank_failure_groups(ets_explanation *explanation);

#endif
