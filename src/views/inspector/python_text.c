#include "views/inspector/python_text.h"

#include <math.h>
#include <stdio.h>
#include <string.h>

#include "base/units.h"

const char *ets_python_float(ets_arena *arena, double value) {
    char text[ETS_NUMBER_SIZE];
    if (fabs(value) < 1e16 && value == floor(value)) {
        return ets_format(arena, "%.1f", value);
    }
    size_t size = ets_print_number(text, value);
    if (isfinite(value) && !strpbrk(text, ".e")) { /* Seventeen digits, where Python turns to an exponent. */
        return ets_format(arena, "%.16e", value);
    }
    return ets_copy_text(arena, text, size);
}

const char *ets_python_integers(ets_arena *arena, const uint64_t *values, size_t count) {
    uint64_t largest = 0;
    for (size_t i = 0; i < count; i++) {
        largest = ETS_MAX(largest, values[i]);
    }
    char longest[ETS_NUMBER_SIZE];
    size_t item_size = ets_print_integer(longest, largest) + strlen(", ");
    char *text = ETS_NEW(arena, char, (count * item_size) + sizeof "[]" + ETS_NUMBER_SIZE);
    char *out = text;
    *out++ = '[';
    for (size_t i = 0; i < count; i++) {
        out = i ? mempcpy(out, ", ", 2) : out;
        out += ets_print_integer(out, values[i]);
    }
    memcpy(out, "]", sizeof "]");
    return text;
}

static char *put_string(char *out, const char *text) {
    static const char escapes[128] = {['\t'] = 't', ['\n'] = 'n', ['\r'] = 'r', ['\\'] = '\\'};
    char quote = strchr(text, '\'') && !strchr(text, '"') ? '"' : '\'';
    *out++ = quote;
    for (; *text; text++) {
        unsigned char byte = (unsigned char)*text;
        if (*text == quote || (byte < sizeof escapes && escapes[byte])) {
            *out++ = '\\';
            *out++ = (char)(*text == quote ? quote : escapes[byte]);
        } else if (byte < ' ' || byte == 0x7f) {
            out += snprintf(out, sizeof "\\x00", "\\x%02x", byte);
        } else {
            *out++ = *text;
        }
    }
    *out++ = quote;
    return out;
}

const char *ets_python_strings(ets_arena *arena, const char *const *texts, size_t count) {
    size_t size = sizeof "[]";
    for (size_t i = 0; i < count; i++) {
        size += 4 * strlen(texts[i]) + strlen("'', ");
    }
    char *text = ETS_NEW(arena, char, size);
    char *out = text;
    *out++ = '[';
    for (size_t i = 0; i < count; i++) {
        out = put_string(i ? mempcpy(out, ", ", 2) : out, texts[i]);
    }
    *out = ']';
    return text;
}
