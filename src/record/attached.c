/* What a recorder does only as ExecuTorch's tracer. */
#include "record/attached.h"

#include "record/state.h"

enum {
    /* A real model's kernels have ten to thirty names of about 32 bytes. This is the most that needs no
     * index. */
    WANTED_NAMES_SIZE = ETS_MIN_INDEXED_NAMES_SIZE - 8,
    /* In two chunks smaller than this, a quarter or more of a ring would be their headers. */
    LEAST_SHARED_RING_CHUNK = 4 * sizeof(ets_chunk)
};

void ets_recorder_mark_attached(ets_recorder *recorder) {
    ets_state *state = ets_state_of(recorder);
    if (ets_is_recording(state)) {
        state->header->flags |= ETS_JOURNAL_ATTACHED;
    }
}

static bool is_ring(const ets_state *state) {
    return state->next_chunk == ets_next_chunk_in_ring;
}

/* The default table, an eighth of the memory, suits short names chosen by hand. In 1 KB it would be filled by
 * the runtime's own names before the first kernel's. So an empty journal that has that table is divided
 * again, with three eighths for names; or half in a stream, which needs little room for its one chunk. */
static void make_room_for_kernel_names(ets_state *state) {
    ets_journal_header *header = state->header;
    size_t size = (size_t)(state->end - (uint8_t *)header);
    size_t names =
        ETS_ROUND_DOWN_8(ets_smaller(size / 8 * (state->write != NULL ? 4 : 3), WANTED_NAMES_SIZE));
    size_t distance = names - state->names_size, chunks_offset = header->chunks_offset + distance;
    bool shares_with_etdump = header->chunk_size == sizeof(ets_chunk);
    bool has_default_table =
        state->names_size - size / 8 <= 8 && state->grow_names == NULL && !shares_with_etdump;
    if (!has_default_table || names <= state->names_size || chunks_offset + ETS_MIN_CHUNK_SIZE > size) {
        return;
    }
    size_t room = size - chunks_offset;
    if (is_ring(state) && room / 2 >= LEAST_SHARED_RING_CHUNK) {
        room /= 2;
    }
    bool is_as_large_as_fits = 2 * (size_t)header->chunk_size + 16 > size - header->chunks_offset;
    header->chunk_size = (uint32_t)ETS_ROUND_DOWN_8(
        is_ring(state) && is_as_large_as_fits ? room : ets_smaller(header->chunk_size, room));
    header->stack_offset += (uint32_t)distance;
    header->chunks_offset = (uint32_t)chunks_offset;
    state->names_size = (uint32_t)names;
    state->stack = state->top = (ets_open_span *)((uint8_t *)header + header->stack_offset);
    state->top_limit = ets_is_recording(state) ? (ets_open_span *)ets_first_chunk(state) : NULL;
    state->chunk = ets_first_chunk(state);
    state->chunk->fill = 0;
    ets_open_chunk(state, state->chunk, header->chunk_size, 0);
}

/* A ring of one chunk forgets all that it holds when it wraps, so it wraps before a run and not in it, unless
 * the run is like the last and the chunk is still half empty. */
static void wrap_before_run(ets_state *state, ets_name block, ets_name method) {
    const ets_journal_header *header = state->header;
    bool has_one_chunk = (size_t)(state->end - (uint8_t *)ets_first_chunk(state)) / 2 < header->chunk_size;
    size_t used = ETS_FILL_BYTES(state->chunk->fill), unused = (size_t)(state->tail_limit - state->tail);
    if (has_one_chunk && used != 0 &&
        (used > unused || block != header->position.block || method != header->position.method)) {
        ets_next_chunk_in_ring(state, 0);
    }
}

void ets_suit_small_journal(ets_recorder *recorder, ets_name block, ets_name method) {
    ets_state *state = ets_state_of(recorder);
    if (state->header->sequence == 0 && state->chunk->fill == 0) {
        make_room_for_kernel_names(state);
    } else if (is_ring(state) && ets_is_recording(state)) {
        wrap_before_run(state, block, method);
    }
}

ets_journal_age ets_attached_run_begin(ets_recorder *recorder, const char *block, const char *method,
                                       ets_prepare_run_fn prepare) {
    ets_state *state = ets_state_of(recorder);
    if (state->header == NULL) {
        return ETS_NO_JOURNAL;
    }
    bool is_first = state->header->position.run == 0;
    bool is_execution = block != NULL && ets_texts_equal(block, "Execute"); /* Which needs no name. */
    ets_name block_name = ets_name_intern(recorder, is_execution ? NULL : block);
    ets_name method_name = ets_name_intern(recorder, method);
    if (prepare != NULL) {
        prepare(recorder, block_name, method_name);
    }
    ets_run_begin(recorder, block_name, method_name, ETS_RUN_OPEN_ENDED);
    return is_first ? ETS_FIRST_RUN : ETS_LATER_RUN;
}

bool ets_recorder_is_full(const ets_recorder *recorder) {
    const ets_journal_header *header = ets_const_state_of(recorder)->header;
    return header != NULL && header->stopped_at != 0;
}

void ets_recorder_try_32_bits(ets_recorder *recorder, ets_read_clock_fn clock, ets_read_clock_fn watching) {
    ets_state *state = ets_state_of(recorder);
    if (state->read_clock == clock && state->clock_mask == UINT64_MAX && state->now <= UINT32_MAX) {
        state->read_clock = watching;
        state->clock_context = recorder;
        state->clock_mask = UINT32_MAX;
    }
}

void ets_recorder_use_64_bits(ets_recorder *recorder, ets_read_clock_fn clock, void *context) {
    ets_state *state = ets_state_of(recorder);
    state->read_clock = clock;
    state->clock_context = context;
    state->clock_mask = UINT64_MAX;
}
