#include "base/folder.h"

#include <dirent.h>
#include <errno.h>
#include <sys/stat.h>

bool ets_is_folder(const char *path) {
    struct stat status;
    return stat(path, &status) == 0 && S_ISDIR(status.st_mode);
}

static void close_listing(void *listing) {
    (void)closedir(listing);
}

ets_status ets_list_folder(ets_arena *arena, const char *folder, ets_texts *files, ets_texts *folders,
                           ets_error *error) {
    ets_arena *scratch = ets_arena_open_child(arena);
    DIR *listing = opendir(folder);
    int cause = errno;
    if (listing) {
        ets_arena_defer(scratch, close_listing, listing);
        for (const struct dirent *entry; errno = 0, entry = readdir(listing);) {
            if (entry->d_name[0] == '.') {
                continue;
            }
            const char *path =
                ets_format(arena, "%s%s%s", folder, ets_ends_with(folder, "/") ? "" : "/", entry->d_name);
            struct stat status;
            if (stat(path, &status) != 0 || S_ISREG(status.st_mode)) {
                ETS_PUSH(arena, *files, path);
            } else if (lstat(path, &status) == 0 && S_ISDIR(status.st_mode)) {
                ETS_PUSH(arena, *folders, path);
            }
        }
        cause = errno;
    }
    ets_arena_close(scratch);
    return cause ? ets_fail(error, ETS_IO_ERROR, "%s: %s", folder, strerror(cause)) : ETS_OK;
}
