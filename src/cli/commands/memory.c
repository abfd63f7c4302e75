#include <etscope/analysis/memory.h>

#include "cli/command.h"

enum {
    TOP_IN_TEXT = 10
};

static const cli_option top_option = {
    .name = "--top",
    .value = "N",
    .help = "List the N largest tensors at each peak, or all for 0; text lists 10 unless told.",
    .kind = CLI_COUNT,
};

static int run(const cli_arguments *arguments) {
    const ets_profile *profile = cli_open(arguments, arguments->files, false);
    if (!profile) {
        return CLI_BAD_INPUT;
    }
    ets_output output = cli_output(arguments);
    ets_memory_options options = {
        .size = sizeof options,
        .method = cli_text(arguments, &cli_method_option),
        .top = cli_count(arguments, &top_option, cli_is_for_people(arguments) ? TOP_IN_TEXT : 0),
    };
    ets_error error;
    return cli_finish(ets_write_memory(profile, &options, &output, &error), &error);
}

const cli_command cli_memory_command = {
    .name = "memory",
    .operands = "FILE...",
    .summary = "Show the memory plan, and what a run really took",
    .description =
        "From a program: its weights, each planned arena, the bytes alive at each instruction, the "
        "tensors alive at the peak and what the plan wastes. An ETRecord adds their modules. From a "
        "trace: the size that each allocator's pool needs, and what the process really took, with the "
        "delegates' own memory.",
    .example = "etscope memory model.pte model.etrecord\n"
               "etscope memory trace.ets model.pte --format json",
    .options = (const cli_option *const[]){&cli_method_option, &top_option, &cli_format_option, NULL},
    .run = run,
};
