#include "record/own_journal.h"

void ets_walk_own_chunks(const ets_state *state, ets_chunk_walk *walk) {
    const uint8_t *chunks = (const uint8_t *)state->header + state->header->chunks_offset;
    ets_chunk_walk_init(walk, state->header, chunks, (size_t)(state->end - chunks));
}

void ets_own_records_init(ets_own_records *records, const ets_state *state) {
    ets_walk_own_chunks(state, &records->walk);
    records->cursor.next = records->cursor.end = NULL;
}

bool ets_own_records_next_chunk(ets_own_records *records) {
    ets_chunk_place place;
    if (!ets_chunk_walk_next(&records->walk, &place)) {
        return false;
    }
    ets_cursor_init(&records->cursor, place.start, place.size);
    return true;
}
