/* Inputs for a model that was given none: seeded, and chosen so that they are unlikely to make it fail. */
#ifndef ETS_RUNNER_MADE_UP_H
#define ETS_RUNNER_MADE_UP_H

#include "formats/program/program.h"

/* The elements of the plan's input number `input`, which must be a tensor. */
void *runner_make_up_tensor(ets_arena *arena, const ets_plan *plan, size_t input);

#endif
