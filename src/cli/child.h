/* Starting etscope-runner and watching it to its end, and the helpers that `run` and `record` share. */
#ifndef ETS_CLI_CHILD_H
#define ETS_CLI_CHILD_H

#include "cli/command.h"
#include "runner/protocol.h"

typedef struct cli_child {
    runner_message verdict; /* Means nothing if it died. */
    const char *death;      /* As in "killed by SIGSEGV", or NULL. */
    bool recorded;          /* It got as far as the journal. */
    int interruption;       /* The signal that asked this process to stop, or 0. */
} cli_child;

/* `words` are the pairs of protocol.h. It prints warnings and progress as they come. If the runner cannot
 * start, it says what to install and returns CLI_BAD_INPUT. */
int cli_run_child(ets_arena *arena, ets_texts words, cli_child *child);

/* The path of a file that comes with the command: beside it, or in ../libexec/etscope. NULL if it is absent.
 */
const char *cli_find_helper(ets_arena *arena, const char *name);

/* The folder for temporary files: TMPDIR, or else /tmp. */
const char *cli_temporary_folder(void);

/* Appends `item` to an environment variable that holds a colon-separated list, for children to inherit. */
void cli_append_to_variable(ets_arena *arena, const char *name, const char *item);

#endif
