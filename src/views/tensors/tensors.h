/* Logged values, their comparison with a baseline's, and the verdicts. */
#ifndef ETS_VIEWS_TENSORS_TENSORS_H
#define ETS_VIEWS_TENSORS_TENSORS_H

#include "analysis/tensors/value_causes.h"
#include "views/output/writer.h"

typedef struct ets_tensors_view {
    const ets_tensors *tensors;
    ets_value_causes causes;
    ets_texts findings, warnings;
    bool are_saved; /* So each value has the name of its file. */
} ets_tensors_view;

/* In the writer's format. Text and Markdown have one run and the findings; CSV and JSON have every run. */
void ets_view_tensors(ets_writer *out, const ets_tensors_view *view);

/* ets_view_tensors calls these when the format is JSON or CSV. */
void ets_view_tensors_csv(ets_writer *out, const ets_tensors_view *view);
void ets_view_tensors_json(ets_writer *out, const ets_tensors_view *view);

#endif
