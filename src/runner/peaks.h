/* The most that this machine can compute and read, which a report compares each row with. */
#ifndef ETS_RUNNER_PEAKS_H
#define ETS_RUNNER_PEAKS_H

#include <etscope/module.h>
#include <sys/types.h>

#include "base/arena.h"

/* The process that measures them. It ends once it has, or when this one does. */
typedef struct runner_gauge {
    pid_t process; /* 0 or less if there is none. */
    int socket;
} runner_gauge;

/* Call it before any thread starts. A lock that another thread held at the fork would never be released. */
runner_gauge runner_start_gauge(void);

/* Measures both on as many threads as the module has, in a few hundredths of a second, and stores them in its
 * journal. If the machine has no memory or threads to spare for that, it stores nothing. */
void runner_record_peaks(ets_arena *arena, runner_gauge gauge, ets_module *module);

#endif
