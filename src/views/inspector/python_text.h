/* Values as Python's repr spells them, for output that must equal the Inspector's. */
#ifndef ETS_VIEWS_INSPECTOR_PYTHON_TEXT_H
#define ETS_VIEWS_INSPECTOR_PYTHON_TEXT_H

#include "base/text.h"

/* 0.1, 3.0, 1e-05, 1e+16. */
const char *ets_python_float(ets_arena *arena, double value);

/* [1, 2] */
const char *ets_python_integers(ets_arena *arena, const uint64_t *values, size_t count);

/* ['a', "b's"] */
const char *ets_python_strings(ets_arena *arena, const char *const *texts, size_t count);

#endif
