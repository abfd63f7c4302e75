#include "views/html/parts.h"

#include <math.h>
#include <stdio.h>
#include <string.h>

#include "analysis/labels/describe.h"
#include "base/escape.h"
#include "base/units.h"

void ets_page_text(ets_json *json, const char *key, const char *text) {
    if (!text) {
        if (!key) {
            ets_json_null(json, NULL);
        }
        return;
    }
    static const char ellipsis[] = "...";
    char shown[ETS_PAGE_TEXT + sizeof(ets_glyph) + sizeof ellipsis];
    size_t size = 0;
    while (*text && size < ETS_PAGE_TEXT) {
        ets_glyph glyph = ets_next_glyph(text);
        memcpy(shown + size, glyph.text, glyph.size);
        size += glyph.size;
        text += glyph.consumed;
    }
    memcpy(shown + size, ellipsis, sizeof ellipsis);
    shown[*text ? size + sizeof ellipsis - 1 : size] = '\0';
    ets_json_string(json, key, shown);
}

void ets_page_texts(ets_json *json, const char *key, ets_texts texts, size_t most) {
    ets_json_begin_array(json, key);
    for (size_t i = 0; i < ETS_MIN(texts.count, most); i++) {
        ets_page_text(json, NULL, texts.items[i]);
    }
    ets_json_end_array(json);
}

void ets_page_number(ets_json *json, const char *key, double value) {
    char text[ETS_NUMBER_SIZE];
    if (isfinite(value) && snprintf(text, sizeof text, "%.6g", value) > 0) {
        ets_json_number(json, key, strtod(text, NULL));
    }
}

void ets_page_label(ets_json *json, const ets_label *label) {
    if (label->ops.count > 0) {
        ets_page_texts(json, "ops", label->ops, ETS_PAGE_LABEL_ITEMS);
    }
    if (label->modules.count > 0) {
        ets_json_integer(json, "module_count", (int64_t)label->modules.count);
        ets_json_begin_array(json, "modules");
        for (size_t i = 0; i < ETS_MIN(label->modules.count, (size_t)ETS_PAGE_LABEL_ITEMS); i++) {
            ets_page_text(json, NULL, ets_describe_module(label->modules.items[i]));
        }
        ets_json_end_array(json);
    }
    if (label->sources.count > 0) {
        ets_json_integer(json, "source_count", (int64_t)label->sources.count);
        ets_json_begin_array(json, "source");
        for (size_t i = 0; i < ETS_MIN(label->sources.count, (size_t)ETS_PAGE_LABEL_ITEMS); i++) {
            const ets_frame *frame = label->sources.items[i].frame;
            ets_json_begin_object(json, NULL);
            ets_page_text(json, "file", frame->file);
            ets_json_integer(json, "line", frame->line);
            ets_page_text(json, "text", frame->text);
            ets_json_end_object(json);
        }
        ets_json_end_array(json);
    }
}
