/* The file behind a mapped journal. */
#ifndef ETS_HOST_JOURNAL_FILE_H
#define ETS_HOST_JOURNAL_FILE_H

#include "host/system.h"

/* Gives an empty file at `path`, locked against other recorders until `*descriptor` is closed. */
ets_status ets_journal_file_create(const char *path, bool keep_crashed, int *descriptor, ets_error *error);

/* False once the file has been moved, removed or replaced. */
bool ets_journal_file_is_at(int descriptor, const char *path);

/* Lengthens the file to `size` and maps all of it. NULL, with errno set, on failure. */
void *ets_journal_file_map(int descriptor, size_t old_size, size_t size);

#endif
