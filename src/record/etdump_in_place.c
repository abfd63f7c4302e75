/* A journal and its ETDump in one buffer. Each chunk is given only so much room that the dump would still
 * fit if it were filled with the costliest records, so the hot path knows nothing of the budget. */
#include <etscope/record_etdump.h>

#include "record/etdump_output.h"

enum {
    /* A byte of records takes at most this many in the journal and the dump together. The costliest is a
     * short delegate span on a chain other than 0: 8 bytes and 52. */
    WORST_EXPANSION = 8,
    MOST_RATION = ETS_MAX_RECORD_SIZE,
    SMALL_MEMORY_SIZE = 3 * 1024,
    LEAST_NAMES_SIZE = ETS_MIN_INDEXED_NAMES_SIZE - 8,
    MODEST_NAMES_SIZE = 16 * 1024,
    AMPLE_NAMES_SIZE = 256 * 1024
};

static size_t cost_of_newest_chunk(const ets_state *state) {
    size_t cost = 0;
    ets_cursor cursor;
    ets_record record;
    for (ets_cursor_init(&cursor, state->chunk, ETS_FILL_BYTES(state->chunk->fill));
         ets_cursor_next(&cursor, &record);) {
        uint32_t size = ets_dump_event_size(&record);
        cost += size != 0                           ? size + 4
                : record.kind == ETS_KIND_RUN       ? ETS_DUMP_RUN_SIZE
                : record.kind == ETS_KIND_ALLOCATOR ? ETS_DUMP_ALLOCATOR_SIZE
                : record.kind == ETS_KIND_CUT       ? ETS_DUMP_CUT_RUN_SIZE
                                                    : 0;
    }
    return cost;
}

static bool next_rationed_chunk(ets_state *state, size_t record_size) {
    size_t cost = state->policy.etdump_cost + cost_of_newest_chunk(state);
    size_t unused = (size_t)(state->end - state->tail);
    size_t promised = cost + ETS_DUMP_FIXED_SIZE + ETS_DUMP_RUN_SIZE + state->names_size + sizeof(ets_chunk);
    size_t dump_room = ets_smaller(unused, INT32_MAX);
    size_t allowed = dump_room < promised ? 0 : ETS_ROUND_DOWN_8((dump_room - promised) / WORST_EXPANSION);
    if (allowed < record_size || state->header->stopped_at != 0) {
        return false;
    }
    state->policy.etdump_cost = cost;
    return ets_open_chunk(state, (ets_chunk *)state->tail,
                          sizeof(ets_chunk) + ets_smaller(allowed, MOST_RATION), state->header->sequence + 1);
}

/* A name takes its room twice, in the journal and in the dump, so a large memory gives them a smaller part.
 */
static size_t default_names_size(size_t memory_size) {
    size_t least = memory_size < SMALL_MEMORY_SIZE ? 0 : ets_smaller(memory_size / 8, LEAST_NAMES_SIZE);
    size_t modest = ets_smaller(memory_size / 16, MODEST_NAMES_SIZE);
    size_t ample = ets_smaller(memory_size / 32, AMPLE_NAMES_SIZE);
    return ets_larger(least, ets_larger(modest, ample));
}

ets_status ets_recorder_init_for_etdump(ets_recorder *recorder, const ets_recorder_config *config) {
    ets_state *state = ets_state_of(recorder);
    ets_recorder_config adjusted;
    ets_copy_config(&adjusted, config);
    if (adjusted.names_size == 0) {
        adjusted.names_size = (uint32_t)default_names_size(adjusted.memory_size);
    }
    ets_status status = ets_recorder_init(recorder, &adjusted);
    if (status == ETS_OK) {
        /* The first chunk gets no room, now or after a reset, so that all room is rationed. */
        state->header->chunk_size = sizeof(ets_chunk);
        state->next_chunk = next_rationed_chunk;
        state->tail_limit = state->tail;
    }
    return status;
}

ets_status ets_etdump_write_in_place(ets_recorder *recorder, void **data, size_t *size) {
    const ets_state *state = ets_state_of(recorder);
    uint8_t *start = NULL, *end = NULL;
    if (state->header != NULL && state->header->ring_chunks == 0) {
        start = state->tail;
        end = state->end;
    }
    ets_status status =
        ets_etdump_write_buffer(recorder, start, (size_t)((uintptr_t)end - (uintptr_t)start), size);
    *data = status == ETS_OK ? start : NULL;
    return status;
}

/* A span takes 52 bytes of the journal and the dump, and a run 68. The rest of each figure is for the longer
 * forms, the chunks' headers, and the part of a larger memory that would go to names. */
size_t ets_etdump_memory_needed(const ets_recorder *recorder) {
    const ets_state *state = ets_const_state_of(recorder);
    const ets_journal_header *header = state->header;
    if (header == NULL) {
        return 0;
    }
    uint64_t spans = ets_spans_written(state) + header->lost_spans;
    uint64_t size = 4096 + 3 * header->names_used + 72 * spans + 128 * (uint64_t)header->position.run;
    return size < SIZE_MAX ? (size_t)size : SIZE_MAX;
}
