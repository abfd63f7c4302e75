/* What every reader is given. */
#ifndef ETS_FORMATS_SOURCE_H
#define ETS_FORMATS_SOURCE_H

#include <inttypes.h>

#include "base/file.h"

typedef struct ets_source {
    const char *name; /* Begins every error and warning about it. */
    ets_bytes bytes;  /* Lives as long as the arena, so results may point into it. */
    ets_arena *arena;
    ets_texts *warnings;
    ets_error *error;
    ets_mapping mapping; /* The file that `bytes` are in, if it is mapped. */
} ets_source;

#define ETS_WARN(source, ...) ets_add_text((source)->arena, (source)->warnings, __VA_ARGS__)

/* For a file that states a greater size than it has. `kind` is what it is: "program". */
static inline ets_status ets_fail_as_cut(const ets_source *source, const char *kind, uint64_t needed) {
    return ets_fail_at(source->error, ETS_DAMAGED, source->bytes.size,
                       "%s: the %s is cut short at byte %zu of %" PRIu64, source->name, kind,
                       source->bytes.size, needed);
}

#endif
