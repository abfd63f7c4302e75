/* What the values show, in sentences. */
#ifndef ETS_ANALYSIS_TENSORS_TENSOR_FINDINGS_H
#define ETS_ANALYSIS_TENSORS_TENSOR_FINDINGS_H

#include "analysis/tensors/value_causes.h"

/* The verdicts, then what to make of them and what to try next. */
ets_texts ets_tensor_findings(ets_arena *arena, const ets_tensors *tensors, ets_value_causes causes);

#endif
