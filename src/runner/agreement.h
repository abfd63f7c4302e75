/* Whether a model and its baseline give the same outputs. */
#ifndef ETS_RUNNER_AGREEMENT_H
#define ETS_RUNNER_AGREEMENT_H

#include "runner/job.h"

/* A sentence about the last run of each, which were these two calls. */
const char *runner_describe_agreement(const runner_job *job, const ets_module_call *changed,
                                      const ets_module_call *base);

#endif
