#include "base/file.h"

#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

typedef struct opened_file {
    int descriptor;
    ets_bytes mapping;
    struct opened_file *next;
} opened_file;

/* Dropping pages of any other memory would zero them, so the process's mapped files are listed. */
static opened_file *mapped_files;
static pthread_mutex_t mapped_files_lock = PTHREAD_MUTEX_INITIALIZER;

static void list_file(opened_file *file) {
    pthread_mutex_lock(&mapped_files_lock);
    file->next = mapped_files;
    mapped_files = file;
    pthread_mutex_unlock(&mapped_files_lock);
}

static void unlist_file(const opened_file *file) {
    pthread_mutex_lock(&mapped_files_lock);
    opened_file **link = &mapped_files;
    while (*link != file) {
        link = &(*link)->next;
    }
    *link = file->next;
    pthread_mutex_unlock(&mapped_files_lock);
}

void ets_release_pages_to(const uint8_t *byte) {
    ets_bytes behind = {0};
    pthread_mutex_lock(&mapped_files_lock);
    for (const opened_file *file = mapped_files; file; file = file->next) {
        uintptr_t offset = (uintptr_t)byte - (uintptr_t)file->mapping.data;
        if (offset < file->mapping.size) {
            behind = (ets_bytes){file->mapping.data, offset + 1};
        }
    }
    pthread_mutex_unlock(&mapped_files_lock);
    if (behind.data) {
        madvise((void *)behind.data, behind.size, MADV_DONTNEED);
    }
}

static void close_file(void *resource) {
    opened_file *file = resource;
    if (file->mapping.data) {
        unlist_file(file);
        munmap((void *)file->mapping.data, file->mapping.size);
    }
    if (file->descriptor >= 0) {
        close(file->descriptor);
    }
}

static bool read_to_end(ets_arena *arena, int descriptor, ets_bytes *bytes) {
    ETS_LIST(uint8_t) content = {0};
    for (;;) {
        ETS_RESERVE(arena, content, 1 << 16);
        ssize_t size = read(descriptor, content.items + content.count, content.capacity - content.count);
        if (size > 0) {
            content.count += (size_t)size;
        } else if (size == 0 || errno != EINTR) {
            *bytes = (ets_bytes){content.items, content.count};
            return size == 0;
        }
    }
}

static bool load(ets_arena *arena, opened_file *file, ets_bytes *bytes) {
    struct stat status;
    if (file->descriptor < 0 || fstat(file->descriptor, &status) != 0) {
        return false;
    }
    if (S_ISCHR(status.st_mode) || S_ISBLK(status.st_mode)) {
        errno = ENODEV; /* /dev/zero or a serial port would never end. */
        return false;
    }
    if (!S_ISREG(status.st_mode) || status.st_size == 0) {
        return read_to_end(arena, file->descriptor, bytes);
    }
    void *data = mmap(NULL, (size_t)status.st_size, PROT_READ, MAP_PRIVATE, file->descriptor, 0);
    if (data == MAP_FAILED) {
        return false;
    }
    *bytes = file->mapping = (ets_bytes){data, (size_t)status.st_size};
    list_file(file);
    return true;
}

ets_status ets_map_file(ets_arena *arena, const char *path, ets_bytes *bytes, ets_error *error) {
    opened_file *file = ETS_NEW(arena, opened_file, 1);
    file->descriptor = strcmp(path, "-") == 0 ? dup(STDIN_FILENO) : open(path, O_RDONLY | O_CLOEXEC);
    int open_error = errno;
    ets_arena_defer(arena, close_file, file);
    errno = open_error;
    if (!load(arena, file, bytes)) {
        return ets_fail(error, ETS_IO_ERROR, "%s: %s", path,
                        errno == ENODEV ? "is a device; save what it gives to a file first"
                                        : strerror(errno));
    }
    close(file->descriptor);
    file->descriptor = -1;
    return ETS_OK;
}

bool ets_same_file(const char *a, const char *b) {
    struct stat first, second;
    return stat(a, &first) == 0 && stat(b, &second) == 0 && first.st_dev == second.st_dev &&
           first.st_ino == second.st_ino;
}
