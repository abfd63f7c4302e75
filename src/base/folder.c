#include "base/folder.h"

#include <errno.h>

#include "base/path.h"

bool ets_is_folder(const char *path) {
    ets_file_facts facts;
    return ets_path_facts(path, &facts) && facts.kind == ETS_FOLDER;
}

ets_status ets_list_folder(ets_arena *arena, const char *folder, ets_texts *files, ets_texts *folders,
                           ets_error *error) {
    ets_arena *scratch = ets_arena_open_child(arena);
    void *listing = ets_open_listing(folder);
    int cause = errno;
    if (listing) {
        ets_arena_defer(scratch, ets_close_listing, listing);
        for (char name[ETS_PATH_SIZE], target[ETS_PATH_SIZE]; ets_next_name(listing, name);) {
            if (name[0] == '.') {
                continue;
            }
            const char *path = ets_format(arena, "%s%s%s", folder, *ets_file_name(folder) ? "/" : "", name);
            ets_file_facts facts;
            if (!ets_path_facts(path, &facts) || facts.kind == ETS_REGULAR_FILE) {
                ETS_PUSH(arena, *files, path);
            } else if (facts.kind == ETS_FOLDER && !ets_read_link(path, target)) {
                ETS_PUSH(arena, *folders, path);
            }
        }
        cause = errno;
    }
    ets_arena_close(scratch);
    return cause ? ets_fail(error, ETS_IO_ERROR, "%s: %s", folder, strerror(cause)) : ETS_OK;
}
