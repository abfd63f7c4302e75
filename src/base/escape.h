/* Text from a file, made safe to show. */
#ifndef ETS_BASE_ESCAPE_H
#define ETS_BASE_ESCAPE_H

#include "base/text.h"

/* One character as it is shown: itself, or spelled out if a terminal could act on it or it is not UTF-8. */
typedef struct ets_glyph {
    char text[12];
    uint8_t size;     /* Of `text`. */
    uint8_t consumed; /* Bytes of the input. */
    uint8_t columns;
} ets_glyph;

/* `text` must not be at its terminating zero. */
ets_glyph ets_next_glyph(const char *text);

/* How many bytes at the start are printable ASCII, which is shown as it is. */
static inline size_t ets_plain_length(const char *text) {
    size_t length = 0;
    while ((uint8_t)(text[length] - ' ') <= '~' - ' ') {
        length++;
    }
    return length;
}

/* The columns that the text takes in a terminal. */
size_t ets_text_columns(const char *text);

#endif
