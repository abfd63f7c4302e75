#include "runner/session.h"

#include <stdio.h>
#include <string.h>

#define PROGRESS_INTERVAL 0.1 /* Seconds. */

enum {
    DEFAULT_WARMUP = 3
};

bool runner_is_timed(const runner_job *job) {
    return !job->verify && !job->tensors;
}

void runner_show_progress(const runner_job *job, const char *noun, size_t done, size_t count) {
    static double next;
    if (!job->progress || (done > 0 && ets_steady_seconds() < next)) {
        return;
    }
    next = ets_steady_seconds() + PROGRESS_INTERVAL;
    if (count > 0) {
        runner_say(RUNNER_PROGRESSED, "%s %zu of %zu", noun, done + 1, count);
    } else {
        runner_say(RUNNER_PROGRESSED, "%s %zu", noun, done + 1);
    }
}

static ets_status open_module(runner_job *job, runner_model *model, const ets_host_config *storage) {
    ets_bytes program = model->program->bytes;
    ets_module_config config = {.size = sizeof config,
                                .path = model->program->file,
                                .data_paths = model->data_files.items,
                                .data_path_count = model->data_files.count,
                                .threads = (uint32_t)job->threads,
                                .storage = storage,
                                .quiet = true};
    if (model->bundle) {
        /* A copy, since the module may write to it and needs it aligned. */
        config.program = memcpy(ets_allocate(job->arena, program.size, 1), program.data, program.size);
        config.program_size = program.size;
    }
    ets_module_error error = {.size = sizeof error};
    ets_status status = ets_module_open(&model->module, &config, &error);
    return status == ETS_OK ? ETS_OK : ets_fail(&job->error, status, "%s", error.message);
}

ets_status runner_close_models(runner_job *job) {
    ets_status status = ETS_OK;
    for (size_t i = 0; i < job->model_count; i++) {
        ets_module_error error = {.size = sizeof error};
        if (ets_module_close(job->models[i].module, &error) != ETS_OK) {
            status = ets_fail(&job->error, error.status, "%s", error.message);
        }
        job->models[i].module = NULL;
    }
    return status;
}

ets_status runner_open_models(runner_job *job) {
    /* Opening a journal empties it, so first see that ExecuTorch takes the files. */
    for (size_t i = 0; i < job->model_count; i++) {
        ETS_TRY(open_module(job, &job->models[i], NULL));
    }
    ETS_TRY(runner_close_models(job));
    runner_say(RUNNER_RECORDING, "%s", "");
    for (size_t i = 0; i < job->model_count; i++) {
        ets_host_config storage = {.size = sizeof storage, .path = job->models[i].journal};
        ETS_TRY(open_module(job, &job->models[i], &storage));
    }
    return ETS_OK;
}

/* The option that supplies what a method lacked, if one does. */
static const char *option_that_helps(const runner_model *model, const ets_module_error *error) {
    if (error->code == ETS_CODE_OPERATOR_MISSING ||
        (error->code == ETS_CODE_NOT_FOUND && error->operator_name[0])) {
        return " (see --library)";
    }
    return model->data_files.count == 0 && strstr(error->message, ".ptd") ? " (see --data)" : "";
}

/* The module's message is a sentence of cause, which may quote several of ExecuTorch's, and then advice. */
static int length_of_cause(const ets_module_error *error) {
    const char *from = error->message;
    for (uint32_t i = 0; i < error->log_count; i++) {
        const char *line = error->logs[i].text, *quoted = *line ? strstr(from, line) : NULL;
        from = quoted ? quoted + strlen(line) - 1 : from;
    }
    const char *end = strstr(from, ". ");
    return (int)(end ? (size_t)(end - error->message) : strlen(error->message));
}

/* The command explains a failure in full, from the trace. This is the one line that goes to standard error.
 */
static ets_status fail(runner_job *job, const runner_model *model, const ets_module_error *error) {
    int length = length_of_cause(error);
    const char *what =
        error->chain == ETS_NO_CHAIN
            ? ets_format(job->arena, "%.*s%s", length, error->message, option_that_helps(model, error))
            : ets_format(job->arena, "%s failed at instruction %d", error->method, error->instruction);
    job->verdict.kind = RUNNER_MODEL_FAILED;
    snprintf(job->verdict.text, sizeof job->verdict.text, "%s: %s", model->program->file, what);
    return ETS_MODEL_FAILED;
}

ets_status runner_load(runner_job *job, runner_model *model, runner_feed *feed) {
    ets_module_error error = {.size = sizeof error};
    const char *last = feed->calls.count ? ETS_LAST(feed->calls).method : feed->plan->name;
    if (ets_module_load(model->module, feed->plan->name, &error) != ETS_OK ||
        ets_module_load(model->module, last, &error) != ETS_OK) {
        return fail(job, model, &error);
    }
    ets_recorder *recorder = ets_module_recorder(model->module);
    if (feed->source == RUNNER_GENERATION) {
        ets_recorder_set_attribute(recorder, "prompt_tokens", ets_format(job->arena, "%.0f", job->prompt));
    }
    if ((feed->source == RUNNER_MADE_UP || feed->source == RUNNER_GENERATION) &&
        feed->plan->inputs.count > 0) {
        ets_recorder_set_attribute(recorder, "inputs", "made up");
    }
    return feed->source == RUNNER_MADE_UP ? runner_make_up_call(job, feed) : ETS_OK;
}

ets_status runner_call(runner_job *job, runner_model *model, const ets_module_call *call) {
    ets_module_error error;
    error.size = sizeof error; /* It is kilobytes long, and clearing it would be timed with a pair's run. */
    return ets_module_run(model->module, call, &error) == ETS_OK ? ETS_OK : fail(job, model, &error);
}

static ets_status call_as_warm_up(runner_job *job, runner_model *model, ets_module_call call) {
    call.warmup = true;
    return runner_call(job, model, &call);
}

/* Every warm-up run has the first run's inputs, so that a decoder starts from its first position. */
ets_status runner_warm_up(runner_job *job, runner_model *model, const runner_feed *feed) {
    size_t otherwise = !runner_is_timed(job) ? 0 : feed->source == RUNNER_GENERATION ? 1 : DEFAULT_WARMUP;
    size_t count = job->warmup >= 0 ? (size_t)job->warmup : otherwise;
    for (size_t run = 0; run < count && !runner_is_stopping(); run++) {
        runner_show_progress(job, "warm-up", run, count);
        ETS_TRY(call_as_warm_up(job, model, feed->calls.items[0]));
        if (feed->source == RUNNER_GENERATION && feed->first_step < feed->calls.count) {
            ETS_TRY(call_as_warm_up(job, model, feed->calls.items[feed->first_step]));
        }
    }
    return ETS_OK;
}
