/* Labels and other words that several views share. */
#ifndef ETS_VIEWS_LABELS_LABEL_H
#define ETS_VIEWS_LABELS_LABEL_H

#include "analysis/labels/label.h"
#include "views/output/json.h"

/* Writes the members "ops", "modules" and "source". */
void ets_json_label(ets_json *json, const ets_label *label);

/* Each of its source lines, as "path:line". */
ets_texts ets_source_lines(ets_arena *arena, const ets_label *label);

/* Arrays of sizes: one shape, and the label's as the member "shapes". */
void ets_json_shape(ets_json *json, const char *key, const ets_shape *shape);
void ets_json_shapes(ets_json *json, const ets_label *label);

const char *ets_attribution_name(ets_attribution attribution);
const char *ets_row_kind_name(ets_row_kind kind);
const char *ets_phase_name(ets_phase phase);

#endif
