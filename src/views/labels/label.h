/* Labels and other words that several views share. */
#ifndef ETS_VIEWS_LABELS_LABEL_H
#define ETS_VIEWS_LABELS_LABEL_H

#include "analysis/labels/label.h"
#include "views/output/fields.h"

/* Types of field. Each of the first three takes a label, or NULL if there is none. */
extern const ets_field_type ets_modules_field, ets_sources_field, ets_shapes_field, ets_shape_field;

/* The innermost paths. The root is "" in JSON, and "(root)" elsewhere. */
static inline ets_cell ets_modules_cell(const ets_label *label) {
    return (ets_cell){label != NULL, .object = label};
}

/* Frames with their callers in JSON, and "path:line" elsewhere. */
static inline ets_cell ets_sources_cell(const ets_label *label) {
    return (ets_cell){label != NULL, .object = label};
}

/* The shapes of the tensors that go in. */
static inline ets_cell ets_shapes_cell(const ets_label *label) {
    return (ets_cell){label && label->shapes.count, .object = label};
}

static inline ets_cell ets_shape_cell(const ets_shape *shape) {
    return (ets_cell){shape != NULL, .object = shape};
}

/* The fields that say where work comes from, for a declaration to include. `label` must not be NULL. */
#define ETS_LABEL_FIELDS(FIELD, formats, label)                                                    \
    FIELD(ops, texts, formats, (label)->ops, "The graph's operators that it stands for.")          \
    FIELD(modules, modules, formats, label, "The paths of the innermost modules that it lies in.") \
    FIELD(source, sources, formats, label, "Its source lines: the innermost frames outside torch.")

/* Writes the members "ops", "modules" and "source". */
void ets_json_label(ets_json *json, const ets_label *label);

/* Writes its sizes as an array. */
void ets_json_shape(ets_json *json, const char *key, const ets_shape *shape);

const char *ets_attribution_name(ets_attribution attribution);
const char *ets_row_kind_name(ets_row_kind kind);
const char *ets_phase_name(ets_phase phase);

#endif
