/* Which operators XNNPACK's partitioner takes in ExecuTorch 1.6, and on what conditions. */
#ifndef ETS_ANALYSIS_ADVICE_XNNPACK_OPERATORS_H
#define ETS_ANALYSIS_ADVICE_XNNPACK_OPERATORS_H

#include "analysis/advice/steps.h"

/* Whether it has the kernel's operator in any form. */
bool ets_xnnpack_has(const ets_step *kernel);

/* Whether it has it for bfloat16, once that is enabled. */
bool ets_xnnpack_has_bfloat16(const ets_step *kernel);

typedef struct ets_refusal {
    const char *cause;  /* A sentence without its full stop. NULL if nothing known stands in the way. */
    const char *change; /* A whole sentence. */
} ets_refusal;

ets_refusal ets_xnnpack_refusal(ets_arena *arena, const ets_workload *workload, const ets_step *kernel);

#endif
