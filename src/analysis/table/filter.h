/* Choosing some of the table's rows, by module, operator or source line. */
#ifndef ETS_ANALYSIS_TABLE_FILTER_H
#define ETS_ANALYSIS_TABLE_FILTER_H

#include "analysis/table/table.h"

/* A row must pass each part that is not NULL. The first two are patterns, as in a shell. */
typedef struct ets_filter {
    const char *module, *op;
    const char *line; /* "FILE:LINE", or a file alone. */
    bool own;         /* Without the module's submodules. */

    /* Set by ets_prepare_filter. */
    bool is_unanchored; /* No path begins as `module` does, so it may match from any dot. */
    const char *file;
    uint32_t line_number; /* 0 for any. */
} ets_filter;

static inline bool ets_filter_is_set(const ets_filter *filter) {
    return filter->module || filter->op || filter->line;
}

void ets_prepare_filter(ets_arena *arena, const ets_analysis *analysis, ets_filter *filter);

bool ets_site_passes(const ets_filter *filter, const ets_site *site);

/* Whether the site's time belongs to a list of its label that has `label_count` items. It does not if the
 * label is a neighbour's, or if it names several things and is that of a whole delegate call. */
bool ets_label_is_sites_own(const ets_site *site, size_t label_count);

/* "--module a --op b". */
const char *ets_describe_filter(ets_arena *arena, const ets_filter *filter);

#endif
