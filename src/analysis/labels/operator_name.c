#include "analysis/labels/operator_name.h"

#include <string.h>

const char *ets_bare_operator(const char *name) {
    name += ets_starts_with(name, ETS_KERNEL_PREFIX) ? strlen(ETS_KERNEL_PREFIX) : 0;
    return ets_after_last(name, ':');
}

ets_bytes ets_operator_base(const char *name) {
    name = ets_bare_operator(name);
    for (const char *dot = strchr(name, '.'); dot && strchr(dot + 1, '.'); dot = strchr(name, '.')) {
        name = dot + 1;
    }
    size_t length = strcspn(name, ".");
    return (ets_bytes){(const uint8_t *)name, length - (length && name[length - 1] == '_')};
}

bool ets_same_operator(const char *a, const char *b) {
    ets_bytes first = ets_operator_base(a);
    ets_bytes second = ets_operator_base(b);
    return first.size == second.size && memcmp(first.data, second.data, first.size) == 0;
}

static bool has_word(const char *words, const void *word, size_t size) {
    while (*words) {
        size_t length = strcspn(words, " ");
        if (length == size && memcmp(words, word, size) == 0) {
            return true;
        }
        words += length + (words[length] == ' ');
    }
    return false;
}

bool ets_is_listed(const char *word, const char *words) {
    return has_word(words, word, strlen(word));
}

bool ets_operator_is(const char *name, const char *bases) {
    ets_bytes base = ets_operator_base(name);
    return has_word(bases, base.data, base.size);
}

bool ets_operator_is_quantization(const char *name) {
    return strstr(name, "quantize_per_") || strstr(name, "quantize_affine") || strstr(name, "choose_qparams");
}

const char *ets_operator_stem(ets_arena *arena, const char *name) {
    name = name ? ets_bare_operator(name) : "";
    const char *overload = strrchr(name, '.');
    return overload ? ets_after_last(ets_copy_text(arena, name, (size_t)(overload - name)), '.') : name;
}
