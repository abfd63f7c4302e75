/* The options that several commands take, and what they configure. */
#include "cli/frame.h"

const cli_option cli_format_option = {"--format", "text|json|csv|markdown",
                                      "How to print the result. The default is text.", CLI_CHOICE};
const cli_option cli_method_option = {"--method", "NAME", "Only this method.", CLI_TEXT};
const cli_option cli_tick_rate_option = {
    "--tick-rate", "HZ", "The clock's rate, such as 400e6 or 400MHz. An ETDump has none, so ns are assumed.",
    CLI_RATE};
const cli_option cli_against_option = {"--against", "FILE...", "The files after it are the baseline.",
                                       CLI_FLAG};
const cli_option cli_debug_buffer_option = {
    "--debug-buffer", "FILE", "The tensors that an ETDump refers to. Give it after that ETDump.", CLI_TEXT};
const cli_option cli_by_option = {
    "--by", "op|instruction|module|class|source|backend|run|file",
    "What one row stands for. The default is op. Modules, classes and source lines need an ETRecord.",
    CLI_CHOICE};
const cli_option cli_fold_option = {"--fold", NULL, "By module, merge numbered siblings, as in layers.*.mlp.",
                                    CLI_FLAG};
const cli_option cli_depth_option = {"--depth", "N", "By module, go no more than N levels down.", CLI_COUNT,
                                     1};
const cli_option cli_skip_option = {"--skip", "N", "Leave out the first N runs of each method in each trace.",
                                    CLI_COUNT};
const cli_option cli_top_option = {
    "--top", "N", "Keep the N largest rows; 0 keeps all. By default, text keeps about a screenful.",
    CLI_COUNT};

const cli_option cli_run_option = {"--run", "N|A-B", "Only these runs, numbered through the traces from 0.",
                                   CLI_RANGE};
const cli_option cli_module_option = {
    "--module", "PATTERN", "Only this module and its submodules, such as 'layers.*.self_attn'.", CLI_TEXT};
const cli_option cli_own_option = {"--own", NULL, "With --module, leave out the submodules.", CLI_FLAG};
const cli_option cli_op_option = {"--op", "PATTERN", "Only this operator, such as softmax or 'conv*'.",
                                  CLI_TEXT};
const cli_option cli_line_option = {"--line", "FILE:LINE", "Only this source line, or all of a file's.",
                                    CLI_TEXT};
const cli_option cli_sort_option = {
    "--sort", "time|wasted",
    "Rank rows by their time, or by the time that they waste against the machine's limits.", CLI_CHOICE};
const cli_option cli_peak_gflops_option = {
    "--peak-gflops", "N", "The most GFLOP/s that the machine can do, if the trace does not say.", CLI_NUMBER};
const cli_option cli_peak_gbytes_option = {
    "--peak-gbytes", "N", "The most GB/s that its memory can give, if the trace does not say.", CLI_NUMBER};
const cli_option cli_delegate_rate_option = {
    "--delegate-tick-rate", "HZ", "The rate of a delegate's own clock, which turns its cycles into time.",
    CLI_RATE};
const cli_option cli_kernel_names_option = {
    "--kernel-names", "FILE",
    "Name Neutron's kernels from this output of neutron_compiler --show-kernel-kinds.", CLI_TEXT};

static void close_profile(void *profile) {
    ets_profile_close(profile);
}

const ets_profile *cli_open_files(const cli_arguments *arguments, ets_texts files, const char *debug_buffer) {
    ets_input *inputs = ETS_NEW(arguments->arena, ets_input, files.count);
    for (size_t i = 0; i < files.count; i++) {
        inputs[i].path = files.items[i];
        cli_watch_input(arguments->arena, files.items[i]);
    }
    if (debug_buffer) {
        cli_watch_input(arguments->arena, debug_buffer);
    }
    const cli_given *runs = cli_find(arguments, &cli_run_option);
    const char *kernel_names = cli_text(arguments, &cli_kernel_names_option);
    ets_profile_config config = {
        .size = sizeof config,
        .inputs = inputs,
        .input_count = files.count,
        .debug_buffer = debug_buffer ? &(ets_input){debug_buffer} : NULL,
        .tick_rate = cli_number(arguments, &cli_tick_rate_option, 0),
        .first_run = runs ? (uint32_t)runs->number : 0,
        .run_count = runs ? (uint32_t)(runs->last - runs->number + 1) : 0,
        .delegate_tick_rate = cli_number(arguments, &cli_delegate_rate_option, 0),
        .kernel_names = kernel_names ? &(ets_input){kernel_names} : NULL,
        .progress = cli_show_progress,
    };
    ets_profile *profile = NULL;
    ets_error error;
    if (ets_profile_open(&profile, &config, &error) != ETS_OK) {
        cli_error("%s", error.message);
        return NULL;
    }
    ets_arena_defer(arguments->arena, close_profile, profile);
    return profile;
}

const ets_profile *cli_open(const cli_arguments *arguments, ets_texts files, bool is_baseline) {
    if (!files.count) {
        cli_usage_error(arguments, is_baseline ? "no baseline was given" : "no file was given");
        return NULL;
    }
    const char *debug_buffer = NULL;
    for (size_t i = 0; i < arguments->given.count; i++) {
        const cli_given *given = &arguments->given.items[i];
        if (given->option == &cli_debug_buffer_option && given->after_against == is_baseline) {
            debug_buffer = given->text;
        }
    }
    return cli_open_files(arguments, files, debug_buffer);
}

const ets_profile *cli_open_with_baseline(const cli_arguments *arguments, const ets_profile **baseline) {
    const ets_profile *profile = cli_open(arguments, arguments->files, false);
    *baseline = NULL;
    if (!profile || !cli_has(arguments, &cli_against_option)) {
        return profile;
    }
    *baseline = cli_open(arguments, arguments->baseline_files, true);
    return *baseline ? profile : NULL;
}

bool cli_is_for_people(const cli_arguments *arguments) {
    uint32_t format = cli_count(arguments, &cli_format_option, ETS_FORMAT_TEXT);
    return format == ETS_FORMAT_TEXT || format == ETS_FORMAT_MARKDOWN;
}

ets_report_options cli_report_options(const cli_arguments *arguments) {
    bool is_about_modules = cli_has(arguments, &cli_fold_option) || cli_has(arguments, &cli_depth_option);
    return (ets_report_options){
        .size = sizeof(ets_report_options),
        .by =
            (ets_grouping)cli_count(arguments, &cli_by_option, is_about_modules ? ETS_BY_MODULE : ETS_BY_OP),
        .method = cli_text(arguments, &cli_method_option),
        .skip = cli_count(arguments, &cli_skip_option, 0),
        .top = cli_count(arguments, &cli_top_option, 0),
        .depth = cli_count(arguments, &cli_depth_option, 0),
        .fold = cli_has(arguments, &cli_fold_option),
        .module = cli_text(arguments, &cli_module_option),
        .op = cli_text(arguments, &cli_op_option),
        .line = cli_text(arguments, &cli_line_option),
        .own = cli_has(arguments, &cli_own_option),
        .sort = (ets_row_order)cli_count(arguments, &cli_sort_option, ETS_SORT_TIME),
        .peak_gflops = cli_number(arguments, &cli_peak_gflops_option, 0),
        .peak_gbytes_per_second = cli_number(arguments, &cli_peak_gbytes_option, 0),
    };
}
