#include "base/text.h"

#include <stdarg.h>
#include <stdio.h>
#include <string.h>

char *ets_copy_text(ets_arena *arena, const void *data, size_t size) {
    char *copy = ETS_NEW(arena, char, size + 1);
    return size ? memcpy(copy, data, size) : copy;
}

ets_bytes ets_keep_bytes(ets_arena *arena, ets_bytes bytes) {
    return (ets_bytes){bytes.data ? (const uint8_t *)ets_copy_text(arena, bytes.data, bytes.size) : NULL,
                       bytes.size};
}

static char *format_list(ets_arena *arena, const char *format, va_list arguments) {
    char first_try[256];
    va_list copy;
    va_copy(copy, arguments);
    int length = vsnprintf(first_try, sizeof first_try, format, copy);
    va_end(copy);
    size_t size = length < 0 ? 0 : (size_t)length;
    if (size < sizeof first_try) {
        return ets_copy_text(arena, first_try, size);
    }
    char *text = ETS_NEW(arena, char, size + 1);
    (void)vsnprintf(text, size + 1, format, arguments);
    return text;
}

char *ets_format(ets_arena *arena, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    char *text = format_list(arena, format, arguments);
    va_end(arguments);
    return text;
}

void ets_add_text(ets_arena *arena, ets_texts *texts, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    const char *text = format_list(arena, format, arguments);
    va_end(arguments);
    ETS_PUSH(arena, *texts, text);
}

char *ets_join(ets_arena *arena, const char *const *texts, size_t count, const char *separator) {
    size_t size = 1;
    for (size_t i = 0; i < count; i++) {
        size += strlen(texts[i]) + strlen(separator);
    }
    char *joined = ETS_NEW(arena, char, size);
    char *end = joined;
    for (size_t i = 0; i < count; i++) {
        end = stpcpy(stpcpy(end, i ? separator : ""), texts[i]);
    }
    return joined;
}

bool ets_same_text(const char *a, const char *b) {
    return a == b || (a && b && strcmp(a, b) == 0);
}

bool ets_starts_with(const char *text, const char *prefix) {
    return text && strncmp(text, prefix, strlen(prefix)) == 0;
}

bool ets_ends_with(const char *text, const char *suffix) {
    size_t length = text ? strlen(text) : 0;
    return text && length >= strlen(suffix) && strcmp(text + length - strlen(suffix), suffix) == 0;
}

const char *ets_after_last(const char *text, char separator) {
    const char *last = strrchr(text, separator);
    return last ? last + 1 : text;
}

void ets_add_distinct(ets_arena *arena, ets_texts *texts, const char *text) {
    for (size_t i = 0; i < texts->count; i++) {
        if (ets_same_text(texts->items[i], text)) {
            return;
        }
    }
    ETS_PUSH(arena, *texts, text);
}

const char *ets_plural(size_t count) {
    return count == 1 ? "" : "s";
}
