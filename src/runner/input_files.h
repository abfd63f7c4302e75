/* The calls that --input describes, in .npy and .npz files. */
#ifndef ETS_RUNNER_INPUT_FILES_H
#define ETS_RUNNER_INPUT_FILES_H

#include "runner/feed.h"

/* Adds them to `feed`, whose plan is set. */
ets_status runner_read_input_files(runner_job *job, const runner_model *model, runner_feed *feed);

#endif
