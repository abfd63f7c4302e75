/* What the recorder's POSIX files share. They do without src/base, which belongs to the analyser. */
#ifndef ETS_HOST_SYSTEM_H
#define ETS_HOST_SYSTEM_H

/* Include this header first. On a 32-bit system, stat() fails for a large inode number without this. */
#if !defined(_FILE_OFFSET_BITS) && !defined(__ANDROID__)
#define _FILE_OFFSET_BITS 64 /* NOLINT(bugprone-reserved-identifier) */
#endif

#include <etscope/host.h>

#include <sys/stat.h>

uint64_t ets_unix_time_ns(void);

/* Fills `error` with "subject: cause", and returns `status`. */
ets_status ets_host_fail(ets_error *error, ets_status status, const char *subject, const char *cause);

/* The same for a failed system call, from errno. */
ets_status ets_host_fail_system(ets_error *error, const char *subject);

/* Makes `path` followed by `suffix`, for the caller to free. NULL if there is no memory. */
char *ets_host_join(const char *path, const char *suffix);

/* Opens a new file for writing, with the permissions of `model` unless that is NULL. -1, with errno set, on
 * failure. */
int ets_host_create_like(const char *path, const struct stat *model);

#endif
