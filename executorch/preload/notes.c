#include "notes.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

const char *ets_preload_folder(void) {
    return getenv("ETSCOPE_RECORD_FOLDER");
}

/* One write() appends the whole line, so the notes of several processes do not mix. */
void ets_preload_note(const char *format, ...) {
    const char *folder = ets_preload_folder();
    if (!folder) {
        return;
    }
    int programs_errno = errno;
    char path[PATH_MAX], line[1024];
    va_list arguments;
    va_start(arguments, format);
    (void)vsnprintf(line, sizeof line, format, arguments);
    va_end(arguments);
    size_t length = strcspn(line, "\n");
    line[length] = '\n';

    (void)snprintf(path, sizeof path, "%s/notes", folder);
    int descriptor = open(path, O_WRONLY | O_APPEND | O_CREAT | O_CLOEXEC, 0600);
    if (descriptor >= 0) {
        (void)!write(descriptor, line, length ? length + 1 : 0);
        close(descriptor);
    }
    errno = programs_errno;
}
