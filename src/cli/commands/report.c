#include "cli/command.h"

enum {
    ROWS_ON_A_SCREEN = 20,
    BRANCHES_ON_A_SCREEN = 30
};

int cli_print_report(const cli_arguments *arguments, const ets_profile *profile) {
    ets_output output = cli_output(arguments);
    ets_report_options options = cli_report_options(arguments);
    bool is_ranked =
        options.sort != ETS_SORT_TIME || (options.by != ETS_BY_INSTRUCTION && options.by != ETS_BY_RUN);
    options.fits_screen = cli_is_for_people(arguments) && !cli_has(arguments, &cli_top_option);
    if (options.fits_screen && is_ranked) {
        options.top = options.by == ETS_BY_MODULE ? BRANCHES_ON_A_SCREEN : ROWS_ON_A_SCREEN;
    }
    ets_report *report = NULL;
    ets_error error;
    ets_status status = ets_report_open(&report, profile, &options, &error);
    status = status == ETS_OK ? ets_report_write(report, &output, &error) : status;
    ets_report_close(report);
    return cli_finish(status, &error);
}

static int run(const cli_arguments *arguments) {
    const ets_profile *profile = cli_open(arguments, arguments->files, false);
    return profile ? cli_print_report(arguments, profile) : CLI_BAD_INPUT;
}

const cli_command cli_report_command = {
    .name = "report",
    .operands = "FILE...",
    .summary = "Show where the time went",
    .description =
        "Shows where the time went. A trace alone gives names; a .pte adds operators, shapes and FLOPs; an "
        "ETRecord adds modules and source lines. Rows are self times, and add up to the run.",
    .example = "etscope report trace.ets model.pte model.etrecord --by module --fold\n"
               "etscope report trace.ets model.pte model.etrecord --module '*.self_attn' --own --by source\n"
               "etscope report board.etdump model.pte --tick-rate 400MHz --format json",
    .options = (const cli_option *const[]){CLI_REPORT_OPTIONS, &cli_run_option, &cli_peak_gflops_option,
                                           &cli_peak_gbytes_option, NULL},
    .run = run,
};
