#include <etscope/analysis/check.h>

#include "cli/command.h"

enum {
    TOP_IN_TEXT = 8
};

static const cli_option top_option = {
    .name = "--top",
    .value = "N",
    .help = "In text and Markdown, keep N rows of each list, or all for 0. The default is 8.",
    .kind = CLI_COUNT,
};

static int run(const cli_arguments *arguments) {
    const ets_profile *baseline;
    const ets_profile *profile = cli_open_with_baseline(arguments, &baseline);
    if (!profile) {
        return CLI_BAD_INPUT;
    }
    ets_check_options options = {
        .size = sizeof options,
        .method = cli_text(arguments, &cli_method_option),
        .baseline = baseline,
        .top = cli_count(arguments, &top_option, TOP_IN_TEXT),
    };
    ets_output output = cli_output(arguments);
    ets_error error;
    return cli_finish(ets_write_check(profile, &options, &output, &error), &error);
}

const cli_command cli_check_command = {
    .name = "check",
    .operands = "MODEL [ETRECORD] [DATA.ptd...] [--against FILE...]",
    .summary = "Show what is in a program, without running it",
    .description =
        "For any backend: the methods with their inputs and outputs, the operators, partitions and "
        "FLOPs, the weights, the kernels that a build needs, and the advice that needs no times. An "
        "ETRecord adds names, modules and lines. With --against, it shows what changed from an "
        "older program.",
    .example = "etscope check model.pte model.etrecord\n"
               "etscope check new.pte new.etrecord --against old.pte old.etrecord",
    .options = (const cli_option *const[]){&cli_against_option, &cli_method_option, &top_option,
                                           &cli_format_option, NULL},
    .run = run,
};
