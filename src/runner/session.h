/* Opening the models, and calling them. A call that fails sets the job's verdict. */
#ifndef ETS_RUNNER_SESSION_H
#define ETS_RUNNER_SESSION_H

#include "base/system/system.h"
#include "runner/feed.h"

/* Opens each model's module, with its journal. If ExecuTorch refuses any file, no journal is touched. */
ets_status runner_open_models(runner_job *job);

ets_status runner_close_models(runner_job *job);

/* Loads the methods that `feed` calls, and makes up its inputs if it has none. Like the next two, it returns
 * ETS_MODEL_FAILED once it has set the verdict. */
ets_status runner_load(runner_job *job, runner_model *model, runner_feed *feed);

ets_status runner_call(runner_job *job, runner_model *model, const ets_module_call *call);

ets_status runner_warm_up(runner_job *job, runner_model *model, const runner_feed *feed);

/* False if the job is about values, and its times do not matter. */
bool runner_is_timed(const runner_job *job);

/* Shows "run 3 of 20" on a terminal, at most ten times a second. A `count` of 0 is not shown. */
void runner_show_progress(const runner_job *job, const char *noun, size_t done, size_t count);

#endif
