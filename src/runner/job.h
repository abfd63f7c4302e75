/* What the runner was asked to do, and the files that it has read for it. */
#ifndef ETS_RUNNER_JOB_H
#define ETS_RUNNER_JOB_H

#include <etscope/module.h>

#include "formats/inputs.h"
#include "runner/protocol.h"

typedef struct runner_job {
    ets_arena *arena;
    ets_error error;

    ets_texts files, input_files, data_files, libraries;
    const char *method, *journal, *tensors;
    double runs, warmup; /* -1 if not given. */
    double threads, rtol, atol;
    const char *verify, *progress; /* NULL if not given. */

    ets_inputs inputs;
    runner_message verdict;
} runner_job;

/* Sends a message to the command. */
ETS_PRINTF(2) void runner_say(runner_message_kind kind, const char *format, ...);

/* Whether the command has asked for an early end. */
bool runner_is_stopping(void);

/* A failure of the model is no failure of this: it is told in `job->verdict`. */
ets_status runner_do_job(runner_job *job);

#endif
