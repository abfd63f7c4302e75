/* Inputs for a model that was given none: seeded, and chosen so that they are unlikely to make it fail. */
#ifndef ETS_RUNNER_MADE_UP_H
#define ETS_RUNNER_MADE_UP_H

#include "formats/program/program.h"

/* The elements of the plan's input number `input`, which must be a tensor. */
void *runner_make_up_tensor(ets_arena *arena, const ets_plan *plan, size_t input);

/* `count` integers of `type`, which is int32 or int64, from 0 up to but not including `limit`. */
void *runner_make_up_indices(ets_arena *arena, int type, size_t count, uint32_t limit);

/* Steps Knuth's linear congruential generator, so the same seed gives the same numbers on every system. */
uint32_t runner_next_random(uint64_t *seed);

#endif
