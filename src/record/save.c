/* A journal as a file with no unused bytes. */
#include "record/own_journal.h"

void ets_pack_header(const ets_state *state, ets_journal_header *copy) {
    ets_copy_words(copy, state->header, sizeof *copy);
    copy->stack_offset = (uint32_t)sizeof *copy + copy->names_used;
    copy->chunks_offset = copy->stack_offset + ets_open_span_count(state) * (uint32_t)sizeof(ets_open_span);
    copy->ring_chunks = 0;
}

ets_status ets_recorder_save(const ets_recorder *recorder, ets_write_fn write, void *context) {
    const ets_state *state = ets_const_state_of(recorder);
    if (state->header == NULL) {
        return ETS_FULL;
    }
    ets_journal_header copy;
    ets_pack_header(state, &copy);
    uint32_t zero = 0, padding = copy.names_used & 4, stack_size = copy.chunks_offset - copy.stack_offset;
    copy.stack_offset += padding;
    copy.chunks_offset += padding;
    copy.layout = ETS_LAYOUT_LINEAR;
    copy.flags |= ETS_JOURNAL_CLOSED;
    bool refused = write(context, &copy, sizeof copy) != 0 ||
                   (copy.names_used != 0 && write(context, state->header + 1, copy.names_used) != 0) ||
                   (padding != 0 && write(context, &zero, padding) != 0) ||
                   (stack_size != 0 && write(context, state->stack, stack_size) != 0);
    ets_chunk_walk walk;
    ets_chunk_place place;
    for (ets_walk_own_chunks(state, &walk); !refused && ets_chunk_walk_next(&walk, &place);) {
        refused = write(context, place.start, sizeof(ets_chunk) + place.size) != 0;
    }
    return refused ? ETS_IO_ERROR : ETS_OK;
}
