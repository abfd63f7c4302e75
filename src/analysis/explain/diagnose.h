/* From the evidence of a failure to its cause, its advice and the lines of its log that are worth showing. */
#ifndef ETS_ANALYSIS_EXPLAIN_DIAGNOSE_H
#define ETS_ANALYSIS_EXPLAIN_DIAGNOSE_H

#include "analysis/explain/failure.h"

/* Completes the failure's incident. */
void ets_diagnose(ets_failure *failure);

#endif
