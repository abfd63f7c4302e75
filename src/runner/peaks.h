/* The most that this machine can compute and read, which a report holds each row against. */
#ifndef ETS_RUNNER_PEAKS_H
#define ETS_RUNNER_PEAKS_H

#include <etscope/module.h>

#include "base/arena.h"

/* Measures both on as many threads as the module has, in a few hundredths of a second, and stores them in its
 * journal. If the machine has no memory or threads to spare for that, it stores nothing. */
void runner_record_peaks(ets_arena *arena, ets_module *module);

#endif
