#include <etscope/analysis/inspect.h>

#include "cli/command.h"

/* In the order of ets_time_scale, from ETS_SCALE_NS. */
#define SCALES "ns|us|ms|s|cycles"

static const cli_option etdump_option = {
    "--etdump_path", "FILE", "The trace: an ETDump, a journal or a console log. Required.", CLI_TEXT};
static const cli_option etrecord_option = {"--etrecord_path", "FILE",
                                           "The ETRecord, for operator types and backends.", CLI_TEXT};
static const cli_option buffer_option = {"--debug_buffer_path", "FILE",
                                         "The tensors that the ETDump refers to.", CLI_TEXT};
static const cli_option source_option = {
    "--source_time_scale", SCALES, "The unit of the trace's ticks. The default is a journal's own, or ns.",
    CLI_CHOICE};
static const cli_option target_option = {"--target_time_scale", SCALES,
                                         "The unit of the table. The default is ms.", CLI_CHOICE};
static const cli_option tsv_option = {
    "--tsv_path", "FILE", "Also save the table, with every digit, as tab-separated values.", CLI_TEXT};
static const cli_option compare_option = {
    "--compare_results", NULL, "Compare the logged outputs with the ETRecord's reference outputs.", CLI_FLAG};
static const cli_option metadata_option = {"--include_delegate_debug_data", NULL,
                                           "Add a column with each delegated event's metadata, decoded.",
                                           CLI_FLAG};

static ets_time_scale time_scale(const cli_arguments *arguments, const cli_option *option) {
    return cli_has(arguments, option) ? (ets_time_scale)(ETS_SCALE_NS + cli_count(arguments, option, 0))
                                      : ETS_SCALE_DEFAULT;
}

static const ets_profile *open_profile(const cli_arguments *arguments) {
    const char *paths[] = {cli_text(arguments, &etdump_option), cli_text(arguments, &etrecord_option)};
    return cli_open_files(arguments, (ets_texts){paths, paths[1] ? 2 : 1},
                          cli_text(arguments, &buffer_option));
}

/* The file comes first, so that it is saved even if the reader of the table goes away. */
static ets_status write_parts(const cli_arguments *arguments, const ets_inspection *inspection,
                              const ets_output *output, ets_error *error) {
    ets_output tsv = {.size = sizeof tsv, .path = cli_text(arguments, &tsv_option)};
    if (tsv.path) {
        ETS_TRY(ets_inspection_write(inspection, ETS_INSPECTION_TSV, &tsv, error));
    }
    ETS_TRY(ets_inspection_write(inspection, ETS_INSPECTION_TABLE, output, error));
    if (cli_has(arguments, &compare_option)) {
        ETS_TRY(ets_inspection_write(inspection, ETS_INSPECTION_COMPARISON, output, error));
    }
    return ETS_OK;
}

static int run(const cli_arguments *arguments) {
    if (arguments->files.count || !cli_has(arguments, &etdump_option)) {
        return cli_usage_error(arguments,
                               "give the trace with --etdump_path, and each other file with its own flag");
    }
    ets_output output = cli_output(arguments);
    if (cli_has(arguments, &compare_option) && output.format != ETS_FORMAT_TEXT) {
        return cli_usage_error(arguments,
                               "--compare_results prints only text; `etscope tensors` has the other formats");
    }
    ets_inspect_options options = {.size = sizeof options,
                                   .source = time_scale(arguments, &source_option),
                                   .target = time_scale(arguments, &target_option),
                                   .delegate_metadata = cli_has(arguments, &metadata_option),
                                   .requires_etrecord = cli_has(arguments, &etrecord_option)};
    const ets_profile *profile = open_profile(arguments);
    if (!profile) {
        return CLI_BAD_INPUT;
    }
    ets_error error;
    ets_inspection *inspection = NULL;
    ets_status status = ets_inspection_open(&inspection, profile, &options, &error);
    if (status == ETS_OK) {
        status = write_parts(arguments, inspection, &output, &error);
    }
    ets_inspection_close(inspection);

    return cli_finish(status, &error);
}

const cli_command cli_inspect_command = {
    .name = "inspect",
    .operands = "--etdump_path FILE",
    .summary = "Print the table of ExecuTorch's Inspector",
    .description = "Takes the flags of ExecuTorch's inspector_cli.py and gives its rows, columns and "
                   "statistics, so that existing scripts keep working. Like the Inspector, it leaves out "
                   "OPERATOR_CALL rows, and with them primitive operators. To see where the time went, use "
                   "`etscope report`.",
    .example = "etscope inspect --etdump_path model.etdp --etrecord_path model.etrecord --tsv_path model.tsv",
    .options = (const cli_option *const[]){&etdump_option, &etrecord_option, &buffer_option, &source_option,
                                           &target_option, &tsv_option, &compare_option, &metadata_option,
                                           &cli_format_option, NULL},
    .takes_abbreviations = true,
    .run = run,
};
