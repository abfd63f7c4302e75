/* Runs the model through the module API, into a mapped journal. */
#include "runner/job.h"

#include <stdio.h>
#include <string.h>

#include "runner/prepare.h"
#include "runner/verify.h"

enum {
    DEFAULT_RUNS = 20,
    DEFAULT_WARMUP = 3,
    PROGRESS_INTERVAL_NS = 100000000
};

typedef struct session {
    runner_job *job;
    ets_module *module;
    ets_module_error error;
    uint64_t next_progress;
    size_t cases, cases_passed;
    bool made_up; /* The inputs of the method that is running. */
} session;

static void show_progress(session *state, const char *stage, size_t run, size_t count) {
    if (!state->job->progress) {
        return;
    }
    ets_clock clock = ets_clock_monotonic();
    uint64_t now = clock.read(clock.context);
    if (now >= state->next_progress || run == 0) {
        state->next_progress = now + PROGRESS_INTERVAL_NS;
        runner_say(RUNNER_PROGRESSED, "%s %zu of %zu", stage, run + 1, count);
    }
}

/* Every warm-up run has the first run's inputs, so that a decoder starts from its first position. */
static ets_status warm_up(session *state, runner_feed *feed) {
    const runner_job *job = state->job;
    size_t count = job->warmup >= 0 ? (size_t)job->warmup : job->verify || job->tensors ? 0 : DEFAULT_WARMUP;
    ets_module_set_value_logging(state->module, ETS_LOG_NO_VALUES, NULL);
    for (size_t run = 0; run < count && !runner_is_stopping(); run++) {
        ets_module_call call = runner_feed_call(feed, 0);
        call.warmup = true;
        show_progress(state, "warm-up", run, count);
        ETS_TRY(ets_module_run(state->module, &call, &state->error));
    }
    return ETS_OK;
}

static size_t count_runs(const runner_job *job, const runner_feed *feed) {
    bool advances = !feed->suite && feed->length > 1;
    if (job->runs < 0) {
        return advances || job->verify || job->tensors ? feed->length
                                                       : ETS_MAX((size_t)DEFAULT_RUNS, feed->length);
    }
    size_t count = (size_t)job->runs;
    if (advances && count > feed->length) {
        runner_say(RUNNER_WARNED, "the inputs last for %zu of the %zu runs, and then start again",
                   feed->length, count);
    }
    return job->verify ? ETS_MAX(count, feed->length) : count;
}

static ets_status measure(session *state, runner_feed *feed) {
    const runner_job *job = state->job;
    size_t count = count_runs(job, feed);
    if (job->tensors) {
        ets_module_set_value_logging(
            state->module, ets_same_text(job->tensors, "all") ? ETS_LOG_ALL_VALUES : ETS_LOG_OUTPUTS, NULL);
    }
    for (size_t run = 0; run < count && !runner_is_stopping(); run++) {
        ets_module_call call = runner_feed_call(feed, run);
        show_progress(state, "run", run, count);
        ETS_TRY(ets_module_run(state->module, &call, &state->error));
        if (job->verify && run < feed->length) {
            state->cases_passed += runner_verify(job, state->module, feed->suite, run);
        }
    }
    return ETS_OK;
}

static ets_status run_feeds(session *state, runner_feeds feeds) {
    for (size_t i = 0; i < feeds.count; i++) {
        runner_feed *feed = &feeds.items[i];
        state->cases += feed->length;
        state->made_up = !feed->suite && state->job->input_files.count == 0 && feed->plan->inputs.count > 0;
        ETS_TRY(ets_module_load(state->module, feed->plan->name, &state->error));
        ETS_TRY(warm_up(state, feed));
        ETS_TRY(measure(state, feed));
    }
    return ETS_OK;
}

static ets_status open_module(session *state) {
    const runner_job *job = state->job;
    ets_bytes program = job->inputs.program->bytes;
    ets_host_config storage = {.size = sizeof storage, .path = job->journal};
    ets_module_config config = {.size = sizeof config,
                                .path = job->inputs.program->file,
                                .data_paths = job->data_files.items,
                                .data_path_count = job->data_files.count,
                                .threads = (uint32_t)job->threads,
                                .quiet = true};
    if (job->inputs.bundle) {
        /* A copy, since the module may write to it and needs it aligned. */
        config.program = memcpy(ets_allocate(job->arena, program.size, 1), program.data, program.size);
        config.program_size = program.size;
    }
    /* Opening the journal empties it, so first see that ExecuTorch takes the files. */
    ETS_TRY(ets_module_open(&state->module, &config, &state->error));
    ETS_TRY(ets_module_close(state->module, &state->error));
    config.storage = &storage;
    runner_say(RUNNER_RECORDING, "%s", "");
    return ets_module_open(&state->module, &config, &state->error);
}

/* What the module's advice means on the command line. */
static const char *option_that_helps(const session *state) {
    uint32_t code = state->error.code;
    if (code == ETS_CODE_OPERATOR_MISSING || (code == ETS_CODE_NOT_FOUND && state->error.operator_name[0])) {
        return " Here, --library loads a shared library that registers it.";
    }
    return strstr(state->error.message, ".ptd") ? " Here, --data names a .ptd file." : "";
}

/* The command explains a failed instruction in full, so its cause and advice are not repeated. */
static const char *describe_failure(const session *state) {
    const runner_job *job = state->job;
    const ets_module_error *error = &state->error;
    if (error->chain == ETS_NO_CHAIN) {
        return ets_format(job->arena, "%s%s", error->message, option_that_helps(state));
    }
    return ets_format(job->arena, "%s failed at instruction %d%s", error->method, error->instruction,
                      state->made_up ? ", on made-up inputs. --input gives real ones." : "");
}

ets_status runner_do_job(runner_job *job) {
    runner_feeds feeds = {0};
    ETS_TRY(runner_prepare(job, &feeds));

    session state = {.job = job, .error.size = sizeof state.error};
    ets_status status = open_module(&state);
    if (status != ETS_OK) {
        return ets_fail(&job->error, status, "%s", state.error.message);
    }
    runner_message *verdict = &job->verdict;
    if (run_feeds(&state, feeds) != ETS_OK) {
        verdict->kind = RUNNER_MODEL_FAILED;
        snprintf(verdict->text, sizeof verdict->text, "%s: %s", job->inputs.program->file,
                 describe_failure(&state));
    } else if (job->verify) {
        verdict->kind = state.cases_passed == state.cases ? RUNNER_SUCCEEDED : RUNNER_NOT_VERIFIED;
        snprintf(verdict->text, sizeof verdict->text, "%zu of %zu test case%s passed (rtol %g, atol %g)",
                 state.cases_passed, state.cases, ets_plural(state.cases), job->rtol, job->atol);
    }
    status = ets_module_close(state.module, &state.error);
    return status == ETS_OK ? ETS_OK : ets_fail(&job->error, status, "%s", state.error.message);
}
