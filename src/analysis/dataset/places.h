/* Where in the model a piece of work lies, as single values that an engine can group by. */
#ifndef ETS_ANALYSIS_DATASET_PLACES_H
#define ETS_ANALYSIS_DATASET_PLACES_H

#include "analysis/core/analysis.h"

/* Each text is NULL unless the work is known to lie in one such place. */
typedef struct ets_place {
    const char *module; /* The innermost that holds all of it; "(root)" for the model itself. */
    ets_frame frame;    /* A fused kernel has its first operator's. */
    /* The file's name, the function and the line's text. It leaves out the line's number and the file's
     * folder, which change with an edit higher up and with the machine that exports. */
    const char *line_key;
    /* Only a site has this: its module, operator and line, and its number among those that share them. */
    const char *key;
} ets_place;

ets_place ets_place_of_label(ets_arena *arena, const ets_label *label);

/* One for each of the analysis's sites. */
const ets_place *ets_place_sites(ets_arena *arena, const ets_analysis *analysis);

#endif
