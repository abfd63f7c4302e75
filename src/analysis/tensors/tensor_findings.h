/* What the values show, in sentences. */
#ifndef ETS_ANALYSIS_TENSORS_TENSOR_FINDINGS_H
#define ETS_ANALYSIS_TENSORS_TENSOR_FINDINGS_H

#include "analysis/tensors/tensors.h"

/* The verdicts, then what to make of them and what to try next. */
ets_texts ets_tensor_findings(ets_arena *arena, const ets_tensors *tensors);

/* The verdict on `first_nan` or on `first_infinity`. */
const char *ets_say_not_finite(ets_arena *arena, const ets_tensors *tensors, const ets_logged_value *value);

/* "aten::log.out", "convolution + relu" for a small delegate call, or the backend for a large one. */
const char *ets_describe_operator(ets_arena *arena, const ets_slot *slot);

/* "output", "input", "argument", "internal" or "result". */
const char *ets_value_role_name(ets_value_role role);

#endif
