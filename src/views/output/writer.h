/* Buffered output. The first failure sticks, so a view writes on and its caller checks once. */
#ifndef ETS_VIEWS_OUTPUT_WRITER_H
#define ETS_VIEWS_OUTPUT_WRITER_H

#include <etscope/analysis/output.h>

#include "base/text.h"

typedef struct ets_writer {
    ets_arena *arena; /* For what a view allocates. */
    ets_output_format format;
    uint32_t width; /* 0 is no limit. */
    ets_write_fn write;
    void *context;
    ets_data_table *table; /* If not NULL, rows that would be CSV go here, and nothing is written. */
    bool failed;           /* A long loop may stop on it. */
    size_t used;
    char buffer[1 << 16];
} ets_writer;

static inline bool ets_is_markdown(const ets_writer *out) {
    return out->format == ETS_FORMAT_MARKDOWN;
}

void ets_flush(ets_writer *out);

/* For ets_put_bytes. */
void ets_put_after_flush(ets_writer *out, const void *data, size_t size);

/* These four write what they are given, so they are not for text from a file. */
static inline void ets_put_bytes(ets_writer *out, const void *data, size_t size) {
    size_t used = out->used;
    if (size > sizeof out->buffer - used) {
        ets_put_after_flush(out, data, size);
    } else if (size) {
        memcpy(out->buffer + used, data, size);
        out->used = used + size;
    }
}

static inline void ets_put(ets_writer *out, const char *text) {
    ets_put_bytes(out, text, strlen(text));
}

ETS_PRINTF(2) void ets_print(ets_writer *out, const char *format, ...);
void ets_put_repeated(ets_writer *out, char character, size_t count);

/* Where the next `size` bytes go, for writing in place. Add to `used` what was written. `size` is small. */
static inline char *ets_writer_room(ets_writer *out, size_t size) {
    if (size > sizeof out->buffer - out->used) {
        ets_flush(out);
    }
    return out->buffer + out->used;
}

/* Writes any text so that it stays text: in Markdown with its punctuation escaped, and in every format
 * with control characters and invalid UTF-8 spelled out, as \x1b. */
void ets_put_text(ets_writer *out, const char *text);

/* Writes `prefix` as it is, then `text` as ets_put_text does, and ends the line. In plain text, lines are
 * wrapped to the width and indented to match the prefix. */
void ets_put_paragraph(ets_writer *out, const char *prefix, const char *text);

/* A paragraph that in Markdown is a heading. */
void ets_put_heading(ets_writer *out, const char *text);

/* A writer that keeps what it is given in the arena, for text that is needed later or many times. */
ets_writer *ets_open_capture(ets_arena *arena);

/* What such a writer was given since this was last called. */
ets_bytes ets_take_captured(ets_writer *capture);

#endif
