/* The labels that an app gave its recording, such as its device and version. */
#ifndef ETS_FORMATS_TRACES_APP_LABELS_H
#define ETS_FORMATS_TRACES_APP_LABELS_H

#include "formats/traces/trace.h"

typedef ETS_LIST(ets_track_attribute_entry) ets_app_labels;

/* The labels that all the tracks added so far have in common. Start it zeroed. */
typedef struct ets_shared_labels {
    ets_app_labels labels; /* In the order of their keys. */
    const ets_track *latest;
    bool has_begun;
} ets_shared_labels;

/* Adds a track, or NULL for something that has no labels. Its labels are its attributes, less those that
 * etscope sets for itself. */
void ets_share_labels(ets_arena *arena, ets_shared_labels *shared, const ets_track *track);

#endif
