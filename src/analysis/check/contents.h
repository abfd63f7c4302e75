/* Finds ranges of bytes that are equal, while reading little of those that are not. */
#ifndef ETS_ANALYSIS_CHECK_CONTENTS_H
#define ETS_ANALYSIS_CHECK_CONTENTS_H

#include "base/keys.h"

typedef struct ets_content {
    ets_bytes bytes;
    uint32_t owner; /* The caller's number for it. */
    uint32_t next;  /* Another with the same samples, or ETS_NONE. */
} ets_content;

/* Set `budget` and zero the rest. */
typedef struct ets_contents {
    /* The bytes that may still be compared. Ranges may overlap, so a small file could ask for any amount.
     * When it runs out, nothing more is found. */
    uint64_t budget;
    ets_keys samples;
    ets_indices first; /* Numbered as `samples`. */
    ETS_LIST(ets_content) all;
} ets_contents;

void ets_add_content(ets_arena *arena, ets_contents *contents, ets_bytes bytes, uint32_t owner);

/* The owner of an equal range, or ETS_NONE. An empty range equals nothing. */
uint32_t ets_find_content(ets_contents *contents, ets_bytes bytes);

#endif
