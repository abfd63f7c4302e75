#include <etscope/analysis/tensors.h>

#include "cli/command.h"

static const cli_option min_snr_option = {
    "--min-snr", "DB",
    "A value with a lower SNR diverges. The default is 80; 40 for float16, 25 for bfloat16.", CLI_NUMBER};
static const cli_option atol_option = {
    "--atol", "X", "A value that is nowhere further off agrees, whatever its SNR. The default is 1e-6.",
    CLI_NUMBER};
static const cli_option run_option = {"--run", "N", "Look at this run only, numbered as the heading shows.",
                                      CLI_COUNT};
static const cli_option save_option = {"--save", "DIR", "Write each value there as a .npy file.", CLI_TEXT};

static int run(const cli_arguments *arguments) {
    bool compares = cli_has(arguments, &cli_against_option);
    if (!compares && (cli_has(arguments, &min_snr_option) || cli_has(arguments, &atol_option))) {
        return cli_usage_error(arguments, "a tolerance needs a baseline: give one with --against");
    }
    const ets_profile *baseline;
    const ets_profile *profile = cli_open_with_baseline(arguments, &baseline);
    if (!profile) {
        return CLI_BAD_INPUT;
    }
    uint32_t only_run = cli_count(arguments, &run_option, 0);
    double min_snr = cli_number(arguments, &min_snr_option, 0), atol = cli_number(arguments, &atol_option, 0);
    ets_tensors_options options = {
        .size = sizeof options,
        .baseline = baseline,
        .method = cli_text(arguments, &cli_method_option),
        .save_directory = cli_text(arguments, &save_option),
        .run = cli_has(arguments, &run_option) ? &only_run : NULL,
        .min_snr = cli_has(arguments, &min_snr_option) ? &min_snr : NULL,
        .atol = cli_has(arguments, &atol_option) ? &atol : NULL,
    };
    ets_output output = cli_output(arguments);
    ets_tensors_verdict verdict = {.size = sizeof verdict};
    ets_error error;
    int status = cli_finish(ets_write_tensors(profile, &options, &output, &verdict, &error), &error);
    if (status != CLI_DONE) {
        return status;
    }
    if (verdict.has_nan || verdict.has_infinite_output || verdict.diverges) {
        return CLI_CHECK_FAILED;
    }
    return verdict.read_nothing ? CLI_BAD_INPUT : CLI_DONE;
}

const cli_command cli_tensors_command = {
    .name = "tensors",
    .operands = "FILE... [--against FILE...]",
    .summary = "Find the first NaN, or the first value that differs from a baseline's",
    .description =
        "Lists the values that a trace logged, with their statistics, operators, modules and source "
        "lines, and names the first NaN and the first infinity. With --against, it compares each value "
        "with the baseline's and names the first divergence. Different exports of one model are matched "
        "through their ETRecords, and quantised values are dequantised. The exit status is 1 if there "
        "is a NaN, a divergence, or an output that is wholly infinite.",
    .example = "etscope tensors trace.ets model.etrecord\n"
               "etscope tensors trace.etdp model.etrecord --debug-buffer debug.bin --save values\n"
               "etscope tensors int8.ets int8.etrecord --against float.ets float.etrecord --min-snr 20",
    .options = (const cli_option *const[]){&cli_debug_buffer_option, &cli_against_option, &min_snr_option,
                                           &atol_option, &cli_method_option, &run_option, &save_option,
                                           &cli_format_option, NULL},
    .run = run,
};
