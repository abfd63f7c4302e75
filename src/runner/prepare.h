/* Everything that can be refused before a journal is opened, so that a mistake costs no earlier trace. */
#ifndef ETS_RUNNER_PREPARE_H
#define ETS_RUNNER_PREPARE_H

#include "runner/feed.h"

typedef ETS_LIST(runner_feed) runner_feeds;

/* Reads the model's files, and gives its feeds: one, unless --verify finds test cases for several methods. */
ets_status runner_prepare(runner_job *job, runner_model *model, runner_feeds *feeds);

#endif
