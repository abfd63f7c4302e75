/* The calls that the runner makes: from files, from a bundle's test cases, for a language model, or made up.
 */
#ifndef ETS_RUNNER_FEED_H
#define ETS_RUNNER_FEED_H

#include "runner/job.h"

typedef enum runner_source {
    RUNNER_MADE_UP,
    RUNNER_FILES,
    RUNNER_TEST_CASES,
    RUNNER_GENERATION,
} runner_source;

typedef struct runner_feed {
    runner_source source;
    const ets_plan *plan;            /* For a generation, the method that takes the prompt. */
    const ets_test_suite *suite;     /* NULL unless the inputs are its test cases'. */
    ETS_LIST(ets_module_call) calls; /* They are made in order, and then from the first again. */
    bool is_sequence;  /* Each call follows from the one before, so by default they are made once. */
    size_t first_step; /* For a generation, how many of the calls take the prompt. */
} runner_feed;

/* The bundle's test cases for a method, or NULL if there are none. */
const ets_test_suite *runner_find_suite(const runner_model *model, const char *method);

/* A feed of made-up inputs has no call until runner_make_up_call(). */
ets_status runner_open_feed(runner_job *job, const runner_model *model, const ets_plan *plan,
                            runner_feed *feed);

/* Makes up the inputs of the feed's one call. Call it once the method has loaded. If the dynamic bounds are
 * too large for the machine, that load fails first, and the trace shows why. */
ets_status runner_make_up_call(runner_job *job, runner_feed *feed);

/* Adds a call of `plan`, and gives its `count` inputs to be filled in. */
ets_module_value *runner_add_call(ets_arena *arena, runner_feed *feed, const ets_plan *plan, size_t count);

/* `strides` may be NULL for row-major order. */
ets_module_value runner_tensor_value(const ets_shape *shape, const int64_t *strides, const void *data);

#endif
