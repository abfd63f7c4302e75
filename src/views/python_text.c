#include "views/python_text.h"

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

enum {
    MOST_DIGITS = 20
};

/* A table holds every start time of a trace, so this does without printf. */
static char *put_integer(char *out, uint64_t value) {
    char digits[MOST_DIGITS];
    char *first = digits + sizeof digits;
    do {
        *--first = (char)('0' + value % 10);
        value /= 10;
    } while (value);
    return mempcpy(out, first, (size_t)(digits + sizeof digits - first));
}

const char *ets_python_integers(ets_arena *arena, const uint64_t *values, size_t count) {
    uint64_t largest = 0;
    for (size_t i = 0; i < count; i++) {
        largest = ETS_MAX(largest, values[i]);
    }
    char longest[MOST_DIGITS];
    size_t width = (size_t)(put_integer(longest, largest) - longest);
    char *text = ETS_NEW(arena, char, count *(width + 2) + 3);
    char *out = text;
    *out++ = '[';
    for (size_t i = 0; i < count; i++) {
        out = put_integer(i ? mempcpy(out, ", ", 2) : out, values[i]);
    }
    *out = ']';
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
