/* Everything that can be refused before the journal is opened, so that a mistake costs no earlier trace. */
#ifndef ETS_RUNNER_PREPARE_H
#define ETS_RUNNER_PREPARE_H

#include "runner/feed.h"

typedef ETS_LIST(runner_feed) runner_feeds;

/* Reads the files, loads the libraries, and gives a feed for each method that is to run. */
ets_status runner_prepare(runner_job *job, runner_feeds *feeds);

#endif
