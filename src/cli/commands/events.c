#include <etscope/analysis/events.h>

#include "cli/command.h"

static int run(const cli_arguments *arguments) {
    const ets_profile *profile = cli_open(arguments, arguments->files, false);
    if (!profile) {
        return CLI_BAD_INPUT;
    }
    ets_output output = cli_output(arguments);
    ets_error error;
    return cli_finish(ets_write_events(profile, &output, &error), &error);
}

const cli_command cli_events_command = {
    .name = "events",
    .operands = "FILE...",
    .summary = "List every event, as stored",
    .description =
        "Prints a trace's spans, values, allocations and log lines in stored order, with times in raw "
        "ticks. A span is stored when it ends, so it follows those inside it. JSON is one object a "
        "line.",
    .example = "etscope events trace.ets\n"
               "etscope events trace.etdp --format csv",
    .options = (const cli_option *const[]){&cli_run_option, &cli_format_option, NULL},
    .run = run,
};
