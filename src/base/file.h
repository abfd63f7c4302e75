/* Reading a file whole. */
#ifndef ETS_BASE_FILE_H
#define ETS_BASE_FILE_H

#include "base/text.h"

/* Maps the file until the arena closes. A pipe, or "-" for standard input, is read to its end. */
ets_status ets_map_file(ets_arena *arena, const char *path, ets_bytes *bytes, ets_error *error);

/* Whether both paths lead to one existing file. */
bool ets_same_file(const char *a, const char *b);

#endif
