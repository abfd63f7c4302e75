#include "views/output/writer.h"

#include <stdarg.h>
#include <stdio.h>
#include <string.h>

#include "base/escape.h"

static void send(ets_writer *out, const void *data, size_t size) {
    out->failed = out->failed || (size && out->write(out->context, data, size) != 0);
}

void ets_flush(ets_writer *out) {
    send(out, out->buffer, out->used);
    out->used = 0;
}

void ets_put_after_flush(ets_writer *out, const void *data, size_t size) {
    ets_flush(out);
    if (size > sizeof out->buffer) {
        send(out, data, size);
    } else {
        memcpy(out->buffer, data, size);
        out->used = size;
    }
}

void ets_print(ets_writer *out, const char *format, ...) {
    char short_text[512];
    va_list arguments;
    va_start(arguments, format);
    int length = vsnprintf(short_text, sizeof short_text, format, arguments);
    va_end(arguments);
    size_t size = length < 0 ? 0 : (size_t)length;
    char *text = short_text;
    if (size >= sizeof short_text) {
        text = ETS_NEW(out->arena, char, size + 1);
        va_start(arguments, format);
        (void)vsnprintf(text, size + 1, format, arguments);
        va_end(arguments);
    }
    ets_put_bytes(out, text, size);
}

void ets_put_repeated(ets_writer *out, char character, size_t count) {
    while (count > 0) {
        size_t piece = ETS_MIN(count, (size_t)128);
        memset(ets_writer_room(out, piece), character, piece);
        out->used += piece;
        count -= piece;
    }
}

/* Returns what follows the character that it wrote. */
static const char *put_glyph(ets_writer *out, const char *text) {
    ets_glyph glyph = ets_next_glyph(text);
    if (ets_is_markdown(out) && strchr("\\`*_[]<>|&~$@#!", glyph.text[0])) {
        ets_put(out, "\\");
    }
    ets_put_bytes(out, glyph.text, glyph.size);
    return text + glyph.consumed;
}

void ets_put_text(ets_writer *out, const char *text) {
    size_t plain = ets_is_markdown(out) ? 0 : ets_plain_length(text);
    ets_put_bytes(out, text, plain);
    for (text += plain; *text;) {
        text = put_glyph(out, text);
    }
}

/* Where the first line ends: at the last space that fits, or else at the first one. */
static const char *line_end(const char *text, size_t room) {
    const char *space = NULL;
    for (size_t columns = 0; *text;) {
        ets_glyph glyph = ets_next_glyph(text);
        space = *text == ' ' ? text : space;
        columns += glyph.columns;
        if (columns > room && space) {
            return space;
        }
        text += glyph.consumed;
    }
    return text;
}

void ets_put_paragraph(ets_writer *out, const char *prefix, const char *text) {
    size_t indent = ets_text_columns(prefix);
    bool wraps = out->format == ETS_FORMAT_TEXT && out->width > indent;
    ets_put(out, prefix);
    for (;;) {
        for (const char *end = line_end(text, wraps ? out->width - indent : SIZE_MAX); text < end;) {
            text = put_glyph(out, text);
        }
        ets_put(out, "\n");
        if (!*text++) {
            return;
        }
        ets_put_repeated(out, ' ', indent);
    }
}

void ets_put_heading(ets_writer *out, const char *text) {
    ets_put_paragraph(out, ets_is_markdown(out) ? "### " : "", text);
}

typedef struct capture_writer {
    ets_writer writer;
    ETS_LIST(uint8_t) kept;
} capture_writer;

static int keep(void *context, const void *data, size_t size) {
    capture_writer *capture = context;
    ETS_RESERVE(capture->writer.arena, capture->kept, size);
    memcpy(capture->kept.items + capture->kept.count, data, size);
    capture->kept.count += size;
    return 0;
}

ets_writer *ets_open_capture(ets_arena *arena) {
    capture_writer *capture = ETS_NEW(arena, capture_writer, 1);
    capture->writer.arena = arena;
    capture->writer.write = keep;
    capture->writer.context = capture;
    return &capture->writer;
}

ets_bytes ets_take_captured(ets_writer *capture) {
    ets_flush(capture);
    capture_writer *whole = capture->context;
    ets_bytes taken = {whole->kept.items, whole->kept.count};
    memset(&whole->kept, 0, sizeof whole->kept);
    return taken;
}
