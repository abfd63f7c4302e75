#include "host/journal_file.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/file.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

#include "record/layout.h"

enum {
    LOCK_TRIES = 8
};

/* Whether the file is a journal that was never closed and holds records. An empty one does not count, so a
 * process that dies as it starts cannot push the trace of a real crash out of the ".crash" files. */
static bool holds_a_crash(int descriptor) {
    ets_journal_header header;
    ets_chunk first;
    if (pread(descriptor, &header, sizeof header, 0) != (ssize_t)sizeof header ||
        header.magic[0] != ETS_JOURNAL_MAGIC_0 || (header.flags & ETS_JOURNAL_CLOSED) != 0) {
        return false;
    }
    return header.sequence != 0 ||
           (pread(descriptor, &first, sizeof first, (off_t)header.chunks_offset) == (ssize_t)sizeof first &&
            first.fill != 0);
}

static bool move_aside(const char *path) {
    static const char *const suffixes[] = {"", ".crash", ".crash.1", ".crash.2", ".crash.3"};
    enum {
        COUNT = sizeof suffixes / sizeof *suffixes
    };
    char *paths[COUNT];
    bool moved = true;
    for (size_t i = 0; i < COUNT; i++) {
        paths[i] = ets_host_join(path, suffixes[i]);
        moved = moved && paths[i] != NULL;
    }
    size_t vacant = 1;
    while (moved && vacant < COUNT - 1 && access(paths[vacant], F_OK) == 0) {
        vacant++;
    }
    for (size_t i = vacant; moved && i > 0; i--) {
        moved = rename(paths[i - 1], paths[i]) == 0;
    }
    for (size_t i = 0; i < COUNT; i++) {
        free(paths[i]);
    }
    return moved;
}

bool ets_journal_file_is_at(int descriptor, const char *path) {
    struct stat opened, named;
    return fstat(descriptor, &opened) == 0 && stat(path, &named) == 0 && opened.st_ino == named.st_ino &&
           opened.st_dev == named.st_dev;
}

/* A reader may have the earlier journal mapped, and would fault if it were emptied. So an empty file with the
 * same permissions takes its place, unless `path` is a link or its folder cannot be written. */
static bool replace_with_empty(const char *path) {
    struct stat earlier;
    if (lstat(path, &earlier) != 0 || !S_ISREG(earlier.st_mode) || unlink(path) != 0) {
        return false;
    }
    int descriptor = ets_host_create_like(path, &earlier);
    if (descriptor >= 0) {
        (void)close(descriptor);
    }
    return true;
}

/* Sets `*ready` if the locked file is now empty and still at `path`. */
static ets_status claim(const char *path, int descriptor, bool keep_crashed, bool *ready, ets_error *error) {
    struct stat opened;
    if (fstat(descriptor, &opened) != 0) {
        return ets_host_fail_system(error, path);
    }
    if (!S_ISREG(opened.st_mode)) {
        return ets_host_fail(error, ETS_IO_ERROR, path, "a mapped journal must be a regular file");
    }
    /* A file system with no locks gives other errors, and is used without one. */
    if (flock(descriptor, LOCK_EX | LOCK_NB) != 0 && errno == EWOULDBLOCK) {
        return ets_host_fail(error, ETS_IO_ERROR, path, "another recorder has it open");
    }
    if (!ets_journal_file_is_at(descriptor, path)) {
        return ETS_OK;
    }
    if (keep_crashed && holds_a_crash(descriptor)) {
        return move_aside(path) ? ETS_OK : ets_host_fail_system(error, path);
    }
    if (opened.st_size != 0 && replace_with_empty(path)) {
        return ETS_OK;
    }
    *ready = ftruncate(descriptor, 0) == 0;
    return *ready ? ETS_OK : ets_host_fail_system(error, path);
}

ets_status ets_journal_file_create(const char *path, bool keep_crashed, int *descriptor, ets_error *error) {
    for (int i = 0; i < LOCK_TRIES; i++) {
        int opened = open(path, O_RDWR | O_CREAT | O_CLOEXEC, 0666);
        if (opened < 0) {
            return ets_host_fail_system(error, path);
        }
        bool ready = false;
        ets_status status = claim(path, opened, keep_crashed, &ready, error);
        if (ready) {
            *descriptor = opened;
            return ETS_OK;
        }
        (void)close(opened);
        if (status != ETS_OK) {
            return status;
        }
    }
    return ets_host_fail(error, ETS_IO_ERROR, path, "other processes keep replacing it");
}

/* Either limit would otherwise arrive as a signal: SIGXFSZ here, or SIGBUS at a later store to a page that a
 * full disk cannot back. */
static bool lengthen(int descriptor, size_t old_size, size_t size) {
    struct rlimit limit;
    off_t length = (off_t)size;
    if (length < 0 || (getrlimit(RLIMIT_FSIZE, &limit) == 0 && size > limit.rlim_cur)) {
        errno = EFBIG;
        return false;
    }
#if defined(__linux__)
    do {
        errno = posix_fallocate(descriptor, (off_t)old_size, (off_t)(size - old_size));
    } while (errno == EINTR);
    if (errno != EOPNOTSUPP && errno != EINVAL) {
        return errno == 0;
    }
#else
    (void)old_size;
#endif
    return ftruncate(descriptor, length) == 0;
}

void *ets_journal_file_map(int descriptor, size_t old_size, size_t size) {
    if (!lengthen(descriptor, old_size, size)) {
        return NULL;
    }
    void *memory = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_SHARED, descriptor, 0);
    return memory == MAP_FAILED ? NULL : memory;
}
