#include "base/path.h"

#include <limits.h>
#include <string.h>
#include <unistd.h>

#ifdef __APPLE__
#define st_mtim st_mtimespec
#endif

enum {
    MOST_LINKS = 40
};

bool ets_is_standard_output(const char *path) {
    return strcmp(path, "-") == 0 || strcmp(path, "/dev/stdout") == 0 || strcmp(path, "/dev/fd/1") == 0;
}

const char *ets_folder_of(ets_arena *arena, const char *path) {
    return ets_format(arena, "%.*s.", (int)(ets_after_last(path, '/') - path), path);
}

const char *ets_follow_links(ets_arena *arena, const char *path) {
    char link[PATH_MAX];
    for (int links = 0; links < MOST_LINKS; links++) {
        ssize_t length = readlink(path, link, sizeof link - 1);
        if (length < 0) {
            break;
        }
        link[length] = '\0';
        path = link[0] == '/' ? ets_format(arena, "%s", link)
                              : ets_format(arena, "%s/%s", ets_folder_of(arena, path), link);
    }
    return path;
}

static bool same_inode(const struct stat *a, const struct stat *b) {
    return a->st_dev == b->st_dev && a->st_ino == b->st_ino;
}

bool ets_same_file(const char *a, const char *b) {
    struct stat first, second;
    return stat(a, &first) == 0 && stat(b, &second) == 0 && same_inode(&first, &second);
}

const char *ets_output_place(const char *path) {
    return ets_is_standard_output(path) ? "/dev/stdout" : path;
}

bool ets_same_destination(ets_arena *arena, const char *a, const char *b) {
    a = ets_follow_links(arena, ets_output_place(a));
    b = ets_follow_links(arena, ets_output_place(b));
    return ets_same_file(a, b) || (strcmp(ets_after_last(a, '/'), ets_after_last(b, '/')) == 0 &&
                                   ets_same_file(ets_folder_of(arena, a), ets_folder_of(arena, b)));
}

ets_file_stamp ets_stamp_file(ets_arena *arena, const char *path) {
    char absolute[PATH_MAX];
    struct stat status;
    if (!realpath(strcmp(path, "-") == 0 ? "/dev/stdin" : path, absolute) || stat(absolute, &status) != 0 ||
        !S_ISREG(status.st_mode)) {
        return (ets_file_stamp){0};
    }
    return (ets_file_stamp){ets_format(arena, "%s", absolute), status};
}

bool ets_was_rewritten(const ets_file_stamp *stamp) {
    const struct stat *then = &stamp->status;
    struct stat now;
    return stamp->path && stat(stamp->path, &now) == 0 && same_inode(then, &now) &&
           (now.st_size != then->st_size || now.st_mtim.tv_sec != then->st_mtim.tv_sec ||
            now.st_mtim.tv_nsec != then->st_mtim.tv_nsec);
}
