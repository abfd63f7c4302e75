/* The first value that is not finite, for a view that has no room to list every value. */
#ifndef ETS_ANALYSIS_TENSORS_FIRST_NAN_H
#define ETS_ANALYSIS_TENSORS_FIRST_NAN_H

#include "analysis/core/analysis.h"

typedef struct ets_first_nan {
    bool is_nan;  /* Otherwise there is no NaN, and this is the first infinity. */
    uint32_t run; /* Among the analysis's. */
    int32_t chain, instruction;
    const ets_label *label;
    const char *sentence; /* "First NaN: instruction 11 (aten::log.out) in stages.2, at models.py:85 ..." */
} ets_first_nan;

/* NULL if every value that can be read is finite. */
const ets_first_nan *ets_find_first_nan(ets_arena *arena, const ets_analysis *analysis,
                                        const ets_inputs *inputs);

#endif
