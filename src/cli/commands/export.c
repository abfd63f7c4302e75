#include <etscope/analysis/export.h>

#include "cli/command.h"

enum {
    TO_ETDUMP,
    TO_CHROME,
    TO_HTML
};

static const cli_option to_option = {"--to", "etdump|chrome|html", "The kind of file to write.", CLI_CHOICE};
static const cli_option output_option = {"--output", "OUT", "Where to write it; - is standard output.",
                                         CLI_TEXT, .alias = "-o"};
static const cli_option tensors_option = {"--debug-buffer-out", "FILE",
                                          "With --to etdump, where to write the tensors.", CLI_TEXT};

static int run(const cli_arguments *arguments) {
    ets_output output = cli_output(arguments);
    ets_output tensors = output;
    output.path = cli_text(arguments, &output_option);
    tensors.path = cli_text(arguments, &tensors_option);
    uint32_t kind = cli_count(arguments, &to_option, TO_ETDUMP);
    if (!cli_has(arguments, &to_option) || !output.path) {
        return cli_usage_error(arguments, "export needs --to %s and -o OUT", to_option.value);
    }
    if (tensors.path && kind != TO_ETDUMP) {
        return cli_usage_error(arguments, "%s goes with --to etdump", tensors_option.name);
    }
    const ets_profile *profile = cli_open(arguments, arguments->files, false);
    if (!profile) {
        return CLI_BAD_INPUT;
    }
    ets_error error;
    if (kind == TO_ETDUMP) {
        return cli_finish(ets_export_etdump(profile, &output, tensors.path ? &tensors : NULL, &error),
                          &error);
    }
    return cli_finish((kind == TO_CHROME ? ets_export_chrome : ets_export_html)(profile, &output, &error),
                      &error);
}

const cli_command cli_export_command = {
    .name = "export",
    .operands = "FILE... --to KIND -o OUT",
    .summary = "Write a trace as an ETDump, a timeline or a web page",
    .description =
        "Writes a trace for another tool: an ETDump for ExecuTorch's Inspector, Trace Event JSON for "
        "Perfetto, or one HTML page that works offline.",
    .example = "etscope export trace.ets model.pte model.etrecord --to html -o report.html",
    .options =
        (const cli_option *const[]){&to_option, &output_option, &tensors_option, &cli_debug_buffer_option,
                                    &cli_run_option, CLI_CLOCK_OPTIONS, NULL},
    .run = run,
};
