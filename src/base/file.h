/* Reading a file whole. */
#ifndef ETS_BASE_FILE_H
#define ETS_BASE_FILE_H

#include "base/text.h"

/* Maps the file until the arena closes. A pipe, or "-" for standard input, is read to its end. */
ets_status ets_map_file(ets_arena *arena, const char *path, ets_bytes *bytes, ets_error *error);

/* If the byte is in a file that ets_map_file mapped, the file's pages up to it stop counting as this
 * process's memory until they are read again. Any other memory is left alone. */
void ets_release_pages_to(const uint8_t *byte);

/* Whether both paths lead to one existing file. */
bool ets_same_file(const char *a, const char *b);

#endif
