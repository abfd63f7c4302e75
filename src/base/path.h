/* Which file a path leads to, and whether that has changed. */
#ifndef ETS_BASE_PATH_H
#define ETS_BASE_PATH_H

#include "base/system/system.h"
#include "base/text.h"

/* "-", or a name that the system gives to standard output. */
bool ets_is_standard_output(const char *path);

/* An output's path as the system knows it: "/dev/stdout" for any of those, and otherwise itself. */
const char *ets_output_place(const char *path);

/* What follows the last separator. */
const char *ets_file_name(const char *path);

/* The folder that holds the file, such as "." or "traces/.". */
const char *ets_folder_of(ets_arena *arena, const char *path);

/* Where the links at `path` lead, even if there is no file there yet. */
const char *ets_follow_links(ets_arena *arena, const char *path);

/* Whether both paths lead to one existing file. */
bool ets_same_file(const char *a, const char *b);

/* Whether writing to both paths would write one file, which need not exist yet. */
bool ets_same_destination(ets_arena *arena, const char *a, const char *b);

/* A regular file as it was at one moment. Zeroed, it stands for anything else. */
typedef struct ets_file_stamp {
    const char *path; /* Absolute. */
    ets_file_facts facts;
} ets_file_stamp;

ets_file_stamp ets_stamp_file(ets_arena *arena, const char *path);

/* Whether the file has since been written in place, which its mappings would show. One that was removed, or
 * replaced by another, has not. A signal handler may call it. */
bool ets_was_rewritten(const ets_file_stamp *stamp);

#endif
