/* The options of `etscope run`: what they are, whether they go together, and how the runner is told them. */
#ifndef ETS_CLI_RUN_OPTIONS_H
#define ETS_CLI_RUN_OPTIONS_H

#include "cli/command.h"
#include "runner/protocol.h"

/* Ends with NULL. */
extern const cli_option *const cli_run_options[];

typedef struct cli_run_model {
    ets_texts files, data_files;
    const char *output; /* Where the user wants its trace, or NULL. */
} cli_run_model;

typedef struct cli_run_request {
    const cli_arguments *arguments;
    cli_run_model models[RUNNER_SIDE_COUNT];
    size_t model_count;
    ets_indices thread_counts; /* At least one. 0 leaves the choice to ExecuTorch. */
    ets_texts read_files;      /* Every file that is read, which no trace may be written over. */
} cli_run_request;

/* Prints what is wrong, if anything is, and returns the exit status. */
int cli_read_run_request(const cli_arguments *arguments, cli_run_request *request);

/* The runner's arguments, with a journal for each model. */
ets_texts cli_runner_words(const cli_run_request *request, const char *const *journals, uint32_t threads);

#endif
