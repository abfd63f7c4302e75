/* What etscope's ETDumps say that the schema has no place for. docs/journal-format.md gives the bytes.
 *
 * The trailer is the last thing inside the dump's size prefix. No FlatBuffers offset leads to it, so other
 * readers never see it. A dump has one only if there is something to say. */
#ifndef ETS_RECORD_DUMP_TRAILER_H
#define ETS_RECORD_DUMP_TRAILER_H

#include "record/layout.h"

#define ETS_DUMP_TRAILER_MAGIC UINT64_C(0x0a1a0a0d44544589) /* "\x89ETD\r\n\x1a\n" */

enum {
    ETS_DUMP_FULL = 1,     /* The recorder ran out of room, and kept only the first events. */
    ETS_DUMP_HAS_CLOCK = 2 /* The ticks are not nanoseconds: `clock_id` and `ticks_per_second` are set. */
};

/* The indices of the cut runs come just before it, as u32s in rising order. */
typedef struct ets_dump_trailer {
    uint64_t ticks_per_second; /* 0 if it is not known. */
    uint64_t lost_spans;
    uint32_t lost_values;
    uint32_t lost_names;
    uint32_t cut_run_count;
    uint16_t flags;
    uint16_t clock_id;
    uint64_t magic;
} ets_dump_trailer;

/* `size` is the dump's own, with its prefix. Gives false if it has no trailer. Otherwise `*cut_runs` points
 * to the indices, which lie inside the dump but may be unaligned, and may name runs that it lacks. */
bool ets_find_dump_trailer(const void *dump, size_t size, ets_dump_trailer *trailer,
                           const uint8_t **cut_runs);

#endif
