/* Texts and numbers, as the page's data holds them. */
#include "views/html/parts.h"

#include <math.h>
#include <stdio.h>
#include <string.h>

#include "base/escape.h"
#include "base/units.h"

static void put_escaped(ets_json *json, const char *key, const char *text, bool is_prose) {
    if (!text) {
        if (!key) {
            ets_json_null(json, NULL);
        }
        return;
    }
    static const char ellipsis[] = "...";
    char shown[ETS_PAGE_PROSE + sizeof(ets_glyph) + sizeof ellipsis];
    size_t size = 0, most = is_prose ? ETS_PAGE_PROSE : ETS_PAGE_TEXT;
    while (*text && size < most) {
        bool is_layout = is_prose && (*text == '\n' || *text == '\t');
        ets_glyph glyph = is_layout ? (ets_glyph){{*text}, 1, 1} : ets_next_glyph(text);
        memcpy(shown + size, glyph.text, glyph.size);
        size += glyph.size;
        text += glyph.consumed;
    }
    memcpy(shown + size, ellipsis, sizeof ellipsis);
    shown[*text ? size + sizeof ellipsis - 1 : size] = '\0';
    ets_json_string(json, key, shown);
}

void ets_page_text(ets_json *json, const char *key, const char *text) {
    put_escaped(json, key, text, false);
}

void ets_page_prose(ets_json *json, const char *key, const char *text) {
    put_escaped(json, key, text, true);
}

void ets_page_sentences(ets_json *json, const char *key, ets_texts texts) {
    ets_json_begin_array(json, key);
    for (size_t i = 0; i < ETS_MIN(texts.count, (size_t)ETS_PAGE_NOTES); i++) {
        ets_page_prose(json, NULL, texts.items[i]);
    }
    ets_json_end_array(json);
}

void ets_page_number(ets_json *json, const char *key, double value) {
    char text[ETS_NUMBER_SIZE];
    if (isfinite(value) && snprintf(text, sizeof text, "%.7g", value) > 0) {
        ets_json_number(json, key, strtod(text, NULL));
    } else if (!key) {
        ets_json_null(json, NULL);
    }
}
