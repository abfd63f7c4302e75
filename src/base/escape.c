#include "base/escape.h"

#include <stdio.h>
#include <string.h>

enum {
    SPELLED_OUT = -1
};

/* What is not one column wide. wcwidth would depend on the locale. */
static const struct {
    uint32_t first, last;
    int columns;
} unusual[] = {
    {0x00, 0x1f, SPELLED_OUT},
    {0x7f, 0x9f, SPELLED_OUT},
    {0x300, 0x36f, 0},
    {0x1100, 0x115f, 2},
    {0x200b, 0x200f, SPELLED_OUT},
    {0x2028, 0x202e, SPELLED_OUT}, /* Line breaks, and marks that reorder the line. */
    {0x2066, 0x2069, SPELLED_OUT},
    {0x2e80, 0xa4cf, 2},
    {0xac00, 0xd7a3, 2},
    {0xf900, 0xfaff, 2},
    {0xff00, 0xff60, 2},
    {0x1f300, 0x1faff, 2},
    {0x20000, 0x3fffd, 2},
    {ETS_INVALID_CODE_POINT, ETS_INVALID_CODE_POINT, SPELLED_OUT},
};

static int columns_of(uint32_t code_point) {
    for (size_t i = 0; i < ETS_COUNT(unusual) && unusual[i].first <= code_point; i++) {
        if (code_point <= unusual[i].last) {
            return unusual[i].columns;
        }
    }
    return 1;
}

ets_glyph ets_next_glyph(const char *text) {
    if (*text >= ' ' && *text <= '~') {
        return (ets_glyph){.text = {*text}, .size = 1, .consumed = 1, .columns = 1};
    }
    uint32_t code_point = 0;
    ets_glyph glyph = {.consumed = (uint8_t)ets_decode_utf8(text, strnlen(text, 4), &code_point)};
    int columns = columns_of(code_point);
    if (columns == SPELLED_OUT) {
        columns = glyph.consumed == 1 ? snprintf(glyph.text, sizeof glyph.text, "\\x%02x", (uint8_t)*text)
                                      : snprintf(glyph.text, sizeof glyph.text, "\\u%04x", code_point);
        glyph.size = (uint8_t)columns;
    } else {
        memcpy(glyph.text, text, glyph.consumed);
        glyph.size = glyph.consumed;
    }
    glyph.columns = (uint8_t)columns;
    return glyph;
}

size_t ets_text_columns(const char *text) {
    size_t columns = ets_plain_length(text);
    for (text += columns; *text;) {
        ets_glyph glyph = ets_next_glyph(text);
        columns += glyph.columns;
        text += glyph.consumed;
    }
    return columns;
}
