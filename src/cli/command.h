/* A command declares its options as data. Parsing, --help and the man page all come from that. */
#ifndef ETS_CLI_COMMAND_H
#define ETS_CLI_COMMAND_H

#include <etscope/analysis/report.h>

#include "base/text.h"

enum {
    CLI_DONE = 0,
    CLI_CHECK_FAILED = 1,
    CLI_BAD_INPUT = 2
};

typedef enum cli_option_kind {
    CLI_FLAG,
    CLI_TEXT,
    CLI_COUNT,  /* A whole number, from `minimum`. */
    CLI_NUMBER, /* Finite and not negative. */
    CLI_RATE,   /* In Hz: 400e6 or 400MHz. */
    CLI_RANGE,  /* Whole numbers: "3", "3-7", or "3-" for all from there. */
    CLI_CHOICE, /* One of the words in `value`, which are separated by "|". Read it as its position. */
} cli_option_kind;

typedef struct cli_option {
    const char *name;  /* "--top" */
    const char *value; /* Its placeholder, such as "N"; NULL for a flag. */
    const char *help;  /* One sentence. */
    cli_option_kind kind;
    uint32_t minimum;
    const char *alias; /* Another spelling, such as "-o"; or NULL. */
} cli_option;

typedef struct cli_given {
    const cli_option *option;
    const char *text;
    double number, last; /* The second is the end of a range. */
    bool after_against;
} cli_given;

typedef struct cli_arguments {
    ets_arena *arena; /* Guarded; lasts until the command returns. */
    const struct cli_command *command;
    ets_texts files;
    ets_texts baseline_files; /* Those after --against. */
    ETS_LIST(cli_given) given;
} cli_arguments;

typedef struct cli_command {
    const char *name;
    const char *operands; /* "FILE..." */
    const char *summary;  /* One line, with no full stop. */
    const char *description;
    const char *example;              /* Whole command lines, separated by newlines. */
    const cli_option *const *options; /* Ends with NULL. */
    /* Any unambiguous start of an option's name will do, as in Python's argparse. */
    bool takes_abbreviations;
    int (*run)(const cli_arguments *arguments);
} cli_command;

/* Options that several commands take. */
extern const cli_option cli_format_option, cli_method_option, cli_tick_rate_option, cli_against_option,
    cli_debug_buffer_option, cli_by_option, cli_fold_option, cli_depth_option, cli_skip_option,
    cli_top_option, cli_fail_over_option, cli_run_option, cli_module_option, cli_own_option, cli_op_option,
    cli_line_option, cli_sort_option, cli_peak_gflops_option, cli_peak_gbytes_option,
    cli_delegate_rate_option, cli_kernel_names_option;
#define CLI_FILTER_OPTIONS &cli_module_option, &cli_own_option, &cli_op_option, &cli_line_option
#define CLI_CLOCK_OPTIONS &cli_tick_rate_option, &cli_delegate_rate_option, &cli_kernel_names_option
#define CLI_REPORT_OPTIONS                                                                       \
    &cli_by_option, &cli_fold_option, &cli_depth_option, CLI_FILTER_OPTIONS, &cli_method_option, \
        &cli_skip_option, &cli_top_option, &cli_sort_option, CLI_CLOCK_OPTIONS, &cli_format_option

/* Values were checked when parsed. If an option was repeated, these give the last; `given` has all. */
const cli_given *cli_find(const cli_arguments *arguments, const cli_option *option); /* NULL if absent. */
bool cli_has(const cli_arguments *arguments, const cli_option *option);
const char *cli_text(const cli_arguments *arguments, const cli_option *option); /* NULL if absent. */
double cli_number(const cli_arguments *arguments, const cli_option *option, double otherwise);
uint32_t cli_count(const cli_arguments *arguments, const cli_option *option, uint32_t otherwise);

/* Opens `files` with --tick-rate; `debug_buffer` may be NULL. The profile is closed with the arena. Prints
 * why and returns NULL if it cannot. */
const ets_profile *cli_open_files(const cli_arguments *arguments, ets_texts files, const char *debug_buffer);

/* The same, with the --debug-buffer that was given on that side of --against. */
const ets_profile *cli_open(const cli_arguments *arguments, ets_texts files, bool is_baseline);

/* Opens the command's files, and then those after --against into `*baseline`, which is NULL if that option
 * was not given. Returns NULL if either side cannot be opened. */
const ets_profile *cli_open_with_baseline(const cli_arguments *arguments, const ets_profile **baseline);

/* Standard output, in the chosen --format and as wide as the terminal, with warnings to standard error. */
ets_output cli_output(const cli_arguments *arguments);

/* Whether the chosen --format is one that people read, which by default lists only the largest rows. */
bool cli_is_for_people(const cli_arguments *arguments);

ets_report_options cli_report_options(const cli_arguments *arguments);

/* Prints the report that CLI_REPORT_OPTIONS ask for, and returns the exit status. */
int cli_print_report(const cli_arguments *arguments, const ets_profile *profile);

/* Likewise for the difference between two profiles, which --fail-over may gate on. */
int cli_print_diff(const cli_arguments *arguments, const ets_profile *profile, const ets_profile *baseline);

/* These print to standard error, escaped. cli_error returns CLI_BAD_INPUT, and cli_usage_error also
 * points to --help. */
ETS_PRINTF(1) void cli_warn(const char *format, ...);
ETS_PRINTF(1) int cli_error(const char *format, ...);
ETS_PRINTF(2) int cli_usage_error(const cli_arguments *arguments, const char *format, ...);

/* CLI_DONE for ETS_OK; otherwise prints the error. */
int cli_finish(ets_status status, const ets_error *error);

/* Each is defined in the file of its name under commands/. */
extern const cli_command cli_run_command, cli_record_command, cli_report_command, cli_events_command,
    cli_inspect_command, cli_explain_command, cli_tensors_command, cli_memory_command, cli_check_command,
    cli_diff_command, cli_export_command;

#endif
