/* Running a user's command so that whoever started etscope sees it behave as it would have alone. */
#ifndef ETS_CLI_FOREGROUND_H
#define ETS_CLI_FOREGROUND_H

#include "base/text.h"

/* Runs `words`, found on the PATH, to its end. From then on a signal to stop goes to the command, and does
 * not end this process. Returns an errno if the command could not be started. */
int cli_run_in_foreground(ets_arena *arena, ets_texts words, int *wait_status);

/* Returns the command's exit status, or dies of the signal that it died of. */
int cli_end_like_command(int wait_status);

#endif
