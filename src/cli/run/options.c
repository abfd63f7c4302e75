#include "cli/run/options.h"

#include <ctype.h>
#include <string.h>
#include <unistd.h>

#include "cli/run/traces.h"

#define DEFAULT_TOKENS "32"

enum {
    MAX_THREAD_COUNTS = 8
};

static const cli_option runs_option = {
    "--runs", "N", "Runs to measure, after the warm-up. The default is 20, or 3 whole generations.",
    CLI_COUNT, 1};
static const cli_option warmup_option = {"--warmup", "N",
                                         "Runs to leave out of the statistics. The default is 3.", CLI_COUNT};
static const cli_option threads_option = {
    "--threads", "N[,N...]", "The size of ExecuTorch's thread pool. Several sizes show what scales.",
    CLI_TEXT};
static const cli_option input_option = {
    "--input", "X.npy|X.npz",
    "An array for each input, in order. With one more leading axis, each run has its own.", CLI_TEXT};
static const cli_option prompt_option = {
    "--prompt", "N",
    "Give a language model a prompt of N tokens. The default with --generate is " DEFAULT_TOKENS ".",
    CLI_COUNT, 1};
static const cli_option generate_option = {
    "--generate", "M", "Then decode M tokens. The default with --prompt is " DEFAULT_TOKENS ".", CLI_COUNT};
static const cli_option data_option = {"--data", "W.ptd",
                                       "Weights kept outside the program. May be repeated.", CLI_TEXT};
static const cli_option library_option = {
    "--library", "X.so", "Load a library that registers a backend or kernels. May be repeated.", CLI_TEXT};
static const cli_option tensors_option = {
    "--tensors", "outputs|all", "Keep values in the trace, for `etscope tensors`. Runs once by default.",
    CLI_CHOICE};
static const cli_option verify_option = {"--verify", NULL, "Check the outputs of a .bpte's test cases.",
                                         CLI_FLAG};
static const cli_option rtol_option = {
    "--rtol", "X", "The relative tolerance of --verify and --against. The default is 1e-3.", CLI_NUMBER};
static const cli_option atol_option = {
    "--atol", "X", "The absolute tolerance of --verify and --against. The default is 1e-5.", CLI_NUMBER};
static const cli_option time_limit_option = {
    "--time-limit", "SECONDS", "With --against, stop after this long even if unsure. The default is 30.",
    CLI_NUMBER};
static const cli_option output_option = {
    "--output", "TRACE", "Keep the trace in this file: a journal (.ets), or a web page if it ends in .html.",
    CLI_TEXT, .alias = "-o"};
static const cli_option baseline_output_option = {
    "--baseline-output", "TRACE", "With --against, keep the baseline's trace in this file.", CLI_TEXT};

/* The runner takes these as they were given. */
#define RUNNER_OPTIONS                                                                              \
    &runs_option, &warmup_option, &input_option, &prompt_option, &generate_option, &library_option, \
        &tensors_option, &verify_option, &rtol_option, &atol_option, &cli_fail_over_option,         \
        &time_limit_option

const cli_option *const cli_run_options[] = {&threads_option,     &data_option,
                                             &cli_against_option, RUNNER_OPTIONS,
                                             &output_option,      &baseline_output_option,
                                             CLI_REPORT_OPTIONS,  NULL};

static const struct {
    const cli_option *one, *other;
    const char *reason;
} conflicts[] = {
    {&verify_option, &input_option, "takes its inputs from the test cases"},
    {&verify_option, &prompt_option, "takes its inputs from the test cases"},
    {&verify_option, &generate_option, "takes its inputs from the test cases"},
    {&prompt_option, &input_option, "makes up its tokens"},
    {&generate_option, &input_option, "makes up its tokens"},
    {&cli_against_option, &verify_option, "compares the two models' outputs itself"},
    {&cli_against_option, &tensors_option, "compares times, which copying tensors would spoil"},
    {&cli_against_option, &cli_fold_option, "prints a diff and not a report"},
    {&cli_against_option, &cli_depth_option, "prints a diff and not a report"},
    {&cli_against_option, &cli_sort_option, "prints a diff and not a report"},
    {&runs_option, &time_limit_option, "fixes the number of pairs"},
};

static const cli_option *const only_with_against[] = {&cli_fail_over_option, &time_limit_option,
                                                      &baseline_output_option};

static int check_combinations(const cli_arguments *arguments) {
    bool compares = cli_has(arguments, &cli_against_option);
    for (size_t i = 0; i < ETS_COUNT(only_with_against); i++) {
        if (!compares && cli_has(arguments, only_with_against[i])) {
            return cli_usage_error(arguments, "%s goes with --against", only_with_against[i]->name);
        }
    }
    for (size_t i = 0; i < ETS_COUNT(conflicts); i++) {
        if (cli_has(arguments, conflicts[i].one) && cli_has(arguments, conflicts[i].other)) {
            return cli_usage_error(arguments, "%s %s, so leave out %s", conflicts[i].one->name,
                                   conflicts[i].reason, conflicts[i].other->name);
        }
    }
    if (compares && cli_report_options(arguments).by >= ETS_BY_RUN) {
        return cli_usage_error(arguments, "--against compares rows over all runs, so leave out --by %s",
                               cli_text(arguments, &cli_by_option));
    }
    if (!compares && !cli_has(arguments, &verify_option) &&
        (cli_has(arguments, &rtol_option) || cli_has(arguments, &atol_option))) {
        return cli_usage_error(arguments, "--rtol and --atol go with --verify or --against");
    }
    return CLI_DONE;
}

/* Each count must be above the one before, so that speed-ups are measured from the fewest threads. */
static int read_thread_counts(cli_run_request *request) {
    const cli_arguments *arguments = request->arguments;
    const char *text = cli_text(arguments, &threads_option);
    if (!text) {
        ETS_PUSH(arguments->arena, request->thread_counts, 0);
        return CLI_DONE;
    }
    long previous = 0;
    char *end = NULL;
    for (const char *next = text; !end || *end; next = end + 1) {
        long count = strtol(next, &end, 10);
        if (!isdigit((unsigned char)*next) || count <= previous || count > INT32_MAX ||
            (*end && *end != ',') || request->thread_counts.count == MAX_THREAD_COUNTS) {
            return cli_usage_error(
                arguments,
                "--threads takes a whole number from 1, or up to %d in rising order such as "
                "1,2,4, not \"%s\"",
                MAX_THREAD_COUNTS, text);
        }
        ETS_PUSH(arguments->arena, request->thread_counts, (uint32_t)count);
        previous = count;
    }
    bool only_times = request->model_count == 1 && !cli_has(arguments, &verify_option) &&
                      !cli_has(arguments, &tensors_option);
    return request->thread_counts.count == 1 || only_times
               ? CLI_DONE
               : cli_usage_error(arguments,
                                 "with --against, --verify or --tensors, --threads takes one number");
}

/* --data belongs to the side of --against that it is on. A side that has none shares the other's. */
static void gather_files(cli_run_request *request) {
    const cli_arguments *arguments = request->arguments;
    ets_arena *arena = arguments->arena;
    cli_run_model *changed = &request->models[RUNNER_NEW], *base = &request->models[RUNNER_BASELINE];
    *changed = (cli_run_model){arguments->files, .output = cli_text(arguments, &output_option)};
    *base =
        (cli_run_model){arguments->baseline_files, .output = cli_text(arguments, &baseline_output_option)};
    ETS_APPEND(arena, request->read_files, changed->files);
    ETS_APPEND(arena, request->read_files, base->files);
    for (size_t i = 0; i < arguments->given.count; i++) {
        const cli_given *given = &arguments->given.items[i];
        if (given->option == &data_option) {
            ETS_PUSH(arena, (given->after_against ? base : changed)->data_files, given->text);
        }
        if (given->option == &data_option || given->option == &input_option ||
            given->option == &library_option || given->option == &cli_kernel_names_option) {
            ETS_PUSH(arena, request->read_files, given->text);
        }
    }
    changed->data_files = changed->data_files.count ? changed->data_files : base->data_files;
    base->data_files = base->data_files.count ? base->data_files : changed->data_files;
}

int cli_read_run_request(const cli_arguments *arguments, cli_run_request *request) {
    *request = (cli_run_request){arguments, .model_count = cli_has(arguments, &cli_against_option) ? 2 : 1};
    gather_files(request);
    for (size_t side = 0; side < request->model_count; side++) {
        ets_texts files = request->models[side].files;
        if (files.count == 0) {
            return cli_usage_error(arguments, "give a model%s: a .pte or a .bpte",
                                   side == RUNNER_BASELINE ? " after --against" : "");
        }
        for (size_t i = 0; i < files.count; i++) {
            if (cli_is_special_file(files.items[i])) {
                return cli_error("%s: a model and its ETRecord must be regular files", files.items[i]);
            }
        }
    }
    int status = check_combinations(arguments);
    if (status == CLI_DONE && cli_has(arguments, &tensors_option) && !request->models[RUNNER_NEW].output) {
        cli_warn("the values of --tensors are lost without -o TRACE");
    }
    return status == CLI_DONE ? read_thread_counts(request) : status;
}

static void add_pair(ets_arena *arena, ets_texts *words, const char *name, const char *value) {
    ETS_PUSH(arena, *words, name);
    ETS_PUSH(arena, *words, value ? value : "");
}

static void add_each(ets_arena *arena, ets_texts *words, const char *name, ets_texts values) {
    for (size_t i = 0; i < values.count; i++) {
        add_pair(arena, words, name, values.items[i]);
    }
}

ets_texts cli_runner_words(const cli_run_request *request, const char *const *journals, uint32_t threads) {
    static const cli_option *const passed_on[] = {RUNNER_OPTIONS, &cli_method_option};
    const cli_arguments *arguments = request->arguments;
    ets_arena *arena = arguments->arena;
    ets_texts words = {0};
    for (size_t side = 0; side < request->model_count; side++) {
        add_pair(arena, &words, RUNNER_JOURNAL, journals[side]);
        add_each(arena, &words, RUNNER_FILE, request->models[side].files);
        add_each(arena, &words, RUNNER_DATA, request->models[side].data_files);
    }
    add_pair(arena, &words, RUNNER_THREADS, ets_format(arena, "%u", threads));
    if (isatty(STDERR_FILENO) && !ets_same_text(getenv("TERM"), "dumb")) {
        add_pair(arena, &words, RUNNER_PROGRESS, NULL);
    }
    if (cli_has(arguments, &prompt_option) != cli_has(arguments, &generate_option)) {
        const cli_option *missing = cli_has(arguments, &prompt_option) ? &generate_option : &prompt_option;
        add_pair(arena, &words, missing->name, DEFAULT_TOKENS);
    }
    for (size_t i = 0; i < arguments->given.count; i++) {
        const cli_given *given = &arguments->given.items[i];
        for (size_t j = 0; j < ETS_COUNT(passed_on); j++) {
            if (given->option == passed_on[j]) {
                add_pair(arena, &words, given->option->name, given->text);
            }
        }
    }
    return words;
}
