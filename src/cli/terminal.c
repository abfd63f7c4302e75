/* Standard output and standard error. */
#include <errno.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "base/system/system.h"
#include "cli/frame.h"
#include "views/output/writer.h"

static struct {
    double next_time; /* In seconds; 0 before the first call. */
    bool is_shown;
    bool is_over; /* Output has begun on the terminal, and shows progress by itself. */
} progress;

void cli_show_progress(void *context, const char *task, double done) {
    (void)context;
    double now = ets_steady_seconds();
    if (progress.next_time == 0) {
        progress.next_time = now + 0.3;
    } else if (now >= progress.next_time && !progress.is_over && isatty(STDERR_FILENO)) {
        (void)fprintf(stderr, "\retscope: %s, %.0f%%\x1b[K", task, done * 100);
        progress.next_time = now + 0.1;
        progress.is_shown = true;
    }
}

void cli_show_progress_line(const char *text) {
    (void)fputs(text, stderr);
    progress.is_shown = true;
}

void cli_erase_progress(void) {
    if (progress.is_shown) {
        (void)fputs("\r\x1b[K", stderr);
    }
    progress.is_shown = false;
}

static int write_to_stderr(void *context, const void *data, size_t size) {
    (void)context;
    return fwrite(data, 1, size, stderr) != size;
}

static void print_message(const char *prefix, const char *format, va_list arguments) {
    cli_erase_progress();
    char message[4096];
    (void)vsnprintf(message, sizeof message, format, arguments);
    ets_writer out = {.write = write_to_stderr};
    ets_put_paragraph(&out, prefix, message);
    ets_flush(&out);
}

void cli_warn(const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    print_message("etscope: warning: ", format, arguments);
    va_end(arguments);
}

int cli_error(const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    print_message("etscope: ", format, arguments);
    va_end(arguments);
    return CLI_BAD_INPUT;
}

int cli_usage_error(const cli_arguments *arguments, const char *format, ...) {
    va_list list;
    va_start(list, format);
    print_message("etscope: ", format, list);
    va_end(list);
    (void)fprintf(stderr, "See etscope %s --help.\n", arguments->command->name);
    return CLI_BAD_INPUT;
}

static int stdout_failure;

static int write_to_stdout(void *context, const void *data, size_t size) {
    (void)context;
    if (progress.next_time != 0 && !progress.is_over) {
        /* What reads a pipe may print to the terminal too. */
        progress.is_over = lseek(STDOUT_FILENO, 0, SEEK_CUR) < 0 || isatty(STDOUT_FILENO);
        cli_erase_progress();
    }
    if (fwrite(data, 1, size, stdout) != size || fflush(stdout) != 0) {
        stdout_failure = errno;
    }
    return stdout_failure;
}

static void warn(void *context, const char *message) {
    (void)context;
    cli_warn("%s", message);
}

/* Output to a file or a pipe has no limit unless COLUMNS sets one. */
static uint32_t terminal_width(void) {
    const char *variable = getenv("COLUMNS");
    long columns = variable ? strtol(variable, NULL, 10) : 0;
    return columns > 0 && columns <= UINT16_MAX ? (uint32_t)columns : ets_terminal_columns();
}

ets_output cli_output(const cli_arguments *arguments) {
    return (ets_output){
        .size = sizeof(ets_output),
        .format = (ets_output_format)cli_count(arguments, &cli_format_option, ETS_FORMAT_TEXT),
        .width = terminal_width(),
        .write = write_to_stdout,
        .warn = warn,
    };
}

int cli_finish(ets_status status, const ets_error *error) {
    cli_erase_progress();
    int cause = stdout_failure ? stdout_failure : fflush(stdout) != 0 || ferror(stdout) ? errno : 0;
    stdout_failure = 0;
    clearerr(stdout);
    if (cause) {
        /* A reader that has had enough, such as head, needs no telling. */
        return cause == EPIPE ? CLI_BAD_INPUT : cli_error("standard output: %s", strerror(cause));
    }
    return status == ETS_OK ? CLI_DONE : cli_error("%s", error->message);
}
