#include "base/new_file.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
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
        unlink(file->temporary);
    }
}

static ets_status fail(const ets_new_file *file, int cause, ets_error *error) {
    return ets_fail(error, ETS_IO_ERROR, "%s: cannot be written: %s", file->name, strerror(cause));
}

/* A file with no name vanishes however the process ends. Naming it later takes /proc. */
static int open_nameless(const char *folder) {
#ifdef O_TMPFILE
    if (access("/proc/self/fd", F_OK) == 0) {
        return open(folder, O_TMPFILE | O_WRONLY | O_CLOEXEC, 0666);
    }
#endif
    (void)folder;
    return -1;
}

static void open_temporary(ets_arena *arena, ets_new_file *file) {
    file->target = ets_follow_links(arena, file->name);
    const char *folder = ets_folder_of(arena, file->target);
    file->temporary = ets_format(arena, "%s/.etscope-%ld-%p", folder, (long)getpid(), (void *)file);
    file->descriptor = open_nameless(folder);
    if (file->descriptor < 0) {
        file->descriptor = open(file->temporary, O_CREAT | O_EXCL | O_WRONLY | O_CLOEXEC, 0666);
        file->temporary_exists = file->descriptor >= 0;
    }
}

ets_status ets_new_file_open(ets_arena *arena, const char *path, ets_new_file **file, ets_error *error) {
    ets_new_file *made = *file = ETS_NEW(arena, ets_new_file, 1);
    *made = (ets_new_file){.name = path, .descriptor = -1};
    ets_arena_defer(arena, discard, made);

    struct stat old;
    bool exists = stat(path, &old) == 0;
    if (ets_is_standard_output(path)) {
        /* Replacing the file behind /dev/stdout would lose what it holds, and all that is printed later. */
        made->descriptor = dup(STDOUT_FILENO);
    } else if (exists && (!S_ISREG(old.st_mode) || old.st_nlink == 0)) {
        made->descriptor = open(path, O_WRONLY | O_TRUNC | O_CLOEXEC);
    } else if (exists ? access(path, W_OK) == 0 : errno == ENOENT && *path) {
        open_temporary(arena, made);
    }
    if (made->descriptor < 0 ||
        (exists && made->target && fchmod(made->descriptor, old.st_mode & 0777) != 0)) {
        return fail(made, errno, error);
    }
    return ETS_OK;
}

int ets_new_file_write(void *file, const void *data, size_t size) {
    ets_new_file *written = file;
    for (size_t done = 0; done < size && !written->failure;) {
        ssize_t step = write(written->descriptor, (const char *)data + done, size - done);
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
        char nameless[32];
        (void)snprintf(nameless, sizeof nameless, "/proc/self/fd/%d", file->descriptor);
        if (linkat(AT_FDCWD, nameless, AT_FDCWD, file->temporary, AT_SYMLINK_FOLLOW) != 0) {
            return false;
        }
        file->temporary_exists = true;
    }
    int closed = close(file->descriptor);
    file->descriptor = -1;
    file->temporary_exists = closed != 0 || rename(file->temporary, file->target) != 0;
    return !file->temporary_exists;
}

ets_status ets_new_file_commit(ets_new_file *file, ets_error *error) {
    if (file->failure) {
        return fail(file, file->failure, error);
    }
    return !file->target || put_in_place(file) ? ETS_OK : fail(file, errno, error);
}
