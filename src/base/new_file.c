#include "base/new_file.h"

#include <errno.h>
#include <string.h>
#include <unistd.h>

#include "base/path.h"

struct ets_new_file {
    const char *name;   /* As the caller gave it. */
    const char *target; /* With links followed; NULL when written directly. */
    const char *temporary;
    bool temporary_exists;
    int descriptor;
    int failure; /* The first errno. */
};

static void discard(void *resource) {
    ets_new_file *file = resource;
    if (file->descriptor >= 0) {
        close(file->descriptor);
    }
    if (file->temporary_exists) {
        ets_remove_file(file->temporary);
    }
}

static ets_status fail(const ets_new_file *file, int cause, ets_error *error) {
    return ets_fail(error, ETS_IO_ERROR, "%s: cannot be written: %s", file->name, strerror(cause));
}

static void open_temporary(ets_arena *arena, ets_new_file *file) {
    file->target = ets_follow_links(arena, file->name);
    const char *folder = ets_folder_of(arena, file->target);
    file->temporary = ets_format(arena, "%s/.etscope-%lu-%p", folder, ets_process_id(), (void *)file);
    file->descriptor = ets_open_nameless(folder);
    if (file->descriptor < 0) {
        file->descriptor = ets_open_file(file->temporary, ETS_OPEN_NEW);
        file->temporary_exists = file->descriptor >= 0;
    }
}

ets_status ets_new_file_open(ets_arena *arena, const char *path, ets_new_file **file, ets_error *error) {
    ets_new_file *made = *file = ETS_NEW(arena, ets_new_file, 1);
    *made = (ets_new_file){.name = path, .descriptor = -1};
    ets_arena_defer(arena, discard, made);

    ets_file_facts old;
    bool exists = ets_path_facts(path, &old);
    if (ets_is_standard_output(path)) {
        /* Replacing the file behind /dev/stdout would lose what it holds, and all that is printed later. */
        made->descriptor = dup(STDOUT_FILENO);
    } else if (exists && (old.kind != ETS_REGULAR_FILE || !old.is_in_a_folder)) {
        made->descriptor = ets_open_file(path, ETS_OPEN_TO_OVERWRITE);
    } else if (exists ? ets_may_write(path) : errno == ENOENT && *path) {
        open_temporary(arena, made);
    }
    if (made->descriptor < 0 ||
        (exists && made->target && !ets_set_permissions(made->descriptor, old.permissions))) {
        return fail(made, errno, error);
    }
    return ETS_OK;
}

int ets_new_file_write(void *file, const void *data, size_t size) {
    ets_new_file *written = file;
    for (size_t done = 0; done < size && !written->failure;) {
        size_t part = ETS_MIN(size - done, (size_t)ETS_LARGEST_TRANSFER);
        ssize_t step = write(written->descriptor, (const char *)data + done, (unsigned)part);
        if (step >= 0) {
            done += (size_t)step;
        } else if (errno != EINTR) {
            written->failure = errno;
        }
    }
    return written->failure;
}

static bool put_in_place(ets_new_file *file) {
    if (!file->temporary_exists) {
        if (!ets_name_file(file->descriptor, file->temporary)) {
            return false;
        }
        file->temporary_exists = true;
    }
    int closed = close(file->descriptor);
    file->descriptor = -1;
    file->temporary_exists = closed != 0 || !ets_move_file(file->temporary, file->target);
    return !file->temporary_exists;
}

ets_status ets_new_file_commit(ets_new_file *file, ets_error *error) {
    if (file->failure) {
        return fail(file, file->failure, error);
    }
    return !file->target || put_in_place(file) ? ETS_OK : fail(file, errno, error);
}
