/* etscope run: has the runner trace a model, and then reports on the trace, compares it or explains it. */
#include <etscope/analysis/explain.h>
#include <etscope/analysis/export.h>

#include <stdio.h>

#include "cli/child.h"
#include "cli/run/scaling.h"
#include "cli/run/traces.h"

typedef struct outcome {
    cli_child child;                                /* The last one that ran. */
    const ets_profile *profiles[RUNNER_SIDE_COUNT]; /* NULL if the runner left nothing to show. */
    const ets_profile **by_threads; /* One for each thread count, if they are to be shown side by side. */
} outcome;

static bool has_failed(const cli_child *child) {
    return child->death || child->verdict.kind == RUNNER_MODEL_FAILED;
}

/* Says what went wrong, if anything did, and returns whether there is a trace to show. */
static bool announce(const cli_child *child) {
    bool refused = !child->death && child->verdict.kind == RUNNER_REFUSED;
    if (child->death) {
        cli_error("the model's process was %s%s", child->death,
                  child->recorded ? "" : " before it loaded the model");
    } else if (refused || child->verdict.kind == RUNNER_MODEL_FAILED) {
        cli_error("%s", child->verdict.text);
    }
    return !refused && child->recorded;
}

static const ets_profile *open_traces(const cli_run_request *request, runner_side side, ets_texts journals) {
    ets_texts files = {0};
    ETS_APPEND(request->arguments->arena, files, journals);
    ETS_APPEND(request->arguments->arena, files, request->models[side].files);
    return cli_open_files(request->arguments, files, NULL);
}

/* Opens each thread count's trace by itself, for the side-by-side table. Gives NULL for JSON, CSV, --by run
 * and --by file, which get the plain report, where each thread count is a group. */
static const ets_profile **open_by_threads(const cli_run_request *request, ets_texts journals) {
    const cli_arguments *arguments = request->arguments;
    if (!cli_is_for_people(arguments) || cli_report_options(arguments).by >= ETS_BY_RUN) {
        return NULL;
    }
    const ets_profile **profiles = ETS_NEW(arguments->arena, const ets_profile *, journals.count);
    for (size_t i = 0; i < journals.count; i++) {
        profiles[i] = open_traces(request, RUNNER_NEW, (ets_texts){journals.items + i, 1});
        if (!profiles[i]) {
            return NULL;
        }
    }
    return profiles;
}

/* The thread pool is the whole process's, so each thread count has a runner of its own. */
static void record(const cli_run_request *request, ets_texts journals, outcome *result) {
    ets_arena *arena = request->arguments->arena;
    cli_child *child = &result->child;
    size_t done = 0;
    do {
        ets_texts words =
            cli_runner_words(request, journals.items + done, request->thread_counts.items[done]);
        if (cli_run_child(arena, words, child) != CLI_DONE || !announce(child)) {
            return;
        }
    } while (++done < request->thread_counts.count && !has_failed(child) && !child->interruption);

    result->profiles[RUNNER_NEW] = open_traces(request, RUNNER_NEW, (ets_texts){journals.items, done});
    if (result->profiles[RUNNER_NEW] && done > 1 && !has_failed(child) && !child->interruption) {
        result->by_threads = open_by_threads(request, journals);
    }
    if (result->profiles[RUNNER_NEW] && request->model_count > 1) {
        result->profiles[RUNNER_BASELINE] =
            open_traces(request, RUNNER_BASELINE, (ets_texts){journals.items + 1, 1});
    }
}

static int discard(void *context, const void *data, size_t size) {
    (void)context, (void)data, (void)size;
    return 0;
}

/* A runner that died cannot say which model it was in, but that model's trace does. */
static runner_side find_failed_side(const outcome *result) {
    ets_output nowhere = {.size = sizeof nowhere, .write = discard};
    ets_outcome found = ETS_OUTCOME_OK;
    if (result->profiles[RUNNER_BASELINE]) {
        ets_write_explanation(result->profiles[RUNNER_BASELINE], NULL, &nowhere, &found, NULL);
    }
    return found == ETS_OUTCOME_OK ? RUNNER_NEW : RUNNER_BASELINE;
}

static int explain(const cli_run_request *request, const outcome *result) {
    runner_side side = find_failed_side(result);
    if (side == RUNNER_BASELINE) {
        cli_warn("it was the baseline that failed");
    }
    ets_explain_options options = {.size = sizeof options,
                                   .death = result->child.death,
                                   .data_files = request->models[side].data_files.items,
                                   .data_file_count = request->models[side].data_files.count,
                                   .is_from_run = true};
    ets_output output = cli_output(request->arguments);
    ets_error error;
    cli_finish(ets_write_explanation(result->profiles[side], &options, &output, NULL, &error), &error);
    return CLI_CHECK_FAILED;
}

static int report(const cli_run_request *request, const outcome *result) {
    const cli_arguments *arguments = request->arguments;
    if (result->by_threads) {
        return cli_print_scaling(arguments, result->by_threads, request->thread_counts);
    }
    const runner_message *verdict = &result->child.verdict;
    const ets_profile *profile = result->profiles[RUNNER_NEW], *baseline = result->profiles[RUNNER_BASELINE];
    int status =
        baseline ? cli_print_diff(arguments, profile, baseline) : cli_print_report(arguments, profile);
    if (verdict->text[0]) {
        bool for_people = cli_is_for_people(arguments);
        fprintf(for_people ? stdout : stderr, "%s%s\n", for_people ? "\n" : "", verdict->text);
    }
    return status == CLI_DONE && verdict->kind == RUNNER_NOT_VERIFIED ? CLI_CHECK_FAILED : status;
}

/* The report gives the same warnings, so a page's are dropped. */
static int write_pages(const cli_run_traces *traces, const outcome *result) {
    int status = CLI_DONE;
    for (runner_side side = 0; side < RUNNER_SIDE_COUNT && status == CLI_DONE; side++) {
        if (traces->pages[side]) {
            ets_output output = {.size = sizeof output, .path = traces->pages[side]};
            ets_error error;
            status = cli_finish(ets_export_page(result->profiles[side], NULL, &output, &error), &error);
        }
    }
    return status;
}

static int show(const cli_run_request *request, const cli_run_traces *traces, const outcome *result) {
    if (!result->profiles[request->model_count - 1]) {
        return result->child.death ? CLI_CHECK_FAILED : CLI_BAD_INPUT;
    }
    int status = has_failed(&result->child) ? explain(request, result) : report(request, result);
    return write_pages(traces, result) == CLI_DONE ? status : CLI_BAD_INPUT;
}

static int run(const cli_arguments *arguments) {
    cli_run_request request;
    int status = cli_read_run_request(arguments, &request);
    if (status != CLI_DONE) {
        return status;
    }
    cli_run_traces traces;
    outcome result = {0};
    if (cli_place_traces(&request, &traces) == CLI_DONE) {
        record(&request, traces.journals, &result);
    }
    cli_remove_temporary_traces(&traces);
    if (result.child.interruption) {
        cli_warn("interrupted");
    }
    status = show(&request, &traces, &result);
    if (result.child.interruption) {
        fflush(stdout);
        raise(result.child.interruption); /* So that a shell loop stops too. */
    }
    return status;
}

const cli_command cli_run_command = {
    .name = "run",
    .operands = "MODEL [ETRECORD] [--against MODEL [ETRECORD]]",
    .summary = "Run a model on ExecuTorch, and report where the time went",
    .description =
        "Runs a .pte or a .bpte in a child process, with the kernels and backends of ExecuTorch's wheel. "
        "Inputs come from --input, from the bundle's test cases, or are made up. With --prompt and "
        "--generate, it drives a language model's prefill and decode. With --against, it runs two models in "
        "pairs until it can tell which is faster, and prints what `etscope diff` prints. If the model fails, "
        "aborts or is killed, it explains why and exits 1.",
    .example = "etscope run model.pte model.etrecord --by module\n"
               "etscope run llm.pte llm.etrecord --prompt 64 --generate 64\n"
               "etscope run new.pte --against old.pte --fail-over 5\n"
               "etscope run model.pte --input x.npy --tensors all -o trace.ets\n"
               "etscope run model.bpte --verify",
    .options = cli_run_options,
    .run = run,
};
