/* Reading a file whole. */
#ifndef ETS_BASE_FILE_H
#define ETS_BASE_FILE_H

#include "base/text.h"

/* For messages: `path`, or "(standard input)" for "-". */
const char *ets_input_name(const char *path);

/* Maps the file until the arena closes. A pipe, or "-" for standard input, is read to its end. */
ets_status ets_map_file(ets_arena *arena, const char *path, ets_bytes *bytes, ets_error *error);

/* A file's own pages, which can be dropped and read again. Dropping any other memory would zero it, so only
 * ets_load_file makes one. Zeroed, it stands for no file. */
typedef struct ets_mapping {
    ets_bytes bytes;
} ets_mapping;

typedef ETS_LIST(ets_mapping) ets_mappings;

/* As ets_map_file, and adds the file to `mappings` unless it had to be read into memory. */
ets_status ets_load_file(ets_arena *arena, const char *path, ets_bytes *bytes, ets_mappings *mappings,
                         ets_error *error);

/* The one that holds `part`, or a zeroed one. */
ets_mapping ets_find_mapping(const ets_mappings *mappings, ets_bytes part);

/* Keeps memory bounded in a pass over a file: call it with each range that was read, and every few MiB the
 * pages behind stop counting as this process's. A range outside the mapping is ignored. */
void ets_release_pages(ets_mapping mapping, ets_bytes passed);

/* The same for reading in any order: call it with each place that is read, and once that is a few MiB from
 * `*anchor`, the whole file's pages are released and the anchor moves there. Start the anchor as NULL. */
void ets_release_when_far(ets_mapping mapping, const uint8_t **anchor, const uint8_t *place);

#endif
