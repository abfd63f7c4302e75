/* The classic ways in which a tensor is wrong and yet is the baseline's: in another layout, or with another
 * normalisation. */
#ifndef ETS_ANALYSIS_TENSORS_RESEMBLANCE_H
#define ETS_ANALYSIS_TENSORS_RESEMBLANCE_H

#include "analysis/numerics/elements.h"

typedef struct ets_resemblance {
    const char *rule;    /* "layout" or "scale_or_offset"; NULL if there is none. */
    const char *account; /* What the tensor holds, such as "the baseline's values times 255". */
    const char *advice;  /* For an input of the model. */
} ets_resemblance;

/* The two must have as many elements, and must differ. */
ets_resemblance ets_find_resemblance(ets_arena *arena, const ets_elements *actual,
                                     const ets_elements *reference);

#endif
