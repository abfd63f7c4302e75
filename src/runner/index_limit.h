/* Which integers a method can take as indices, read from its instructions. */
#ifndef ETS_RUNNER_INDEX_LIMIT_H
#define ETS_RUNNER_INDEX_LIMIT_H

#include "formats/program/program.h"

/* Elements of `input`, a tensor of 32- or 64-bit integers, are valid from 0 up to but not including this. It
 * is the size of the smallest table that they index, if the plan does nothing else with them. Otherwise it
 * is 1, since 0 is the only index that is valid in every table. */
uint32_t runner_index_limit(const ets_plan *plan, const ets_plan_value *input);

/* Whether the plan divides by the elements of such an input, so that they must not be 0. */
bool runner_is_divisor(const ets_plan *plan, const ets_plan_value *input);

#endif
