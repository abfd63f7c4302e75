/* Naming, labelling and reading a group's sites, given its method. */
#ifndef ETS_ANALYSIS_CORE_LABEL_SITES_H
#define ETS_ANALYSIS_CORE_LABEL_SITES_H

#include "analysis/backends/backends.h"
#include "analysis/core/analysis.h"

/* What all the groups of one analysis share. Start it zeroed, with an arena that outlives their labels. */
typedef struct ets_label_context {
    ets_arena *arena;
    double delegate_tick_rate; /* In Hz, as the user gave it; 0 if they did not. */
    const char *kernel_names;  /* The text of the user's list of a delegate's kernels, or NULL. */
    ets_declared_clocks load_clocks;
    ets_delegate_maps maps;
    ets_keys calls;
    ETS_LIST(ets_label) call_labels; /* Numbered as `calls`. */
} ets_label_context;

/* What the backends' conventions found on the way. */
typedef struct ets_labelling {
    ets_texts warnings;
    const char *program_mismatch, *etrecord_mismatch;
    size_t unexplained; /* Summed over the delegate calls. */
    bool host_counts_cycles;
} ets_labelling;

/* Starts afresh each time, so a group can be tried with several methods. */
ets_labelling ets_label_sites(ets_arena *arena, ets_analysis *analysis, const ets_group *group,
                              ets_label_context *context);

/* For runs that match several methods alike: gives each site only what all of them say of it. */
void ets_label_sites_alike(ets_arena *arena, ets_analysis *analysis, ets_group *group,
                           const ets_method *methods, size_t count, ets_label_context *context);

#endif
