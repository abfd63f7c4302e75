/* The calls that failed in ExecuTorch's plain log. */
#ifndef ETS_ANALYSIS_EXPLAIN_LOG_FAILURES_H
#define ETS_ANALYSIS_EXPLAIN_LOG_FAILURES_H

#include "analysis/explain/failure_groups.h"

/* Adds them to the grouper's explanation, latest first. `analysis` gives the companions. */
void ets_explain_log(ets_failure_grouper *grouper, const ets_runtime_log *log, const ets_analysis *analysis,
                     const ets_explain_options *options);

#endif
