/* Room for records, and moving from chunk to chunk. */
#include "record/state.h"

/* GCC copies this struct in six Thumb-2 instructions. Other compilers and cores may call memcpy. */
ETS_ALWAYS_INLINE void copy_position(ets_position *to, const ets_position *from) {
#if (defined(__thumb2__) && !defined(__clang__)) || ETS_HAS_FAST_LIBRARY
    *to = *from;
#else
#pragma GCC unroll 6
    for (size_t i = 0; i < sizeof *to / sizeof(ets_stored_int); i++) {
        ((volatile ets_stored_int *)to)[i] = ((const ets_stored_int *)from)[i];
    }
#endif
}

/* The chunk's sequence number is stored first, which takes a ring's oldest chunk out of the journal before it
 * is overwritten. The header's is stored last, so a reader never sees a chunk that is half made. */
ETS_NEVER_INLINE bool ets_open_chunk(ets_state *state, ets_chunk *chunk, size_t size, uint32_t sequence) {
    ets_journal_header *header = state->header;
    uint32_t depth = ets_open_span_count(state);
    header->position.spans = ets_spans_written(state);
    ets_publish_first(&chunk->sequence, sequence);
    chunk->magic = ETS_CHUNK_MAGIC;
    chunk->check = state->overhead = 0;
    chunk->fill = depth;
    state->chunk = chunk;
    state->tail = (uint8_t *)(chunk + 1);
    state->tail_limit = (uint8_t *)chunk + size;
    copy_position(&chunk->position, &header->position);
    ets_publish(&header->sequence, sequence);
    return true;
}

bool ets_next_chunk_in_ring(ets_state *state, size_t size) {
    (void)size;
    ets_journal_header *header = state->header;
    uint32_t sequence = header->sequence + 1;
    size_t chunk_size = header->chunk_size;
    ets_chunk *next = (ets_chunk *)state->tail_limit;
    if ((size_t)(state->end - state->tail_limit) < chunk_size) {
        next = ets_first_chunk(state);
        if (header->ring_chunks == 0) {
            header->ring_chunks = sequence;
        }
    }
    return ets_open_chunk(state, next, chunk_size, sequence);
}

/* With no operating system, the first chunk took all the memory that there is likely to be. */
bool ets_next_chunk_in_line(ets_state *state, size_t size) {
    size_t room = (size_t)(state->end - state->tail);
    if (!ETS_HAS_SYSTEM || state->header->stopped_at != 0 || room < sizeof(ets_chunk) + size) {
        return false;
    }
    return ets_open_chunk_at_tail(state);
}

void *ets_reserve(ets_state *state, uint32_t kind, size_t size) {
    if (!ets_make_room(state, size)) {
        if (state->header->stopped_at == 0) {
            state->header->stopped_at = (uint8_t)kind;
        }
        state->tail_limit = state->tail;
        return NULL;
    }
    state->overhead += (uint32_t)size / 8;
    ets_word *record = (ets_word *)state->tail;
    *record = ETS_RECORD_HEAD(kind, size);
    return record;
}

void ets_commit(ets_state *state, size_t size, uint32_t closed) {
    state->top -= closed;
    state->tail += size;
    ets_publish(&state->chunk->fill, state->chunk->fill + ETS_FILL_OF_BYTES(size) - closed);
}
