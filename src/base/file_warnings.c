#include "base/file_warnings.h"

#include <ctype.h>

enum {
    FILES_IN_FULL = 3,
    FILES_NAMED = 5,
    KEY_SIZE = 48,
};

/* Two warnings are of one kind if they begin with the same letters, up to the first quotation mark. Digits
 * are skipped, and so is every "s", so that neither a count nor a plural makes a difference. */
static ets_warning_kind *kind_of(ets_file_warnings *warnings, const char *text) {
    char key[KEY_SIZE];
    size_t size = 0;
    for (; *text && *text != '"' && size < sizeof key; text++) {
        key[size] = *text;
        size += isalpha((unsigned char)*text) && *text != 's';
    }
    uint32_t number = ets_keys_add(warnings->arena, &warnings->keys, key, size);
    if (number == warnings->kinds.count) {
        ETS_PUSH(warnings->arena, warnings->kinds, (ets_warning_kind){0});
    }
    return &warnings->kinds.items[number];
}

void ets_warn_of_file(ets_file_warnings *warnings, const char *file, const char *warning) {
    ets_warning_kind *kind = kind_of(warnings, warning + (ets_starts_with(warning, file) ? strlen(file) : 0));
    bool is_new_file = kind->latest_file != file;
    kind->latest_file = file;
    kind->files += is_new_file;
    if (kind->files <= FILES_IN_FULL) {
        ets_add_text(warnings->arena, warnings->all, "%s", warning);
        kind->last_shown = ETS_LAST(*warnings->all);
    } else if (is_new_file && kind->named.count < FILES_NAMED) {
        ETS_PUSH(warnings->arena, kind->named, file);
    }
}

void ets_sum_up_file_warnings(const ets_file_warnings *warnings) {
    ets_arena *arena = warnings->arena;
    ets_keys last_shown = {0};
    ets_indices kinds = {0};
    for (uint32_t i = 0; i < warnings->kinds.count; i++) {
        if (warnings->kinds.items[i].named.count) {
            ets_keys_add_address(arena, &last_shown, warnings->kinds.items[i].last_shown);
            ETS_PUSH(arena, kinds, i);
        }
    }
    /* Each summary goes straight after the last warning of its kind. */
    ets_texts all = {0};
    for (size_t i = 0; i < warnings->all->count; i++) {
        ETS_PUSH(arena, all, warnings->all->items[i]);
        uint32_t found = ets_keys_find_address(&last_shown, warnings->all->items[i]);
        if (found != ETS_NONE) {
            const ets_warning_kind *kind = &warnings->kinds.items[kinds.items[found]];
            size_t more = kind->files - FILES_IN_FULL;
            ets_add_text(arena, &all, "and likewise %zu more file%s: %s%s", more, ets_plural(more),
                         ets_join(arena, kind->named.items, kind->named.count, ", "),
                         more > kind->named.count ? ", ..." : "");
        }
    }
    *warnings->all = all;
}
