/* What every reader is given. */
#ifndef ETS_FORMATS_SOURCE_H
#define ETS_FORMATS_SOURCE_H

#include "base/file.h"

typedef struct ets_source {
    const char *name; /* Begins every error and warning about it. */
    ets_bytes bytes;  /* Lives as long as the arena, so results may point into it. */
    ets_arena *arena;
    ets_texts *warnings;
    ets_error *error;
    ets_mapping mapping; /* The file that `bytes` are in, if it is mapped. */
} ets_source;

#endif
