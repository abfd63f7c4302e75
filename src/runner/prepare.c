#include "runner/prepare.h"

#include <string.h>

#include "base/file.h"
#include "formats/containers/gzip.h"
#include "runner/generation.h"
#include "runner/plan.h"

/* The readers' warnings are dropped. The command gives them itself, when it opens the files for the report.
 */
static ets_status read_files(runner_job *job, runner_model *model) {
    ets_inputs *inputs = ETS_NEW(job->arena, ets_inputs, 1);
    ets_bytes bytes;
    for (size_t i = 0; i < model->files.count; i++) {
        const char *path = model->files.items[i];
        ETS_TRY(ets_map_file(job->arena, path, &bytes, &job->error));
        ETS_TRY(ets_inputs_add(job->arena, inputs, path, bytes, &job->error));
        if (ets_is_gzip(bytes) && inputs->program && inputs->program->file == path) {
            return ets_fail(&job->error, ETS_UNSUPPORTED, "%s: is compressed with gzip; unpack it to run it",
                            path);
        }
        if (inputs->trace.tracks.count > 0) {
            return ets_fail(&job->error, ETS_INVALID_ARGUMENT,
                            "%s: this is a trace, not a model; `etscope report` reads it", path);
        }
    }
    for (size_t i = 0; i < model->data_files.count; i++) {
        ETS_TRY(ets_map_file(job->arena, model->data_files.items[i], &bytes, &job->error));
    }
    ETS_TRY(ets_require_one_model(inputs, &job->error));
    model->program = inputs->program;
    model->bundle = inputs->bundle;
    model->etrecord = inputs->etrecord;
    return model->program
               ? ETS_OK
               : ets_fail(&job->error, ETS_NOT_FOUND, "there is no model to run%s: give a .pte or a .bpte",
                          model == &job->models[RUNNER_BASELINE] ? " after --against" : "");
}

static const char *list_methods(ets_arena *arena, const ets_program *program, bool only_computing) {
    ets_texts names = {0};
    for (size_t i = 0; i < program->plans.count; i++) {
        const ets_plan *plan = &program->plans.items[i];
        if (!only_computing || runner_computes(plan)) {
            ETS_PUSH(arena, names, plan->name);
        }
    }
    return ets_join(arena, names.items, names.count, ", ");
}

static ets_status choose_plan(runner_job *job, const ets_program *program, const ets_plan **plan) {
    *plan = runner_find_plan(program, job->method ? job->method : "forward");
    for (size_t i = 0; !job->method && !*plan && i < program->plans.count; i++) {
        *plan = runner_computes(&program->plans.items[i]) ? &program->plans.items[i] : NULL;
        if (*plan && strchr(list_methods(job->arena, program, true), ',')) {
            runner_say(RUNNER_WARNED, "%s has no forward, so %s is run; --method chooses among %s",
                       program->file, (*plan)->name, list_methods(job->arena, program, true));
        }
    }
    return *plan ? ETS_OK
                 : ets_fail(&job->error, ETS_NOT_FOUND,
                            "%s: it has no method \"%s\"; --method chooses among %s", program->file,
                            job->method ? job->method : "forward", list_methods(job->arena, program, false));
}

static ets_status open_only_feed(runner_job *job, const runner_model *model, runner_feed *feed) {
    const ets_program *program = model->program;
    bool generates = job->prompt >= 0;
    if (generates && !job->method && runner_has_stage_methods(program)) {
        return runner_open_generation(job, program, runner_find_plan(program, "prefill"),
                                      runner_find_plan(program, "decode"), feed);
    }
    const ets_plan *plan = NULL;
    ETS_TRY(choose_plan(job, program, &plan));
    if (generates) {
        return runner_open_generation(job, program, plan, plan, feed);
    }
    ETS_TRY(runner_open_feed(job, model, plan, feed));
    if (feed->source == RUNNER_MADE_UP && runner_computes(plan) && runner_is_language_model(program) &&
        model == &job->models[RUNNER_NEW]) {
        runner_say(RUNNER_WARNED,
                   "%s is a language model: --prompt N --generate M times its prefill and decode",
                   program->file);
    }
    return ETS_OK;
}

static ets_status add_feeds_to_verify(runner_job *job, const runner_model *model, runner_feeds *feeds) {
    const ets_program *program = model->program;
    for (size_t i = 0; i < program->plans.count; i++) {
        const ets_plan *plan = &program->plans.items[i];
        if (runner_find_suite(model, plan->name) &&
            (!job->method || ets_same_text(job->method, plan->name))) {
            ETS_PUSH(job->arena, *feeds, (runner_feed){0});
            ETS_TRY(runner_open_feed(job, model, plan, &ETS_LAST(*feeds)));
        }
    }
    return feeds->count
               ? ETS_OK
               : ets_fail(&job->error, ETS_NOT_FOUND,
                          "%s: it has no test cases%s%s; --verify needs a bundled program (.bpte) that does",
                          program->file, job->method ? " for " : "", job->method ? job->method : "");
}

ets_status runner_prepare(runner_job *job, runner_model *model, runner_feeds *feeds) {
    ETS_TRY(read_files(job, model));
    if (job->verify) {
        return add_feeds_to_verify(job, model, feeds);
    }
    ETS_PUSH(job->arena, *feeds, (runner_feed){0});
    return open_only_feed(job, model, &feeds->items[0]);
}
