/* Each platform puts its own frame around ExecuTorch's messages:
 *
 *     a runner     E 00:00:00.001100 executorch:method.cpp:1585] MESSAGE
 *     Arm's        E [executorch:method.cpp:1585 execute_instruction()] MESSAGE
 *     Python       [method.cpp:1585] MESSAGE
 *     Java         [8137201 execute_instruction method.cpp:1585] E MESSAGE
 *     etscope      E method.cpp:1585: MESSAGE
 *     logcat       01-02 10:00:00.104  4100  4100 E ExecuTorch: MESSAGE
 *                  E/ExecuTorch( 4100): MESSAGE
 *                  2026-01-02 10:00:00.104  4100-4100  ExecuTorch  com.app  E  MESSAGE
 *                  [ 01-02 10:00:00.104  4100: 4100 E/ExecuTorch ]    with MESSAGE on the next line
 *
 * A frame is found by its middle, so whatever a CI system, a terminal or another logger put before it does no
 * harm. A line with no frame is kept only if it holds a message that is known to be ExecuTorch's. */
#include "formats/traces/runtime_log.h"

#include <ctype.h>
#include <etscope/runtime.h>

#include "formats/traces/console_text.h"
#include "formats/traces/runtime_messages.h"

#define LOGCAT_TAG "ExecuTorch"
#define RUNNER_TAG "executorch:"
#define EXCEPTION_TAIL "| nativeLog="
#define DIGITS "0123456789"

enum {
    WINDOW = 1 << 20, /* The log is decoded this many bytes at a time. */
    LONGEST_FILE_NAME = 256,
    SAMPLED_BYTES = 64,
};

typedef struct reader {
    ets_arena *arena, *scratch;
    ets_runtime_log *log;
    char level_of_next_line; /* After the header line of logcat's long format; otherwise 0. */
    /* An exception is printed before the lines that it quotes, but was raised after they were logged. So it
     * waits here until they have been read. NULL if none waits. */
    const char *exception;
} reader;

static void add_line(reader *r, ets_trace_log line) {
    size_t size = strlen(line.message);
    while (size > 0 && isspace((unsigned char)line.message[size - 1])) {
        size--;
    }
    line.message = ets_copy_text(r->arena, line.message, size);
    line.file = line.file ? ets_copy_text(r->arena, line.file, strlen(line.file)) : "";
    line.function = "";
    if (size > 0) {
        ETS_PUSH(r->arena, r->log->lines, line);
    }
}

static void release_exception(reader *r) {
    if (r->exception) {
        add_line(r, (ets_trace_log){'E', .message = r->exception});
    }
    r->exception = NULL;
}

static void hold_exception(reader *r, const char *text) {
    release_exception(r);
    r->exception = ets_copy_text(r->arena, text, strlen(text));
}

/* ---- Parts of frames ---- */

static const char *skip_spaces(const char *at) {
    return at + strspn(at, " \t");
}

/* ExecuTorch's letter for one of logcat's or its own, or 0. Android Studio shows a fatal line as 'A'. */
static char level_of(char letter) {
    static const char letters[] = "VDIWEFA", levels[] = "DDIIEFF";
    const char *found = letter ? strchr(letters, letter) : NULL;
    return found ? levels[found - letters] : '\0';
}

/* The last level that stands as a word of its own between `from` and `to`, or 0. */
static char level_between(const char *from, const char *to) {
    for (const char *at = to; at-- > from;) {
        if (level_of(*at) && !isalnum((unsigned char)at[1]) &&
            (at == from || !isalnum((unsigned char)at[-1]))) {
            return level_of(*at);
        }
    }
    return '\0';
}

/* Takes "method.cpp:1585" into `line`. Returns what follows, or NULL if `at` is no such place. */
static const char *take_place(const reader *r, const char *at, ets_trace_log *line) {
    static const char *const extensions[] = {".cpp", ".h", ".cc", ".c", ".mm", ".cu"};
    size_t size = 0;
    while (size < LONGEST_FILE_NAME && !strchr(": []", at[size])) {
        size++;
    }
    if (at[size] != ':' || !isdigit((unsigned char)at[size + 1])) {
        return NULL;
    }
    const char *file = ets_copy_text(r->scratch, at, size);
    for (size_t i = 0; i < ETS_COUNT(extensions); i++) {
        if (ets_ends_with(file, extensions[i])) {
            char *end;
            line->file = file;
            line->line = (uint32_t)strtoul(at + size + 1, &end, 10);
            return end;
        }
    }
    return NULL;
}

/* ---- Frames. Each of these returns whether `text` has its frame, and then fills `line`. ---- */

static bool has_runner_frame(const reader *r, const char *text, ets_trace_log *line) {
    const char *tag = strstr(text, RUNNER_TAG);
    const char *after = tag ? take_place(r, tag + strlen(RUNNER_TAG), line) : NULL;
    const char *end = after ? strchr(after, ']') : NULL;
    if (end) {
        line->level = level_between(text, tag);
        line->message = skip_spaces(end + 1);
    }
    return end != NULL;
}

static bool has_python_frame(const reader *r, const char *text, ets_trace_log *line) {
    for (const char *at = text; (at = strchr(at, '[')); at++) {
        const char *end = take_place(r, at + 1, line);
        if (end && *end == ']') {
            line->message = skip_spaces(end + 1);
            return true;
        }
    }
    return false;
}

static bool has_own_frame(const reader *r, const char *text, ets_trace_log *line) {
    text = skip_spaces(text);
    const char *end = level_of(text[0]) && text[1] == ' ' ? take_place(r, text + 2, line) : NULL;
    if (!end || *end != ':') {
        return false;
    }
    line->level = level_of(text[0]);
    line->message = skip_spaces(end + 1);
    return true;
}

/* Android Studio puts the package and then the level after the tag. */
static bool has_studio_columns(const char *after_tag, ets_trace_log *line) {
    const char *package = skip_spaces(after_tag);
    const char *level = skip_spaces(package + strcspn(package, " \t"));
    if (package == after_tag || !level_of(level[0]) || !ets_starts_with(level + 1, "  ")) {
        return false;
    }
    *line = (ets_trace_log){level_of(level[0]), .message = skip_spaces(level + 1)};
    return true;
}

static bool has_logcat_frame(const reader *r, const char *text, ets_trace_log *line) {
    (void)r;
    const char *tag = strstr(text, LOGCAT_TAG);
    if (!tag) {
        return false;
    }
    const char *after = tag + strlen(LOGCAT_TAG);
    char level = tag - text >= 2 ? level_between(tag - text > 2 ? tag - 3 : text, tag) : '\0';
    const char *end = after + strspn(after, " ()" DIGITS);
    if (level && (*end == ':' || *end == ']')) {
        *line = (ets_trace_log){level, .message = skip_spaces(end + 1)};
        return true;
    }
    return has_studio_columns(after, line);
}

/* ---- Java's buffer, whose entries an exception joins into one line ---- */

/* Finds the next "[TICKS FUNCTION FILE:LINE] LEVEL ". Returns its start, or NULL. */
static const char *find_entry(const reader *r, const char *text, ets_trace_log *line) {
    for (const char *at = text; (at = strchr(at, '[')); at++) {
        const char *function = at + 1 + strspn(at + 1, DIGITS);
        if (function == at + 1 || *function != ' ') {
            continue;
        }
        const char *space = function + 1 + strcspn(function + 1, " [");
        const char *end = *space == ' ' ? take_place(r, space + 1, line) : NULL;
        if (end && ets_starts_with(end, "] ") && level_of(end[2]) && (end[3] == ' ' || !end[3])) {
            line->level = level_of(end[2]);
            line->message = skip_spaces(end + 3);
            return at;
        }
    }
    return NULL;
}

static void read_entries(reader *r, const char *text) {
    ets_trace_log line = {0}, next = {0};
    for (const char *start = find_entry(r, text, &line); start; line = next) {
        start = find_entry(r, line.message, &next);
        if (start) {
            line.message = ets_copy_text(r->scratch, line.message, (size_t)(start - line.message));
        }
        add_line(r, line);
    }
}

/* ---- Lines ---- */

/* The module API's report begins "InvalidProgram (0x23): ". Gives that line as Android would word it. */
static const char *reword_report(const reader *r, const char *text) {
    const char *number = strstr(text, " (0x");
    char *end = NULL;
    const ets_error_code *code = number ? ets_error_code_find((uint32_t)strtoul(number + 2, &end, 16)) : NULL;
    if (!code || !ets_starts_with(end, "): ") ||
        !ets_ends_with(ets_copy_text(r->scratch, text, (size_t)(number - text)), code->name)) {
        return NULL;
    }
    return ets_format(r->scratch, "[ExecuTorch Error 0x%x] %s", code->code, end + strlen("): "));
}

/* Python's exception has the call's lines after its code: "... with error 0x12: FIRST; SECOND". A notebook
 * shows only that, but a console has already shown the lines themselves. Cuts them off `exception`. */
static void read_quoted_lines(reader *r, char *exception) {
    char *code = strstr(exception, " 0x");
    char *end = code ? code + strlen(" 0x") + strspn(code + strlen(" 0x"), DIGITS "abcdef") : NULL;
    if (!ets_starts_with(end, ": ")) {
        return;
    }
    *end = '\0';
    char *rest = end + strlen(": ");
    if (r->log->lines.count > 0 && strstr(rest, ETS_LAST(r->log->lines).message)) {
        return;
    }
    while (rest) {
        char *next = strstr(rest, "; ");
        if (next) {
            *next = '\0';
        }
        add_line(r, (ets_trace_log){'?', .message = rest});
        rest = next ? next + strlen("; ") : NULL;
    }
}

static void read_unframed(reader *r, const char *text) {
    const char *report = reword_report(r, text);
    ets_runtime_message message = ets_parse_runtime_message(r->scratch, report ? report : text);
    if (message.kind == ETS_MESSAGE_CALL_FAILED && message.start[0] == '[') {
        hold_exception(r, message.start);
    } else if (ets_is_failure_message(message.kind)) {
        /* logcat's process format puts the tag last. */
        const char *tag = strstr(message.start, " (" LOGCAT_TAG ")");
        size_t size = tag ? (size_t)(tag - message.start) : strlen(message.start);
        char *own = ets_copy_text(r->scratch, message.start, size);
        if (message.kind == ETS_MESSAGE_CALL_FAILED) {
            read_quoted_lines(r, own);
        }
        add_line(r, (ets_trace_log){'?', .message = own});
    }
}

static void read_framed(reader *r, ets_trace_log line, bool is_quoted) {
    if (!is_quoted) {
        release_exception(r);
    }
    line.level = line.level ? line.level : '?';
    r->level_of_next_line = *line.message ? '\0' : line.level;
    add_line(r, line);
}

static void read_line(reader *r, char *text) {
    static bool (*const frames[])(const reader *, const char *, ets_trace_log *) = {
        has_runner_frame, has_own_frame, has_logcat_frame, has_python_frame};
    ets_trace_log line = {0};
    const char *entry = find_entry(r, text, &line);
    if (entry) {
        /* An exception keeps only the end of the buffer, so what comes before the first entry may be a
         * part of another. */
        char *before = ets_copy_text(r->scratch, text, (size_t)(entry - text));
        char *tail = strstr(before, EXCEPTION_TAIL);
        if (tail) {
            *tail = '\0';
        }
        read_unframed(r, before);
        read_unframed(r, tail ? tail + strlen(EXCEPTION_TAIL) : "");
        read_entries(r, entry);
        return;
    }
    for (size_t i = 0; i < ETS_COUNT(frames); i++) {
        line = (ets_trace_log){0};
        if (frames[i](r, text, &line)) {
            read_framed(r, line, frames[i] == has_own_frame);
            return;
        }
    }
    if (r->level_of_next_line && *skip_spaces(text)) {
        read_framed(r, (ets_trace_log){r->level_of_next_line, .message = text}, false);
    } else {
        read_unframed(r, text);
    }
}

/* Text that was copied from a web page or a chat may have no-break spaces. */
static void make_spaces_plain(char *text) {
    char *to = text;
    for (const char *from = text; *from; from++) {
        bool is_no_break = from[0] == '\xc2' && from[1] == '\xa0';
        *to++ = (char)(is_no_break ? ' ' : *from);
        from += is_no_break;
    }
    *to = '\0';
}

static void read_window(reader *r, ets_bytes window) {
    r->scratch = ets_arena_open_child(r->arena);
    size_t size;
    char *text = ets_plain_text(r->scratch, window, &size);
    make_spaces_plain(text);
    for (char *line; (line = strsep(&text, "\n"));) {
        line[strnlen(line, ETS_MAX_LOG_LINE)] = '\0';
        if (*line) {
            read_line(r, line);
        }
    }
    ets_arena_close(r->scratch);
}

/* A library or a memory dump holds ExecuTorch's messages too, among its constants. */
static bool is_binary(ets_bytes bytes) {
    for (size_t i = 0; i < ETS_MIN(bytes.size, (size_t)SAMPLED_BYTES); i++) {
        if (bytes.data[i] > 0 && bytes.data[i] < '\a') {
            return true;
        }
    }
    return false;
}

bool ets_read_runtime_log(const ets_source *source, ets_runtime_log *log) {
    *log = (ets_runtime_log){source->name};
    if (is_binary(source->bytes)) {
        return false;
    }
    reader r = {source->arena, .log = log};
    for (ets_bytes rest = source->bytes; rest.size > 0;) {
        size_t size = ETS_MIN(rest.size, (size_t)WINDOW);
        const uint8_t *end =
            memchr(rest.data + size, '\n', ETS_MIN(rest.size - size, (size_t)ETS_MAX_LOG_LINE));
        size = end ? (size_t)(end - rest.data) : size;
        read_window(&r, (ets_bytes){rest.data, size});
        rest = (ets_bytes){rest.data + size, rest.size - size};
    }
    release_exception(&r);
    return log->lines.count > 0;
}
