/* Naming, labelling and reading a group's sites, given its method. */
#ifndef ETS_ANALYSIS_LABEL_SITES_H
#define ETS_ANALYSIS_LABEL_SITES_H

#include "analysis/analysis.h"

typedef ETS_LIST(ets_site *) ets_site_list;

/* What the backends' conventions found on the way. */
typedef struct ets_labelling {
    ets_texts warnings;
    const char *program_mismatch, *etrecord_mismatch;
    bool host_counts_cycles;
} ets_labelling;

/* Starts afresh each time, so a group can be tried with several methods. */
ets_labelling ets_label_sites(ets_arena *arena, ets_analysis *analysis, const ets_group *group,
                              ets_site_list load_sites);

/* For runs that fit several methods alike: gives each site only what all of them say of it. */
void ets_label_sites_alike(ets_arena *arena, ets_analysis *analysis, ets_group *group,
                           const ets_method *methods, size_t count, ets_site_list load_sites);

/* A span's name, or else its delegate's name or id for it. */
const char *ets_stored_name(ets_arena *arena, const ets_trace *trace, const ets_event *span);

#endif
