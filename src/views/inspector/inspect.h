/* The Inspector's table, and its comparison of outputs. */
#ifndef ETS_VIEWS_INSPECTOR_INSPECT_H
#define ETS_VIEWS_INSPECTOR_INSPECT_H

#include "analysis/inspector/inspect.h"
#include "views/output/writer.h"

/* In the writer's format. Text is a box grid, which takes whatever width it needs. */
void ets_view_inspect_table(ets_writer *out, const ets_inspect *inspect);

void ets_view_inspect_tsv(ets_writer *out, const ets_inspect *inspect);

void ets_view_inspect_comparison(ets_writer *out, const ets_inspect *inspect);

#endif
