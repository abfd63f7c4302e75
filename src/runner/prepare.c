#include "runner/prepare.h"

#include <dlfcn.h>
#include <string.h>

#include "base/file.h"

static ets_status read_files(runner_job *job) {
    ets_bytes bytes;
    for (size_t i = 0; i < job->files.count; i++) {
        const char *path = job->files.items[i];
        ETS_TRY(ets_map_file(job->arena, path, &bytes, &job->error));
        ETS_TRY(ets_inputs_add(job->arena, &job->inputs, path, bytes, &job->error));
        if (job->inputs.trace.tracks.count > 0) {
            return ets_fail(&job->error, ETS_INVALID_ARGUMENT,
                            "%s: this is a trace, not a model; `etscope report` reads it", path);
        }
    }
    for (size_t i = 0; i < job->data_files.count; i++) {
        ETS_TRY(ets_map_file(job->arena, job->data_files.items[i], &bytes, &job->error));
    }
    /* The command warns of these files itself, when it opens them for the report. */
    job->inputs.warnings.count = 0;
    return job->inputs.program
               ? ETS_OK
               : ets_fail(&job->error, ETS_NOT_FOUND, "there is no model to run: give a .pte or a .bpte");
}

static ets_status load_libraries(runner_job *job) {
    for (size_t i = 0; i < job->libraries.count; i++) {
        const char *path = job->libraries.items[i];
        /* Without a slash, dlopen would look everywhere but here. */
        if (!dlopen(strchr(path, '/') ? path : ets_format(job->arena, "./%s", path),
                    RTLD_NOW | RTLD_GLOBAL)) {
            return ets_fail(&job->error, ETS_IO_ERROR, "cannot load the library %s: %s", path, dlerror());
        }
    }
    return ETS_OK;
}

static const ets_plan *find_plan(const ets_program *program, const char *name) {
    for (size_t i = 0; i < program->plans.count; i++) {
        if (ets_same_text(program->plans.items[i].name, name)) {
            return &program->plans.items[i];
        }
    }
    return NULL;
}

/* A method with no instructions only returns a constant, such as a language model's vocabulary size. */
static bool computes(const ets_plan *plan) {
    return plan->chains.count > 0 && plan->chains.items[0].count > 0;
}

static const char *list_methods(const runner_job *job, bool only_computing) {
    ets_texts names = {0};
    for (size_t i = 0; i < job->inputs.program->plans.count; i++) {
        const ets_plan *plan = &job->inputs.program->plans.items[i];
        if (!only_computing || computes(plan)) {
            ETS_PUSH(job->arena, names, plan->name);
        }
    }
    return ets_join(job->arena, names.items, names.count, ", ");
}

static ets_status choose_plan(runner_job *job, const ets_plan **plan) {
    const ets_program *program = job->inputs.program;
    *plan = find_plan(program, job->method ? job->method : "forward");
    for (size_t i = 0; !job->method && !*plan && i < program->plans.count; i++) {
        *plan = computes(&program->plans.items[i]) ? &program->plans.items[i] : NULL;
        if (*plan && strchr(list_methods(job, true), ',')) {
            runner_say(RUNNER_WARNED, "%s has no forward, so %s is run; --method chooses among %s",
                       program->file, (*plan)->name, list_methods(job, true));
        }
    }
    return *plan ? ETS_OK
                 : ets_fail(&job->error, ETS_NOT_FOUND,
                            "%s: it has no method \"%s\"; --method chooses among %s", program->file,
                            job->method ? job->method : "forward", list_methods(job, false));
}

static ets_status add_feed(runner_job *job, const ets_plan *plan, runner_feeds *feeds) {
    runner_feed feed;
    ETS_TRY(runner_open_feed(job, plan, &feed));
    ETS_PUSH(job->arena, *feeds, feed);
    return ETS_OK;
}

static ets_status add_feeds_to_verify(runner_job *job, runner_feeds *feeds) {
    const ets_program *program = job->inputs.program;
    for (size_t i = 0; i < program->plans.count; i++) {
        const ets_plan *plan = &program->plans.items[i];
        if (runner_find_suite(job, plan->name) && (!job->method || ets_same_text(job->method, plan->name))) {
            ETS_TRY(add_feed(job, plan, feeds));
        }
    }
    return feeds->count
               ? ETS_OK
               : ets_fail(&job->error, ETS_NOT_FOUND,
                          "%s: it has no test cases%s%s; --verify needs a bundled program (.bpte) that does",
                          program->file, job->method ? " for " : "", job->method ? job->method : "");
}

ets_status runner_prepare(runner_job *job, runner_feeds *feeds) {
    ETS_TRY(read_files(job));
    if (job->verify) {
        ETS_TRY(add_feeds_to_verify(job, feeds));
    } else {
        const ets_plan *plan = NULL;
        ETS_TRY(choose_plan(job, &plan));
        ETS_TRY(add_feed(job, plan, feeds));
    }
    for (size_t i = 0; i < job->inputs.warnings.count; i++) {
        runner_say(RUNNER_WARNED, "%s", job->inputs.warnings.items[i]);
    }
    return load_libraries(job);
}
