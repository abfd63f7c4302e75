/* What the runner was asked to do, and the files that it has read for it. */
#ifndef ETS_RUNNER_JOB_H
#define ETS_RUNNER_JOB_H

#include <etscope/module.h>
#include <etscope/record_attributes.h>

#include "formats/inputs.h"
#include "runner/protocol.h"

typedef struct runner_model {
    ets_texts files, data_files;
    const char *journal;

    const ets_program *program;
    const ets_bundle *bundle;     /* NULL unless the program came in a .bpte. */
    const ets_etrecord *etrecord; /* NULL if none was given. */
    ets_module *module;           /* NULL until it is opened. */
} runner_model;

typedef struct runner_job {
    ets_arena *arena;
    ets_error error;

    runner_model models[RUNNER_SIDE_COUNT];
    size_t model_count;

    ets_texts input_files, libraries;
    const char *method, *tensors, *verify, *progress; /* NULL if not given. */
    double runs, warmup, prompt, generate;            /* -1 if not given. */
    double fail_over;                                 /* In percent; NaN if not given. */
    double threads, rtol, atol, time_limit;

    runner_message verdict;
} runner_job;

/* Sends a message to the command. */
ETS_PRINTF(2) void runner_say(runner_message_kind kind, const char *format, ...);

/* Whether the command has asked for an early end. */
bool runner_is_stopping(void);

/* A failure of the model is no failure of this: it is told in `job->verdict`. */
ets_status runner_do_job(runner_job *job);

#endif
