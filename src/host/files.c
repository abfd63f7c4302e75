/* Saving a recorder's journal or ETDump as a file. */
#include "host/system.h"

#include <etscope/record_etdump.h>

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

enum {
    MOST_LINKS = 40
};

static int write_buffered(void *file, const void *data, size_t size) {
    return fwrite(data, 1, size, file) != size;
}

int ets_write_to_file(void *file, const void *data, size_t size) {
    return write_buffered(file, data, size) != 0 || fflush(file) != 0;
}

static const char *why_not_written(ets_status status) {
    switch (status) {
    case ETS_NEVER_ATTACHED:
        return "nothing was recorded, as the recorder was never attached to a model";
    case ETS_NO_HOOKS:
        return "nothing was recorded, as ExecuTorch was built without EXECUTORCH_ENABLE_EVENT_TRACER";
    case ETS_NOT_FOUND:
        return "nothing was recorded, as recording was off or the events were streamed";
    case ETS_FULL:
        return "nothing was recorded, as the recorder's memory is too small";
    default:
        return "the trace is too large for an ETDump, which holds 2 GiB";
    }
}

typedef ets_status (*producer)(const ets_recorder *recorder, ets_write_fn write, void *context);

/* Closes `descriptor`, which may be -1 with errno set. */
static ets_status write_and_close(const ets_recorder *recorder, producer produce, int descriptor,
                                  const char *path, ets_error *error) {
    FILE *file = descriptor < 0 ? NULL : fdopen(descriptor, "wb");
    if (file == NULL) {
        ets_status status = ets_host_fail_system(error, path);
        if (descriptor >= 0) {
            (void)close(descriptor);
        }
        return status;
    }
    ets_status status = produce(recorder, write_buffered, file);
    if (status != ETS_OK) {
        status = status == ETS_IO_ERROR ? ets_host_fail_system(error, path)
                                        : ets_host_fail(error, status, path, why_not_written(status));
    }
    return fclose(file) != 0 && status == ETS_OK ? ets_host_fail_system(error, path) : status;
}

static ets_status replace_file(const ets_recorder *recorder, producer produce, const char *target,
                               const char *path, ets_error *error) {
    /* Beside the target, but not named after it, as its name may be as long as a name can be. */
    const char *slash = strrchr(target, '/');
    char temporary[PATH_MAX];
    if (snprintf(temporary, sizeof temporary, "%.*s.etscope-%08" PRIx32,
                 slash != NULL ? (int)(slash + 1 - target) : 0, target,
                 (uint32_t)ets_new_recording_id()) >= (int)sizeof temporary) {
        errno = ENAMETOOLONG;
        return ets_host_fail_system(error, path);
    }
    struct stat earlier;
    int descriptor = ets_host_create_like(temporary, stat(target, &earlier) == 0 ? &earlier : NULL);
    ets_status status = write_and_close(recorder, produce, descriptor, path, error);
    if (status == ETS_OK && rename(temporary, target) != 0) {
        status = ets_host_fail_system(error, path);
    }
    if (status != ETS_OK && descriptor >= 0) {
        (void)unlink(temporary);
    }

    return status;
}

/* Where the links at `path` lead, for the caller to free. Unlike realpath(), it needs no file there. NULL,
 * with errno set, on failure. */
static char *follow_links(const char *path) {
    char *place = ets_host_join(path, "");
    for (int links = 0; place != NULL; links++) {
        char link[PATH_MAX];
        ssize_t length = readlink(place, link, sizeof link - 1);
        if (length < 0) {
            break;
        }
        link[length] = '\0';
        char *slash = link[0] == '/' ? NULL : strrchr(place, '/');
        *(slash != NULL ? slash + 1 : place) = '\0';
        char *next = links < MOST_LINKS ? ets_host_join(place, link) : NULL;
        free(place);
        place = next;
        errno = links < MOST_LINKS ? ENOMEM : ELOOP;
    }
    return place;
}

/* A device, a pipe or a file that is in no folder is written, and a link is followed: none is replaced. */
static ets_status save_file(const ets_recorder *recorder, producer produce, const char *path,
                            ets_error *error) {
    if (recorder == NULL || path == NULL) {
        return ets_host_fail(error, ETS_INVALID_ARGUMENT, "saving a trace",
                             "no recorder or no path was given");
    }
    struct stat existing;
    if (stat(path, &existing) == 0 && (!S_ISREG(existing.st_mode) || existing.st_nlink == 0)) {
        return write_and_close(recorder, produce, open(path, O_WRONLY | O_TRUNC | O_CLOEXEC), path, error);
    }
    char *target = follow_links(path);
    ets_status status = target == NULL ? ets_host_fail_system(error, path)
                                       : replace_file(recorder, produce, target, path, error);
    free(target);
    return status;
}

ets_status ets_recorder_save_file(const ets_recorder *recorder, const char *path, ets_error *error) {
    return save_file(recorder, ets_recorder_save, path, error);
}

ets_status ets_etdump_save_file(const ets_recorder *recorder, const char *path, ets_error *error) {
    return save_file(recorder, ets_etdump_write, path, error);
}
