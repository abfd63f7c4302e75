/* The inputs for each run of a method: from .npy files, from a bundle's test cases, or made up. */
#ifndef ETS_RUNNER_FEED_H
#define ETS_RUNNER_FEED_H

#include "runner/job.h"

/* One input's values for all runs. */
typedef struct runner_series {
    ets_module_value first;
    size_t length;            /* 1 unless each run has its own, which then follow one another in memory. */
    ets_trace_tensor scalars; /* If the input is not a tensor, the file's numbers. */
} runner_series;

typedef struct runner_feed {
    const ets_plan *plan;
    const ets_test_suite *suite; /* NULL unless the inputs are its test cases'. */
    runner_series *series;       /* Otherwise one for each input. */
    size_t length;               /* How many runs have inputs of their own. */
    ets_module_value *values;
} runner_feed;

/* The bundle's test cases for a method, or NULL if there are none. */
const ets_test_suite *runner_find_suite(const runner_job *job, const char *method);

ets_status runner_open_feed(runner_job *job, const ets_plan *plan, runner_feed *feed);

/* The call for a run, valid until the next is asked for. Past `length`, inputs come round again. */
ets_module_call runner_feed_call(runner_feed *feed, size_t run);

#endif
