#include <etscope/analysis/explain.h>
#include <string.h>

#include "base/system/system.h"
#include "cli/command.h"

/* An operand is an error code only if no file has that name. One with a dot or a slash was meant as a file,
 * even if the file is missing. */
static bool is_code(const char *operand) {
    ets_file_facts facts;
    return strcmp(operand, "-") != 0 && !strpbrk(operand, "." ETS_PATH_SEPARATORS) &&
           !ets_path_facts(operand, &facts);
}

static int explain_code(const cli_arguments *arguments, const char *code) {
    ets_output output = cli_output(arguments);
    ets_error error;
    ets_status status = ets_write_code_explanation(code, &output, &error);
    if (status == ETS_NOT_FOUND) {
        return cli_error("%s: is neither a file nor one of ExecuTorch's error codes, such as 18, 0x12 or "
                         "InvalidArgument",
                         code);
    }
    return cli_finish(status, &error);
}

static int explain(const cli_arguments *arguments) {
    if (arguments->files.count == 0) {
        return cli_usage_error(arguments, "give a trace or an error code, or ExecuTorch's log");
    }
    if (arguments->files.count == 1 && is_code(arguments->files.items[0])) {
        return explain_code(arguments, arguments->files.items[0]);
    }
    const ets_profile *profile = cli_open(arguments, arguments->files, false);
    if (!profile) {
        return CLI_BAD_INPUT;
    }
    ets_output output = cli_output(arguments);
    ets_outcome outcome;
    ets_error error;
    ets_status status = ets_write_explanation(profile, NULL, &output, &outcome, &error);
    return status == ETS_OK && outcome != ETS_OUTCOME_OK ? CLI_CHECK_FAILED : cli_finish(status, &error);
}

const cli_command cli_explain_command = {
    .name = "explain",
    .operands = "FILE... | CODE",
    .summary = "Say why a model failed or died, or what an error code means",
    .description =
        "Given a trace, or ExecuTorch's own log from logcat, a console or an exception, it shows the "
        "latest call that failed or never finished: the error, the instruction, the cause and what to "
        "do. A .pte adds the operator and its shapes, and an ETRecord the module and source line. It "
        "exits 1 if there is such a call. Given one of ExecuTorch's error codes, as a number or a "
        "name, it says what that means.",
    .example = "etscope explain 0x12\n"
               "etscope explain trace.ets model.pte model.etrecord\n"
               "adb logcat -d | etscope explain - model.pte model.etrecord",
    .options = (const cli_option *const[]){&cli_format_option, NULL},
    .run = explain,
};
