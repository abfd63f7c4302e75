#include "base/path.h"

#include <string.h>

enum {
    MOST_LINKS = 40
};

bool ets_is_standard_output(const char *path) {
    return strcmp(path, "-") == 0 || strcmp(path, "/dev/stdout") == 0 || strcmp(path, "/dev/fd/1") == 0;
}

const char *ets_file_name(const char *path) {
    for (const char *separator; (separator = strpbrk(path, ETS_PATH_SEPARATORS));) {
        path = separator + 1;
    }
    return path;
}

const char *ets_folder_of(ets_arena *arena, const char *path) {
    return ets_format(arena, "%.*s.", (int)(ets_file_name(path) - path), path);
}

const char *ets_follow_links(ets_arena *arena, const char *path) {
    char target[ETS_PATH_SIZE];
    for (int links = 0; links < MOST_LINKS && ets_read_link(path, target); links++) {
        path = ets_is_absolute(target) ? ets_format(arena, "%s", target)
                                       : ets_format(arena, "%s/%s", ets_folder_of(arena, path), target);
    }
    return path;
}

static bool are_one_file(const ets_file_facts *a, const ets_file_facts *b) {
    return a->volume == b->volume && a->number == b->number;
}

bool ets_same_file(const char *a, const char *b) {
    ets_file_facts first, second;
    return ets_path_facts(a, &first) && ets_path_facts(b, &second) && are_one_file(&first, &second);
}

const char *ets_output_place(const char *path) {
    return ets_is_standard_output(path) ? "/dev/stdout" : path;
}

bool ets_same_destination(ets_arena *arena, const char *a, const char *b) {
    a = ets_follow_links(arena, ets_output_place(a));
    b = ets_follow_links(arena, ets_output_place(b));
    return ets_same_file(a, b) || (strcmp(ets_file_name(a), ets_file_name(b)) == 0 &&
                                   ets_same_file(ets_folder_of(arena, a), ets_folder_of(arena, b)));
}

ets_file_stamp ets_stamp_file(ets_arena *arena, const char *path) {
    char absolute[ETS_PATH_SIZE];
    ets_file_facts facts;
    if (!ets_absolute_path(strcmp(path, "-") == 0 ? "/dev/stdin" : path, absolute) ||
        !ets_path_facts(absolute, &facts) || facts.kind != ETS_REGULAR_FILE) {
        return (ets_file_stamp){0};
    }
    return (ets_file_stamp){ets_format(arena, "%s", absolute), facts};
}

bool ets_was_rewritten(const ets_file_stamp *stamp) {
    const ets_file_facts *then = &stamp->facts;
    ets_file_facts now;
    return stamp->path && ets_path_facts(stamp->path, &now) && are_one_file(then, &now) &&
           (now.size != then->size || now.modified != then->modified);
}
