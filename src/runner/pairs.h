/* Runs a model and its baseline in pairs, until it is clear which is faster. */
#ifndef ETS_RUNNER_PAIRS_H
#define ETS_RUNNER_PAIRS_H

#include "runner/feed.h"

/* Refuses feeds whose calls cannot be paired one with one. */
ets_status runner_check_pairing(runner_job *job, const runner_feed *changed, const runner_feed *base);

/* Both models must be open. The verdict says whether their outputs agree. */
ets_status runner_run_pairs(runner_job *job, runner_feed *changed, runner_feed *base);

#endif
