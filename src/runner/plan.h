/* What the runner needs to know about a program's methods and instructions before it runs them. */
#ifndef ETS_RUNNER_PLAN_H
#define ETS_RUNNER_PLAN_H

#include "formats/program/program.h"

/* NULL if the program has no method of that name. */
const ets_plan *runner_find_plan(const ets_program *program, const char *name);

/* A method with no instructions only returns a constant, such as a language model's vocabulary size. */
bool runner_computes(const ets_plan *plan);

/* The int or bool that such a method returns, or `otherwise` if the program has no such method. */
int64_t runner_constant(const ets_program *program, const char *method, int64_t otherwise);

/* `position` must be within the method's inputs, or the call's arguments. */
const ets_plan_value *runner_input(const ets_plan *plan, size_t position);
const ets_plan_value *runner_argument(const ets_plan *plan, const ets_instruction *call, size_t position);

/* Whether the call's result holds only elements of its first argument, perhaps as another type. */
bool runner_is_copier(const ets_instruction *call);

/* A kernel that compares each element with a number, and its result in each case. */
typedef struct runner_comparison {
    const char *name;
    bool if_less, if_equal, if_greater;
} runner_comparison;

/* NULL if the call is not one. */
const runner_comparison *runner_find_comparison(const ets_instruction *call);

/* A view of fixed size has no instruction: it is another tensor in the same place. A tensor that only reuses
 * the place looks the same. */
bool runner_may_be_view(const ets_plan_value *one, const ets_plan_value *other);

#endif
