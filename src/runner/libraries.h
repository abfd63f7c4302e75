/* Loads the shared libraries that register kernels and backends. */
#ifndef ETS_RUNNER_LIBRARIES_H
#define ETS_RUNNER_LIBRARIES_H

#include "runner/job.h"

/* Refuses a version of ExecuTorch that the runner cannot use. It loads first those of --library, and then
 * those of ExecuTorch's wheel that the programs still need. If one of the wheel's cannot be used, it warns of
 * what to install, and leaves the method to fail as it loads. */
ets_status runner_load_libraries(runner_job *job);

#endif
