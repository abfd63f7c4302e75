/* Everything that we look for is ASCII, so a log is read by dropping what a terminal or an editor may
 * have put among those characters. Dropping zero bytes reads UTF-16 either way round, with or without a
 * byte order mark, and also a log whose encoding changes halfway. */
#include "formats/traces/console_text.h"

#include <string.h>
#include <zlib.h>

#include "record/console_line.h"

#define RUNNER_BEGIN "#[RUN THIS]"
#define RUNNER_OPENING "echo \""
#define RUNNER_ETDUMP "\"|base64-d>etdump.bin"
#define RUNNER_DEBUG_BUFFER "\"|base64-d>debug_buffer.bin"

enum {
    ESCAPE = 0x1b
};

/* Where the next line of one channel's stream, or of its file, belongs. */
typedef struct channel {
    bool open;
    size_t trace; /* An index into the log's traces. */
    uint32_t next_number;
    uint32_t last_checksum;
} channel;

typedef struct scanner {
    ets_arena *arena;
    const char *at, *end;
    const char *counted_to;
    size_t line; /* Of `counted_to`. */
    channel channels[2 * ETS_LINE_OF_FILE];
    bool in_runner_block;
    ets_bytes debug_buffer; /* The runner prints it before its ETDump. */
    ets_console_log log;
} scanner;

static bool has_mark(ets_bytes bytes, const char *mark) {
    const uint8_t *end = bytes.data + bytes.size;
    for (const uint8_t *at = bytes.data; (at = memchr(at, mark[0], (size_t)(end - at))); at++) {
        const char *wanted = mark;
        for (const uint8_t *next = at; next < end && *wanted && (*next == 0 || *next == (uint8_t)*wanted);
             next++) {
            wanted += *next != 0;
        }
        if (!*wanted) {
            return true;
        }
    }
    return false;
}

bool ets_has_console_marks(ets_bytes bytes) {
    return bytes.size > 0 && (has_mark(bytes, ETS_LINE_OPENING) || has_mark(bytes, RUNNER_BEGIN) ||
                              has_mark(bytes, ">etdump.bin"));
}

char *ets_plain_text(ets_arena *arena, ets_bytes bytes, size_t *size) {
    char *text = ETS_NEW(arena, char, bytes.size + 1);
    size_t used = 0;
    bool in_sequence = false;
    uint8_t previous = 0;
    for (size_t i = 0; i < bytes.size; i++) {
        uint8_t byte = bytes.data[i];
        if (byte == 0) {
            continue;
        }
        if (previous == ESCAPE && byte == '[') {
            in_sequence = true;
        } else if (in_sequence && byte >= ' ' && byte <= '~' && byte != '@') {
            in_sequence = byte < 'A';
        } else {
            in_sequence = false;
            bool ends_line_again = previous == '\r' && (byte == '\n' || byte == '\r');
            if (byte != ESCAPE && !ends_line_again) {
                text[used++] = (char)(byte == '\r' ? '\n' : byte);
            }
        }
        previous = byte;
    }
    *size = used;
    return text;
}

static size_t current_line(scanner *scan) {
    for (; scan->counted_to < scan->at; scan->counted_to++) {
        scan->line += *scan->counted_to == '\n';
    }
    return scan->line;
}

static void note_damage(scanner *scan, size_t line) {
    if (scan->log.damaged_lines++ == 0) {
        scan->log.first_damaged_line = line;
    }
}

/* The text ends in a zero byte, which no mark has. */
static bool take(scanner *scan, const char *mark) {
    size_t size = strlen(mark);
    bool found = strncmp(scan->at, mark, size) == 0;
    scan->at += found ? size : 0;
    return found;
}

/* For a mark that may be spaced in any way, or wrapped. */
static bool take_spaced(scanner *scan, const char *mark) {
    const char *at = scan->at;
    for (; *mark; mark++, at++) {
        at += strspn(at, " \t\n");
        if (*at != *mark) {
            return false;
        }
    }
    scan->at = at;
    return true;
}

static int base64_value(char digit) {
    if (digit >= 'A' && digit <= 'Z') {
        return digit - 'A';
    }
    if (digit >= 'a' && digit <= 'z') {
        return digit - 'a' + 26;
    }
    if (digit >= '0' && digit <= '9') {
        return digit - '0' + 52;
    }
    return digit == '+' ? 62 : digit == '/' ? 63 : -1;
}

/* Decodes until `capacity` bytes or another character, passing over the breaks of a terminal that wraps
 * lines. With NULL for `to`, it only measures. */
static size_t take_base64(scanner *scan, uint8_t *to, size_t capacity) {
    size_t size = 0;
    uint32_t bits = 0;
    uint32_t count = 0;
    for (;; scan->at++) {
        if (*scan->at == '\n') {
            continue;
        }
        int value = base64_value(*scan->at);
        if (value < 0 || size == capacity) {
            return size;
        }
        bits = bits << 6 | (uint32_t)value;
        count += 6;
        if (count >= 8) {
            count -= 8;
            if (to) {
                to[size] = (uint8_t)(bits >> count);
            }
            size++;
        }
    }
}

/* A number that goes back means that the board started again. */
static ets_printed_trace *trace_for_line(scanner *scan, channel *from, uint32_t header, size_t line) {
    uint32_t number = header >> 8;
    if (!from->open || number < from->next_number) {
        ets_printed_kind kind = header & ETS_LINE_OF_FILE ? ETS_PRINTED_FILE : ETS_PRINTED_STREAM;
        *from = (channel){.open = true, .trace = scan->log.traces.count, .next_number = number};
        ETS_PUSH(scan->arena, scan->log.traces,
                 (ets_printed_trace){.kind = kind, .line = line, .starts_late = number > 0});
    }
    ets_printed_trace *printed = &scan->log.traces.items[from->trace];
    if (number > from->next_number) {
        printed->first_gap = printed->missing_lines ? printed->first_gap : line;
        printed->missing_lines += number - from->next_number;
    }
    from->next_number = (number + 1) & ETS_LINE_NUMBER_MASK;
    return printed;
}

static void read_line(scanner *scan) {
    size_t line = current_line(scan);
    uint8_t packet[ETS_LINE_PACKET_SIZE];
    size_t size = take_base64(scan, packet, sizeof packet);
    if (*scan->at != ETS_LINE_CLOSING || size < ETS_LINE_HEADER_SIZE + ETS_LINE_CHECKSUM_SIZE) {
        note_damage(scan, line);
        return;
    }
    size -= ETS_LINE_CHECKSUM_SIZE;
    uint32_t checksum = (uint32_t)ets_load_little(packet + size, 4);
    if (checksum != crc32(0, packet, (uInt)size)) {
        note_damage(scan, line);
        return;
    }

    uint32_t header = (uint32_t)ets_load_little(packet, 4);
    channel *from = &scan->channels[header & (ETS_LINE_CHANNEL_MASK | ETS_LINE_OF_FILE)];
    if (from->next_number == (header >> 8) + 1 && from->last_checksum == checksum) {
        return; /* The same line, logged twice. */
    }
    ets_printed_trace *printed = trace_for_line(scan, from, header, line);
    from->last_checksum = checksum;
    for (size_t i = ETS_LINE_HEADER_SIZE; i < size; i++) {
        ETS_PUSH(scan->arena, printed->data, packet[i]);
    }
    if (header & ETS_LINE_LAST) {
        printed->ended = true;
        from->open = false;
    }
}

/* The runner prints a shell command: echo "<base64>" | base64 -d >etdump.bin. It has no checksum, so all
 * that can be checked here is that the digits come in fours. */
static void read_runner_command(scanner *scan) {
    size_t line = current_line(scan);
    scanner digits = {.at = scan->at};
    size_t size = take_base64(scan, NULL, SIZE_MAX);
    size_t digit_count = 0;
    scan->at += strspn(scan->at, "=\n");
    for (const char *at = digits.at; at < scan->at; at++) {
        digit_count += *at != '\n';
    }
    bool is_etdump = take_spaced(scan, RUNNER_ETDUMP);
    if (!is_etdump && !take_spaced(scan, RUNNER_DEBUG_BUFFER)) {
        if (scan->in_runner_block) {
            note_damage(scan, line);
        }
        return;
    }
    if (digit_count % 4 != 0) {
        note_damage(scan, line);
        return;
    }

    uint8_t *data = ETS_NEW(scan->arena, uint8_t, size + 1);
    take_base64(&digits, data, size);
    if (!is_etdump) {
        scan->debug_buffer = (ets_bytes){data, size};
        return;
    }
    ETS_PUSH(scan->arena, scan->log.traces,
             (ets_printed_trace){.kind = ETS_PRINTED_RUNNER_DUMP,
                                 .line = line,
                                 .data = {data, size, size},
                                 .debug_buffer = scan->debug_buffer,
                                 .ended = true});
    scan->debug_buffer = (ets_bytes){0};
    scan->in_runner_block = false;
}

ets_console_log ets_scan_console(ets_arena *arena, ets_bytes bytes) {
    ets_arena *scratch = ets_arena_open_child(arena);
    size_t size;
    const char *text = ets_plain_text(scratch, bytes, &size);
    scanner scan = {.arena = arena, .at = text, .end = text + size, .counted_to = text, .line = 1};
    while ((scan.at += strcspn(scan.at, "@#e")) < scan.end) {
        if (take(&scan, ETS_LINE_OPENING)) {
            read_line(&scan);
        } else if (take(&scan, RUNNER_OPENING)) {
            read_runner_command(&scan);
        } else if (take(&scan, RUNNER_BEGIN)) {
            scan.in_runner_block = true;
            scan.debug_buffer = (ets_bytes){0};
        } else {
            scan.at++;
        }
    }
    ets_arena_close(scratch);
    return scan.log;
}
