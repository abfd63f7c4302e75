/* What `etscope run --threads 1,2,4` shows people: each row's time on each number of threads. */
#ifndef ETS_CLI_RUN_SCALING_H
#define ETS_CLI_RUN_SCALING_H

#include "cli/command.h"

/* `profiles` has one for each of the two or more `thread_counts`, which rise. Returns the exit status. */
int cli_print_scaling(const cli_arguments *arguments, const ets_profile *const *profiles,
                      ets_indices thread_counts);

#endif
