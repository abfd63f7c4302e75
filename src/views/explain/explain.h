/* Explanations and error codes, in the writer's format. */
#ifndef ETS_VIEWS_EXPLAIN_EXPLAIN_H
#define ETS_VIEWS_EXPLAIN_EXPLAIN_H

#include "analysis/explain/explain.h"
#include "views/output/writer.h"

void ets_view_explanation(ets_writer *out, const ets_explanation *explanation);
void ets_view_error_code(ets_writer *out, const ets_error_code *code);

/* The two above in text and in Markdown. */
void ets_view_explanation_text(ets_writer *out, const ets_explanation *explanation);
void ets_view_error_code_text(ets_writer *out, const ets_error_code *code);

#endif
