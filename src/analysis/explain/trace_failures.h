/* The runs of a trace that failed or never ended. */
#ifndef ETS_ANALYSIS_EXPLAIN_TRACE_FAILURES_H
#define ETS_ANALYSIS_EXPLAIN_TRACE_FAILURES_H

#include "analysis/explain/failure_groups.h"

/* Adds them to the grouper's explanation, latest first, and counts the other runs. */
void ets_explain_trace(ets_failure_grouper *grouper, const ets_analysis *analysis,
                       const ets_explain_options *options);

#endif
