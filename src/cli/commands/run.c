/* etscope run: has the runner trace a model, and then reports on the trace or explains it. */
#include <etscope/analysis/explain.h>

#include <errno.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/path.h"
#include "cli/child.h"

static const cli_option runs_option = {
    "--runs", "N", "Runs to measure, after the warm-up. The default is 20.", CLI_COUNT, 1};
static const cli_option warmup_option = {"--warmup", "N",
                                         "Runs to leave out of the statistics. The default is 3.", CLI_COUNT};
static const cli_option threads_option = {"--threads", "N", "The size of ExecuTorch's thread pool.",
                                          CLI_COUNT, 1};
static const cli_option input_option = {
    "--input", "X.npy", "Give it once for each input. With one more leading axis, each run has its own.",
    CLI_TEXT};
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
    "--rtol", "X", "The relative tolerance of --verify. The default is 1e-3.", CLI_NUMBER};
static const cli_option atol_option = {
    "--atol", "X", "The absolute tolerance of --verify. The default is 1e-5.", CLI_NUMBER};
static const cli_option output_option = {
    "--output", "TRACE", "Keep the trace in this file, as a journal (.ets).", CLI_TEXT, .alias = "-o"};

#define RUNNER_OPTIONS                                                                           \
    &runs_option, &warmup_option, &threads_option, &input_option, &data_option, &library_option, \
        &tensors_option, &verify_option, &rtol_option, &atol_option

static bool names_file(const cli_option *option) {
    return option == &input_option || option == &data_option || option == &library_option;
}

/* Whether something that cannot be mapped, or read twice, is there. Other faults are found on opening. */
static bool is_special(const char *path) {
    struct stat facts;
    return strcmp(path, "-") == 0 || (stat(path, &facts) == 0 && !S_ISREG(facts.st_mode));
}

static int check_output(const cli_arguments *arguments, const char *output) {
    if (is_special(output)) {
        return cli_error("%s: the trace is mapped as it is recorded, so -o needs a regular file", output);
    }
    ets_texts inputs = {0};
    ETS_APPEND(arguments->arena, inputs, arguments->files);
    for (size_t i = 0; i < arguments->given.count; i++) {
        if (names_file(arguments->given.items[i].option)) {
            ETS_PUSH(arguments->arena, inputs, arguments->given.items[i].text);
        }
    }
    for (size_t i = 0; i < inputs.count; i++) {
        if (ets_same_file(output, inputs.items[i])) {
            return cli_error("%s: it is one of the inputs, so the trace will not be written over it", output);
        }
    }
    if (ets_ends_with(output, ".etdp") || ets_ends_with(output, ".etdump")) {
        cli_warn(
            "%s will be a journal, whatever its name; `etscope export --to etdump` makes an ETDump of it",
            output);
    }
    return CLI_DONE;
}

static int check_usage(const cli_arguments *arguments) {
    const char *output = cli_text(arguments, &output_option);
    bool verifies = cli_has(arguments, &verify_option);
    if (arguments->files.count == 0) {
        return cli_usage_error(arguments, "give a model: a .pte or a .bpte");
    }
    if (verifies && cli_has(arguments, &input_option)) {
        return cli_usage_error(arguments,
                               "--verify takes its inputs from the test cases, so leave out --input");
    }
    if (!verifies && (cli_has(arguments, &rtol_option) || cli_has(arguments, &atol_option))) {
        return cli_usage_error(arguments, "--rtol and --atol go with --verify");
    }
    for (size_t i = 0; i < arguments->files.count; i++) {
        if (is_special(arguments->files.items[i])) {
            return cli_error("%s: a model and its record must be regular files", arguments->files.items[i]);
        }
    }
    if (cli_has(arguments, &tensors_option) && !output) {
        cli_warn("the values of --tensors are lost without -o TRACE");
    }
    return output ? check_output(arguments, output) : CLI_DONE;
}

static void add_pair(ets_arena *arena, ets_texts *words, const char *name, const char *value) {
    ETS_PUSH(arena, *words, name);
    ETS_PUSH(arena, *words, value ? value : "");
}

static ets_texts runner_words(const cli_arguments *arguments, const char *journal) {
    static const cli_option *const passed_on[] = {RUNNER_OPTIONS, &cli_method_option};
    ets_arena *arena = arguments->arena;
    ets_texts words = {0};
    add_pair(arena, &words, RUNNER_JOURNAL, journal);
    if (isatty(STDERR_FILENO) && !ets_same_text(getenv("TERM"), "dumb")) {
        add_pair(arena, &words, RUNNER_PROGRESS, NULL);
    }
    for (size_t i = 0; i < arguments->files.count; i++) {
        add_pair(arena, &words, RUNNER_FILE, arguments->files.items[i]);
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

static const char *make_temporary_file(ets_arena *arena) {
    const char *folder = getenv("TMPDIR");
    folder = folder && *folder ? folder : "/tmp";
    char *path = ets_format(arena, "%s/etscope-XXXXXX", folder);
    int descriptor = mkstemp(path);
    if (descriptor < 0) {
        cli_error("%s: cannot make a file for the trace: %s; give -o TRACE, or set TMPDIR", folder,
                  strerror(errno));
        return NULL;
    }
    close(descriptor);
    return path;
}

/* Says what went wrong, if anything did. NULL if the runner left nothing to show. */
static const ets_profile *open_trace(const cli_arguments *arguments, const char *journal,
                                     const cli_child *child) {
    bool refused = !child->death && child->verdict.kind == RUNNER_REFUSED;
    if (child->death) {
        cli_error("the model's process was %s%s", child->death,
                  child->recorded ? "" : " before it loaded the model");
    } else if (refused || child->verdict.kind == RUNNER_MODEL_FAILED) {
        cli_error("%s", child->verdict.text);
    }
    if (refused || !child->recorded) {
        return NULL;
    }
    ets_texts files = {0};
    ETS_PUSH(arguments->arena, files, journal);
    ETS_APPEND(arguments->arena, files, arguments->files);
    return cli_open(arguments, files, false);
}

static int explain(const cli_arguments *arguments, const ets_profile *profile, const cli_child *child) {
    ets_explain_options options = {.size = sizeof options, .death = child->death};
    ets_output output = cli_output(arguments);
    ets_error error;
    cli_finish(ets_write_explanation(profile, &options, &output, NULL, &error), &error);
    return CLI_CHECK_FAILED;
}

static int report(const cli_arguments *arguments, const ets_profile *profile, const cli_child *child) {
    int status = cli_print_report(arguments, profile);
    if (child->verdict.text[0]) {
        bool is_text = cli_output(arguments).format == ETS_FORMAT_TEXT;
        fprintf(is_text ? stdout : stderr, "%s%s\n", is_text ? "\n" : "", child->verdict.text);
    }
    return status == CLI_DONE && child->verdict.kind == RUNNER_NOT_VERIFIED ? CLI_CHECK_FAILED : status;
}

static int run(const cli_arguments *arguments) {
    int status = check_usage(arguments);
    if (status != CLI_DONE) {
        return status;
    }
    const char *output = cli_text(arguments, &output_option);
    const char *journal = output ? output : make_temporary_file(arguments->arena);
    if (!journal) {
        return CLI_BAD_INPUT;
    }
    cli_child child;
    status = cli_run_child(arguments->arena, runner_words(arguments, journal), &child);
    const ets_profile *profile = status == CLI_DONE ? open_trace(arguments, journal, &child) : NULL;
    if (!output) {
        unlink(journal);
    }
    if (child.interruption) {
        cli_warn("interrupted");
    }
    if (!profile) {
        status = child.death ? CLI_CHECK_FAILED : CLI_BAD_INPUT;
    } else if (child.death || child.verdict.kind == RUNNER_MODEL_FAILED) {
        status = explain(arguments, profile, &child);
    } else {
        status = report(arguments, profile, &child);
    }
    if (child.interruption) {
        fflush(stdout);
        raise(child.interruption); /* So that a shell loop stops too. */
    }
    return status;
}

static const cli_option *const options[] = {RUNNER_OPTIONS, &output_option, CLI_REPORT_OPTIONS, NULL};

const cli_command cli_run_command = {
    .name = "run",
    .operands = "MODEL [ETRECORD]",
    .summary = "Run a model on ExecuTorch, and report where the time went",
    .description =
        "Runs a .pte or a .bpte in a child process, with ExecuTorch's CPU kernels and XNNPACK. Inputs "
        "come from --input, from the bundle's test cases, or are made up. If the model fails, aborts "
        "or is killed, it explains why and exits 1.",
    .example = "etscope run model.pte model.etrecord --by module\n"
               "etscope run model.pte --input x.npy --tensors all -o trace.ets\n"
               "etscope run model.bpte --verify",
    .options = options,
    .run = run,
};
