/* What a caller is told of a failure: an ets_module_error, and its text. */
#include "internal.h"

#include <stdio.h>
#include <string.h>

const ets_error_code *ets_describe_code(uint32_t code) {
    static const ets_error_code unknown = {0, "Unknown", "this version of etscope does not know the code",
                                           "Look for it in ExecuTorch's runtime/core/error.h."};
    const ets_error_code *known = ets_error_code_find(code);
    return known ? known : &unknown;
}

static void start_report(ets_module_error *report, ets_status status, uint32_t code) {
    const ets_error_code *described = ets_describe_code(code);
    *report = (ets_module_error){.status = status,
                                 .code = code,
                                 .name = described->name,
                                 .meaning = described->meaning,
                                 .chain = ETS_NO_CHAIN,
                                 .instruction = -1};
}

static void deliver(ets_module_error *error, ets_module_error *report) {
    if (error) {
        report->size = error->size;
        memcpy(error, report, error->size < sizeof *report ? error->size : sizeof *report);
    }
}

ets_status ets_refuse(ets_module_error *error, ets_status status, uint32_t code, const char *message) {
    ets_module_error report;
    start_report(&report, status, code);
    snprintf(report.message, sizeof report.message, "%s", message);
    deliver(error, &report);
    return status;
}

void ets_report_failure(ets_module *module, ets_status status, ets_module_error *error) {
    const ets_module_call_state *call = &module->call;
    ets_module_error report;
    start_report(&report, status, call->code);
    report.chain = call->chain;
    report.instruction = call->instruction;
    snprintf(report.method, sizeof report.method, "%s", call->method ? call->method : "");
    snprintf(report.operator_name, sizeof report.operator_name, "%.*s",
             (int)strcspn(call->operators.text, ","), call->operators.text);
    bool has_stop = call->cause.length > 0 && call->cause.text[call->cause.length - 1] == '.';
    snprintf(report.message, sizeof report.message, "%s%s%s%.380s", call->cause.text, has_stop ? "" : ".",
             call->advice.length ? " " : "", call->advice.text);
    report.log_count =
        (uint32_t)ets_log_buffer_read(&module->log, call->listener.call, report.logs, ETS_MODULE_ERROR_LOGS);
    deliver(error, &report);
}

/* Text in a caller's buffer. `length` counts what did not fit, too. */
typedef struct printed {
    char *text;
    size_t capacity, length;
} printed;

ETS_MESSAGE_FORMAT(2) static void print(printed *out, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    size_t room = out->length < out->capacity ? out->capacity - out->length : 0;
    int added = vsnprintf(room ? out->text + out->length : NULL, room, format, arguments);
    va_end(arguments);
    out->length += added > 0 ? (size_t)added : 0;
}

/* The text may quote the program, so the controls that a terminal would act on are spelled out. */
static void print_quoted(printed *out, const char *text) {
    for (const uint8_t *at = (const uint8_t *)text; *at; at++) {
        if (at[0] == 0xc2 && at[1] >= 0x80 && at[1] <= 0x9f) {
            print(out, "\\u%04x", *++at);
        } else if (*at < ' ' || *at == 0x7f) {
            print(out, "\\x%02x", *at);
        } else {
            print(out, "%c", *at);
        }
    }
}

/* NOLINTNEXTLINE(readability-non-const-parameter): it does not see the writes through `out`. */
size_t ets_module_error_format(const ets_module_error *error, char *text, size_t capacity) {
    printed out = {text, capacity, 0};
    print(&out, "%s (0x%02x): ", error->name, error->code);
    print_quoted(&out, error->message);
    for (uint32_t i = 0; i < error->log_count; i++) {
        const ets_log_entry *entry = &error->logs[i];
        print(&out, "\n  %c %s:%u: ", entry->level, entry->file, entry->line);
        print_quoted(&out, entry->text);
    }
    return out.length;
}
