/* One run's values against those of the baseline's run. */
#ifndef ETS_ANALYSIS_TENSORS_COMPARISON_H
#define ETS_ANALYSIS_TENSORS_COMPARISON_H

#include "analysis/tensors/divergence.h"

/* Fills in each value's comparison, and measures the values that it reads on the way. The baseline's values
 * are loaded into `arena`. */
void ets_compare_run(ets_arena *arena, const ets_divergence *divergence, uint32_t run, ets_run_values values);

#endif
