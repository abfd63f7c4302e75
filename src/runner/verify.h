/* Checks a run's outputs against a test case's. */
#ifndef ETS_RUNNER_VERIFY_H
#define ETS_RUNNER_VERIFY_H

#include "runner/job.h"

/* Tells the command of each output that is not close, and returns whether all are. */
bool runner_verify(const runner_job *job, const ets_module *module, const ets_test_suite *suite,
                   size_t index);

#endif
