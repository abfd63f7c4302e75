#include "host/system.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

ets_status ets_host_fail(ets_error *error, ets_status status, const char *subject, const char *cause) {
    if (error != NULL) {
        error->status = status;
        error->position = -1;
        (void)snprintf(error->message, sizeof error->message, "%.800s: %.200s", subject, cause);
    }
    return status;
}

ets_status ets_host_fail_system(ets_error *error, const char *subject) {
    return ets_host_fail(error, errno == ENOMEM ? ETS_OUT_OF_MEMORY : ETS_IO_ERROR, subject, strerror(errno));
}

char *ets_host_join(const char *path, const char *suffix) {
    size_t size = strlen(path) + strlen(suffix) + 1;
    char *joined = malloc(size);
    if (joined != NULL) {
        (void)snprintf(joined, size, "%s%s", path, suffix);
    }
    return joined;
}

int ets_host_create_like(const char *path, const struct stat *model) {
    mode_t mode = model != NULL ? model->st_mode & 0777 : 0666;
    int descriptor = open(path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, mode);
    if (descriptor >= 0 && model != NULL) {
        (void)fchmod(descriptor, mode); /* Gives back what the umask took. */
    }
    return descriptor;
}
