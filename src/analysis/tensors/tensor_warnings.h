/* Why a trace's values may be missing, wrong or not compared. */
#ifndef ETS_ANALYSIS_TENSORS_TENSOR_WARNINGS_H
#define ETS_ANALYSIS_TENSORS_TENSOR_WARNINGS_H

#include "analysis/tensors/tensors.h"

ets_texts ets_tensor_warnings(ets_arena *arena, const ets_tensors *tensors);

#endif
