#include <etscope/analysis/export.h>

#include "cli/command.h"

/* In the order of --to's choices. */
typedef enum export_kind {
    TO_ETDUMP,
    TO_CHROME,
    TO_HTML,
    TO_MODEL_EXPLORER,
} export_kind;

static const cli_option to_option = {"--to", "etdump|chrome|html|model-explorer",
                                     "The kind of file to write.", CLI_CHOICE};
static const cli_option output_option = {"--output", "OUT", "Where to write it; - is standard output.",
                                         CLI_TEXT, .alias = "-o"};
static const cli_option tensors_option = {"--debug-buffer-out", "FILE",
                                          "With --to etdump, where to write the tensors.", CLI_TEXT};
static const cli_option source_option = {
    "--source", "FOLDER", "Where else the page may find the model's source, such as a site-packages.",
    CLI_TEXT};
static const cli_option no_source_option = {
    "--no-source-files", NULL, "Put only the lines that the ETRecord quotes in the page, and no whole file.",
    CLI_FLAG};

/* The options that only some kinds take. */
static const struct {
    const cli_option *option;
    uint32_t kinds; /* A bit for each. */
    const char *words;
} restricted[] = {
    {&tensors_option, 1 << TO_ETDUMP, "etdump"},
    {&cli_against_option, 1 << TO_HTML | 1 << TO_MODEL_EXPLORER, "html or model-explorer"},
    {&cli_method_option, 1 << TO_HTML | 1 << TO_MODEL_EXPLORER,
     "html or model-explorer; --run goes with any"},
    {&cli_skip_option, 1 << TO_HTML | 1 << TO_MODEL_EXPLORER, "html or model-explorer; --run goes with any"},
    {&source_option, 1 << TO_HTML, "html"},
    {&no_source_option, 1 << TO_HTML, "html"},
    {&cli_peak_gflops_option, 1 << TO_HTML, "html"},
    {&cli_peak_gbytes_option, 1 << TO_HTML, "html"},
};

static ets_status write_kind(const cli_arguments *arguments, export_kind kind, const ets_profile *profile,
                             const ets_profile *baseline, ets_error *error) {
    ets_output output = cli_output(arguments);
    ets_output tensors = output;
    output.path = cli_text(arguments, &output_option);
    tensors.path = cli_text(arguments, &tensors_option);
    ets_report_options shared = cli_report_options(arguments);
    ets_export_options options = {
        .size = sizeof options,
        .method = shared.method,
        .skip = shared.skip,
        .peak_gflops = shared.peak_gflops,
        .peak_gbytes_per_second = shared.peak_gbytes_per_second,
        .baseline = baseline,
        .source_folder = cli_text(arguments, &source_option),
        .no_source_files = cli_has(arguments, &no_source_option),
    };
    switch (kind) {
    case TO_ETDUMP:
        return ets_export_etdump(profile, &output, tensors.path ? &tensors : NULL, error);
    case TO_CHROME:
        return ets_export_chrome(profile, &output, error);
    case TO_MODEL_EXPLORER:
        return ets_export_model_explorer(profile, &options, &output, error);
    default:
        return ets_export_page(profile, &options, &output, error);
    }
}

static int run(const cli_arguments *arguments) {
    export_kind kind = (export_kind)cli_count(arguments, &to_option, TO_ETDUMP);
    if (!cli_has(arguments, &to_option) || !cli_has(arguments, &output_option)) {
        return cli_usage_error(arguments, "export needs --to %s and -o OUT", to_option.value);
    }
    for (size_t i = 0; i < ETS_COUNT(restricted); i++) {
        if (cli_has(arguments, restricted[i].option) && !(restricted[i].kinds & (1U << kind))) {
            return cli_usage_error(arguments, "%s goes with --to %s", restricted[i].option->name,
                                   restricted[i].words);
        }
    }
    const ets_profile *baseline;
    const ets_profile *profile = cli_open_with_baseline(arguments, &baseline);
    if (!profile) {
        return CLI_BAD_INPUT;
    }
    ets_error error;
    return cli_finish(write_kind(arguments, kind, profile, baseline, &error), &error);
}

const cli_command cli_export_command = {
    .name = "export",
    .operands = "FILE... --to KIND -o OUT",
    .summary = "Write a trace as a web page, a timeline, a graph or an ETDump",
    .description =
        "Writes a trace for another tool: an ETDump for ExecuTorch's Inspector, Trace Event JSON for "
        "Perfetto, one HTML page that works offline, or the graph for Model Explorer. With -o NAME.json, the "
        "graph's overlays go to NAME.time.json, NAME.backend.json and NAME.error.json.",
    .example = "etscope export trace.ets model.pte model.etrecord --to html -o report.html\n"
               "etscope export new.ets model.pte model.etrecord --against old.ets --to html -o change.html\n"
               "etscope export trace.ets model.pte model.etrecord --to model-explorer -o graph.json",
    .options =
        (const cli_option *const[]){&to_option, &output_option, &cli_against_option, &cli_method_option,
                                    &cli_run_option, &cli_skip_option, &source_option, &no_source_option,
                                    &cli_peak_gflops_option, &cli_peak_gbytes_option, &tensors_option,
                                    &cli_debug_buffer_option, CLI_CLOCK_OPTIONS, NULL},
    .run = run,
};
