#include <etscope/analysis/diff.h>

#include "cli/command.h"

enum {
    ROWS_ON_A_SCREEN = 20
};

const cli_option cli_fail_over_option = {
    "--fail-over", "PERCENT", "Exit with 1 if a method is slower by more than this, and that is not noise.",
    CLI_NUMBER};

/* The choices are in the order of ets_grouping. */
static const cli_option by_option = {"--by", "op|instruction|module|class|source|backend",
                                     "What one row stands for. The default is op.", CLI_CHOICE};

int cli_print_diff(const cli_arguments *arguments, const ets_profile *profile, const ets_profile *baseline) {
    ets_output output = cli_output(arguments);
    ets_report_options shared = cli_report_options(arguments);
    ets_diff_options options = {
        .size = sizeof options,
        .by = (ets_grouping)cli_count(arguments, &by_option, shared.by),
        .method = shared.method,
        .skip = shared.skip,
        .top = cli_count(arguments, &cli_top_option, cli_is_for_people(arguments) ? ROWS_ON_A_SCREEN : 0),
        .gate = cli_has(arguments, &cli_fail_over_option),
        .fail_over = cli_number(arguments, &cli_fail_over_option, 0),
        .module = shared.module,
        .op = shared.op,
        .line = shared.line,
        .own = shared.own,
    };
    ets_gate gate;
    ets_error error;
    int status = cli_finish(ets_write_diff(profile, baseline, &options, &output, &gate, &error), &error);
    return status == CLI_DONE && gate == ETS_GATE_FAILED ? CLI_CHECK_FAILED : status;
}

static int run(const cli_arguments *arguments) {
    ets_texts files = arguments->files, baseline_files = arguments->baseline_files;
    if (!cli_has(arguments, &cli_against_option) && files.count == 2) {
        baseline_files = (ets_texts){files.items, 1};
        files = (ets_texts){files.items + 1, 1};
    }
    if (files.count == 0 || baseline_files.count == 0) {
        return cli_usage_error(arguments,
                               "diff takes two traces, BASE NEW, or any files as NEW... --against BASE...");
    }
    const ets_profile *baseline = cli_open(arguments, baseline_files, true);
    const ets_profile *profile = baseline ? cli_open(arguments, files, false) : NULL;
    return profile ? cli_print_diff(arguments, profile, baseline) : CLI_BAD_INPUT;
}

const cli_command cli_diff_command = {
    .name = "diff",
    .operands = "BASE NEW | FILE... --against FILE...",
    .summary = "Show what changed between two traces, and gate on it",
    .description = "Compares the total and each row with a baseline, largest change first, and says which "
                   "changes are more than noise. Several traces on a side are repeats from separate "
                   "processes; with three or more, the drift between processes is measured and not assumed.",
    .example = "etscope diff before.ets after.ets\n"
               "etscope diff new*.ets model.pte model.etrecord --against old*.ets --by module --fail-over 5",
    .options =
        (const cli_option *const[]){&cli_against_option, &cli_fail_over_option, &by_option,
                                    CLI_FILTER_OPTIONS, &cli_method_option, &cli_run_option, &cli_skip_option,
                                    &cli_top_option, CLI_CLOCK_OPTIONS, &cli_format_option, NULL},
    .run = run,
};
