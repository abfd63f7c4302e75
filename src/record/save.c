/* What a recorder holds: its counts, and its journal as a file. */
#include "record/own_journal.h"

void ets_walk_own_chunks(const ets_state *state, ets_chunk_walk *walk) {
    const uint8_t *chunks = (const uint8_t *)state->header + state->header->chunks_offset;
    ets_chunk_walk_init(walk, state->header, chunks, (size_t)(state->end - chunks));
}

void ets_recorder_get_stats(const ets_recorder *recorder, ets_recorder_stats *stats) {
    const ets_state *state = ets_const_state_of(recorder);
    const ets_journal_header *header = state->header;
    if (stats->size < sizeof *stats) {
        return;
    }
    ets_clear_words(&stats->runs, sizeof *stats - sizeof stats->size);
    if (header == NULL) {
        return;
    }
    stats->open_spans = state->fill & ETS_FILL_DEPTH_MASK;
    stats->bytes =
        sizeof *header + ETS_ALIGN_8(header->names_used) + stats->open_spans * sizeof *state->stack;
    ets_chunk_walk walk;
    ets_chunk_place place;
    const ets_chunk *oldest = NULL;
    for (ets_walk_own_chunks(state, &walk); ets_chunk_walk_next(&walk, &place);) {
        oldest = oldest != NULL ? oldest : (const ets_chunk *)place.start;
        stats->bytes += sizeof(ets_chunk) + place.size;
    }
    if (state->write != NULL) {
        stats->lost_spans = state->policy.stream.refused_spans;
        stats->lost_values = state->policy.stream.refused_values;
        stats->lost_logs = state->policy.stream.refused_logs;
    } else if (oldest != NULL) {
        stats->lost_spans = oldest->position.spans;
        stats->lost_values = oldest->position.values;
        stats->lost_logs = oldest->position.logs;
    }
    stats->runs = header->position.run;
    stats->spans = ets_spans_written(state) - stats->lost_spans;
    stats->lost_spans += header->lost_spans;
    stats->lost_values += header->lost_values;
    stats->lost_logs += header->lost_logs;
    stats->lost_names = header->lost_names;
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

void ets_own_records_init(ets_own_records *records, const ets_state *state) {
    ets_walk_own_chunks(state, &records->walk);
    records->cursor.next = records->cursor.end = NULL;
}

bool ets_own_records_next(ets_own_records *records, ets_record *record) {
    while (!ets_cursor_next(&records->cursor, record)) {
        ets_chunk_place place;
        if (!ets_chunk_walk_next(&records->walk, &place)) {
            return false;
        }
        ets_cursor_init(&records->cursor, place.start, place.size);
    }
    return true;
}
