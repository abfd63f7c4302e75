#include "base/escape.h"

#include <stdio.h>
#include <string.h>

#include "base/unicode.h"

/* Marks that take no room, but break or reorder the line around them. */
static bool changes_layout(uint32_t code_point) {
    return (code_point >= 0x200b && code_point <= 0x200f) || (code_point >= 0x2028 && code_point <= 0x202e) ||
           (code_point >= 0x2066 && code_point <= 0x2069);
}

ets_glyph ets_next_glyph(const char *text) {
    if (*text >= ' ' && *text <= '~') {
        return (ets_glyph){.text = {*text}, .size = 1, .consumed = 1, .columns = 1};
    }
    ets_character character = ets_first_character(text);
    ets_glyph glyph = {.consumed = (uint8_t)character.size};
    uint32_t code_point = character.code_point;
    if (code_point >= 0xa0 && code_point != ETS_INVALID_CODE_POINT && !changes_layout(code_point)) {
        memcpy(glyph.text, text, character.size);
        glyph.size = glyph.consumed;
        glyph.columns = character.columns < 0 ? 1 : (uint8_t)character.columns;
        return glyph;
    }
    int size = character.size == 1 ? snprintf(glyph.text, sizeof glyph.text, "\\x%02x", (uint8_t)*text)
                                   : snprintf(glyph.text, sizeof glyph.text, "\\u%04x", code_point);
    glyph.size = glyph.columns = (uint8_t)size;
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
