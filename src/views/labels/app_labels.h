/* An app's labels as a field: an object in JSON, and "device=Pixel 8, app_version=2.1" elsewhere. */
#ifndef ETS_VIEWS_LABELS_APP_LABELS_H
#define ETS_VIEWS_LABELS_APP_LABELS_H

#include "formats/traces/app_labels.h"
#include "views/output/fields.h"

extern const ets_field_type ets_app_labels_field;

/* Unknown if NULL. */
static inline ets_cell ets_app_labels_cell(const ets_shared_labels *shared) {
    return (ets_cell){shared != NULL, .object = shared};
}

/* "" if there are none. */
const char *ets_describe_app_labels(ets_arena *arena, const ets_shared_labels *shared);

#endif
