/* The job from beginning to end, and the plain case of it: one model, run some number of times. */
#include "runner/job.h"

#include <stdio.h>

#include "runner/libraries.h"
#include "runner/pairs.h"
#include "runner/peaks.h"
#include "runner/prepare.h"
#include "runner/session.h"
#include "runner/verify.h"

enum {
    DEFAULT_RUNS = 20,
    LEAST_REPEATS = 3 /* Of each prompt, or each set of inputs: the fewest in which a stall stands out. */
};

/* For a language model, --runs counts whole generations. */
static size_t count_runs(const runner_job *job, const runner_feed *feed) {
    size_t length = feed->calls.count;
    if (job->runs >= 0) {
        size_t count = (size_t)job->runs;
        if (feed->is_sequence && count > length) {
            runner_say(RUNNER_WARNED, "the inputs last for %zu of the %zu runs, and then start again", length,
                       count);
        }
        return feed->source == RUNNER_GENERATION ? count * length
               : job->verify                     ? ETS_MAX(count, length)
                                                 : count;
    }
    if (feed->is_sequence || !runner_is_timed(job)) {
        return length;
    }
    if (feed->source == RUNNER_GENERATION) {
        return LEAST_REPEATS * length;
    }
    return ETS_MAX((size_t)DEFAULT_RUNS, feed->source == RUNNER_FILES ? LEAST_REPEATS * length : length);
}

/* Counts the test cases that pass in `passed`. */
static ets_status measure(runner_job *job, runner_model *model, runner_feed *feed, size_t *passed) {
    ETS_TRY(runner_load(job, model, feed));
    ets_module_set_value_logging(model->module, ETS_LOG_NO_VALUES, NULL);
    ETS_TRY(runner_warm_up(job, model, feed));
    if (job->tensors) {
        ets_module_set_value_logging(
            model->module, ets_same_text(job->tensors, "all") ? ETS_LOG_ALL_VALUES : ETS_LOG_OUTPUTS, NULL);
    }
    size_t count = count_runs(job, feed);
    for (size_t run = 0; run < count && !runner_is_stopping(); run++) {
        runner_show_progress(job, "run", run, count);
        ETS_TRY(runner_call(job, model, &feed->calls.items[run % feed->calls.count]));
        if (job->verify && run < feed->calls.count) {
            *passed += runner_verify(job, model->module, feed->suite, run);
        }
    }
    return ETS_OK;
}

static ets_status run_alone(runner_job *job, runner_feeds feeds, runner_gauge gauge) {
    runner_model *model = &job->models[RUNNER_NEW];
    runner_record_peaks(job->arena, gauge, model->module);
    size_t cases = 0, passed = 0;
    for (size_t i = 0; i < feeds.count; i++) {
        ETS_TRY(measure(job, model, &feeds.items[i], &passed));
        cases += feeds.items[i].calls.count;
    }
    if (job->verify) {
        job->verdict.kind = passed == cases ? RUNNER_SUCCEEDED : RUNNER_NOT_VERIFIED;
        snprintf(job->verdict.text, sizeof job->verdict.text,
                 "%zu of %zu test case%s passed (rtol %g, atol %g)", passed, cases, ets_plural(cases),
                 job->rtol, job->atol);
    }
    return ETS_OK;
}

ets_status runner_do_job(runner_job *job) {
    runner_feeds feeds[RUNNER_SIDE_COUNT] = {0};
    ETS_TRY(runner_prepare(job, &job->models[RUNNER_NEW], &feeds[RUNNER_NEW]));
    bool compares = job->model_count > 1;
    if (compares) {
        ETS_TRY(runner_prepare(job, &job->models[RUNNER_BASELINE], &feeds[RUNNER_BASELINE]));
        ETS_TRY(runner_check_pairing(job, feeds[RUNNER_NEW].items, feeds[RUNNER_BASELINE].items));
    }
    runner_gauge gauge = !compares && runner_is_timed(job) ? runner_start_gauge() : (runner_gauge){0};
    ETS_TRY(runner_load_libraries(job));
    ets_status status = runner_open_models(job);
    if (status == ETS_OK) {
        status = compares ? runner_run_pairs(job, feeds[RUNNER_NEW].items, feeds[RUNNER_BASELINE].items)
                          : run_alone(job, feeds[RUNNER_NEW], gauge);
    }
    ETS_TRY(runner_close_models(job));
    return job->verdict.kind == RUNNER_MODEL_FAILED ? ETS_OK : status;
}
