/* The runs of a trace that failed or never ended. */
#ifndef ETS_ANALYSIS_EXPLAIN_TRACE_FAILURES_H
#define ETS_ANALYSIS_EXPLAIN_TRACE_FAILURES_H

#include "analysis/explain/explain.h"

/* Adds them to `explanation`, latest first, and counts the other runs. */
void ets_explain_trace(ets_arena *arena, const ets_analysis *analysis, const ets_explain_options *options,
                       ets_explanation *explanation);

#endif
