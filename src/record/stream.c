/* The stream policy: a ring of one chunk, which is sent before it is reopened. */
#include "record/state.h"

/* The header and names are repeated once this many times their size has been sent. */
enum {
    HEADER_SPACING = 16
};

/* Two words a turn, since this loop is most of what streaming adds to a span. */
static uint32_t check_words(uint32_t check, const void *data, size_t size) {
    const ets_word *word = data, *end = word + size / 4;
    if (size % 8 != 0) {
        check = ets_check_word(check, *word++);
    }
    if (word != end) {
        do {
            check = ets_check_word(ets_check_word(check, word[0]), word[1]);
            word += 2;
        } while (word != end);
    }
    return check;
}

static bool send_bytes(const ets_state *state, const void *data, size_t size) {
    return size == 0 || state->write(state->context, data, size) == 0;
}

static bool send_header(ets_state *state) {
    ets_journal_header copy;
    ets_pack_header(state, &copy);
    copy.layout = ETS_LAYOUT_PACKET;
    copy.position.spans = ets_spans_written(state);
    const void *names = state->header + 1;
    size_t stack_size = copy.chunks_offset - copy.stack_offset;
    size_t covered = offsetof(ets_journal_header, layout);
    uint32_t check = check_words(1, (const uint8_t *)&copy + covered, sizeof copy - covered);
    copy.check = check_words(check_words(check, names, copy.names_used), state->stack, stack_size);
    if (!send_bytes(state, &copy, sizeof copy) || !send_bytes(state, names, copy.names_used) ||
        !send_bytes(state, state->stack, stack_size)) {
        state->policy.stream.bytes_until_header = 0;
        return false;
    }
    state->policy.stream.names_sent = copy.names_used;
    state->policy.stream.bytes_until_header =
        copy.chunks_offset > UINT32_MAX / HEADER_SPACING ? UINT32_MAX : copy.chunks_offset * HEADER_SPACING;
    return true;
}

static bool send_chunk(ets_state *state, size_t next_record_size) {
    (void)next_record_size;
    ets_journal_header *header = state->header;
    ets_chunk *chunk = state->chunk;
    uint32_t size = (uint32_t)sizeof *chunk + ETS_FILL_BYTES(chunk->fill);
    bool sent = true;
    if (state->policy.stream.bytes_until_header < size ||
        state->policy.stream.names_sent != header->names_used) {
        sent = send_header(state);
    } else {
        state->policy.stream.bytes_until_header -= size;
    }
    size_t covered = offsetof(ets_chunk, sequence);
    chunk->check = check_words(1, (const uint8_t *)chunk + covered, size - covered);
    if (!send_bytes(state, chunk, size)) {
        state->policy.stream.refused_spans += ets_spans_written(state) - chunk->position.spans;
        state->policy.stream.refused_values += header->position.values - chunk->position.values;
        state->policy.stream.refused_logs += header->position.logs - chunk->position.logs;
        sent = false;
    }
    state->policy.stream.refused = !sent;
    return ets_open_chunk(state, chunk, header->chunk_size, header->sequence + 1);
}

ets_status ets_recorder_init_stream(ets_recorder *recorder, const ets_recorder_config *config,
                                    ets_write_fn write, void *context) {
    ets_state *state = ets_state_of(recorder);
    ets_recorder_config copy;
    ets_copy_config(&copy, config);
    copy.size = write != NULL ? copy.size : 0;
    ets_status status = ets_recorder_init(recorder, &copy);
    if (status == ETS_OK) {
        ets_journal_header *header = state->header;
        header->chunk_size =
            (uint32_t)ETS_ROUND_DOWN_8(ets_smaller(header->chunk_size, ets_wanted_chunk_size(config)));
        header->ring_chunks = 1;
        header->layout = ETS_LAYOUT_RING;
        state->tail_limit = (uint8_t *)state->chunk + header->chunk_size;
        state->next_chunk = send_chunk;
        state->write = write;
        state->context = context;
    }
    return status;
}

ets_status ets_recorder_flush(ets_recorder *recorder) {
    ets_state *state = ets_state_of(recorder);
    if (state->write == NULL) {
        return ETS_OK;
    }
    state->policy.stream.bytes_until_header = 0;
    send_chunk(state, 0);
    return state->policy.stream.refused ? ETS_IO_ERROR : ETS_OK;
}
