/* A value, and where it was computed, in words. */
#ifndef ETS_ANALYSIS_TENSORS_VALUE_WORDS_H
#define ETS_ANALYSIS_TENSORS_VALUE_WORDS_H

#include "analysis/tensors/tensors.h"

/* A delegate call with no more operators than this is taken for one fused operator. */
enum {
    ETS_MOST_FUSED = 3
};

/* " in stages.2, at models.py:85", or as much of that as the label has. */
const char *ets_say_where(ets_arena *arena, const ets_label *label);

/* "instruction 11 (aten::log.out) in stages.2, at models.py:85", or "an input of the model". */
const char *ets_say_place(ets_arena *arena, const ets_tensors *tensors, const ets_logged_value *value);

/* The verdict on `first_nan` or on `first_infinity`. */
const char *ets_say_not_finite(ets_arena *arena, const ets_tensors *tensors, const ets_logged_value *value);

/* "aten::log.out", "convolution + relu" for a small delegate call, or the backend for a large one. */
const char *ets_describe_operator(ets_arena *arena, const ets_slot *slot);

/* "output", "input", "argument", "internal" or "result". */
const char *ets_value_role_name(ets_value_role role);

/* The name that the value is saved under; NULL if its elements are missing. */
const char *ets_value_file_name(ets_arena *arena, const ets_values *values, const ets_logged_value *value);

#endif
