/* Buffered output. The first failure sticks, so a view writes on and its caller checks once. */
#ifndef ETS_VIEWS_WRITER_H
#define ETS_VIEWS_WRITER_H

#include <etscope/analysis/output.h>

#include "base/text.h"

typedef struct ets_writer {
    ets_arena *arena; /* For what a view allocates. */
    ets_output_format format;
    uint32_t width; /* 0 is no limit. */
    ets_write_fn write;
    void *context;
    bool failed; /* A long loop may stop on it. */
    size_t used;
    char buffer[1 << 16];
} ets_writer;

static inline bool ets_is_markdown(const ets_writer *out) {
    return out->format == ETS_FORMAT_MARKDOWN;
}

/* These four write what they are given, so they are not for text from a file. */
void ets_put_bytes(ets_writer *out, const void *data, size_t size);
void ets_put(ets_writer *out, const char *text);
ETS_PRINTF(2) void ets_print(ets_writer *out, const char *format, ...);
void ets_put_repeated(ets_writer *out, char character, size_t count);

/* Writes any text so that it stays text: in Markdown with its punctuation escaped, and in every format
 * with control characters and invalid UTF-8 spelled out, as \x1b. */
void ets_put_text(ets_writer *out, const char *text);

/* Writes `prefix` as it is, then `text` as ets_put_text does, and ends the line. In plain text, lines are
 * wrapped to the width and indented to match the prefix. */
void ets_put_paragraph(ets_writer *out, const char *prefix, const char *text);

/* A paragraph that in Markdown is a heading. */
void ets_put_heading(ets_writer *out, const char *text);

void ets_flush(ets_writer *out);

#endif
