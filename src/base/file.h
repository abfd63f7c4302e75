/* Reading a file whole. */
#ifndef ETS_BASE_FILE_H
#define ETS_BASE_FILE_H

#include "base/text.h"

/* Maps the file until the arena closes. A pipe, or "-" for standard input, is read to its end. */
ets_status ets_map_file(ets_arena *arena, const char *path, ets_bytes *bytes, ets_error *error);

/* Says that a range has been read. If ets_map_file mapped it, its pages stop counting as this process's
 * memory until they are read again. Any other memory is left alone. */
void ets_release_pages(ets_bytes range);

/* Whether both paths lead to one existing file. */
bool ets_same_file(const char *a, const char *b);

#endif
