/* Naming and labelling what logged a method's values, and telling a delegate's inputs from its outputs. */
#ifndef ETS_ANALYSIS_TENSORS_VALUE_ROLES_H
#define ETS_ANALYSIS_TENSORS_VALUE_ROLES_H

#include "analysis/tensors/values.h"

/* Also traces the group's dataflow, and finds the model's inputs in it. */
void ets_assign_roles(ets_arena *arena, ets_values *values, uint32_t group);

#endif
