/* Where the traces of `etscope run` go. */
#ifndef ETS_CLI_RUN_TRACES_H
#define ETS_CLI_RUN_TRACES_H

#include "cli/run/options.h"

typedef struct cli_run_traces {
    /* One for each model, or else one for each thread count: a request never has several of both. */
    ets_texts journals;
    ets_texts temporary;                  /* Those of them that nobody asked to keep. */
    const char *pages[RUNNER_SIDE_COUNT]; /* Where to write a model's trace as a web page, or NULL. */
} cli_run_traces;

/* Whether `path` is "-" or names something other than a regular file, which could not be mapped or read
 * twice. A path that does not exist gives false, and is reported when it is opened. */
bool cli_is_special_file(const char *path);

/* Prints what is wrong, if anything is, and returns the exit status. Call the next function either way. */
int cli_place_traces(const cli_run_request *request, cli_run_traces *traces);

/* A profile that has a journal open can still be used afterwards. */
void cli_remove_temporary_traces(cli_run_traces *traces);

#endif
