/* Checks a run's outputs against a test case's. */
#ifndef ETS_RUNNER_VERIFY_H
#define ETS_RUNNER_VERIFY_H

#include "runner/job.h"

/* Tells the command of each output that is not close, and returns whether all are. */
bool runner_verify(const runner_job *job, const ets_module *module, const ets_test_suite *suite,
                   size_t index);

/* A tensor, an int, a bool or a double, as the numerics take it. `scalar` holds the element of a value that
 * is not a tensor. */
ets_trace_tensor runner_as_tensor(const ets_module_value *output, ets_trace_value *scalar);

#endif
