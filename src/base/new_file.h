/* Writing a file whole or not at all. */
#ifndef ETS_BASE_NEW_FILE_H
#define ETS_BASE_NEW_FILE_H

#include "base/text.h"

/* A file that appears at its path only when committed. Closing the arena before that leaves nothing,
 * and on Linux neither does a kill. A device, a pipe, a file that is in no folder (/dev/fd/3) or standard
 * output ("-") is written directly. */
typedef struct ets_new_file ets_new_file;

ets_status ets_new_file_open(ets_arena *arena, const char *path, ets_new_file **file, ets_error *error);

/* An ets_write_fn. A failure is remembered for ets_new_file_commit to report. */
int ets_new_file_write(void *file, const void *data, size_t size);

ets_status ets_new_file_commit(ets_new_file *file, ets_error *error);

#endif
