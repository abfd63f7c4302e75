#include "record/growth.h"

#include "record/state.h"

enum {
    MOST_GROWTH = 256 << 20 /* In one step. */
};

/* Makes the state's pointers follow all that lies after the names, which has moved by `distance`. */
static void follow_move(ets_state *state, uintptr_t distance) {
    /* NOLINTBEGIN(performance-no-int-to-ptr): the old memory may be gone, so its pointers are only numbers.
     */
    state->stack = (ets_open_span *)((uintptr_t)state->stack + distance);
    state->top = (ets_open_span *)((uintptr_t)state->top + distance);
    state->top_limit =
        ets_is_recording(state) ? (ets_open_span *)((uintptr_t)state->top_limit + distance) : NULL;
    state->chunk = (ets_chunk *)((uintptr_t)state->chunk + distance);
    state->tail = (uint8_t *)((uintptr_t)state->tail + distance);
    state->tail_limit = (uint8_t *)((uintptr_t)state->tail_limit + distance);
    /* NOLINTEND(performance-no-int-to-ptr) */
}

static bool add_memory(ets_state *state, size_t more) {
    ets_storage *storage = state->context;
    uintptr_t old_address = (uintptr_t)storage->memory;
    if (more > SIZE_MAX - storage->size || !storage->resize(storage, storage->size + more)) {
        return false;
    }
    follow_move(state, (uintptr_t)storage->memory - old_address);
    state->header = storage->memory;
    state->end = (uint8_t *)storage->memory + storage->size;
    return true;
}

/* The memory doubles if it can, and otherwise grows by a little. */
static bool next_chunk_growing(ets_state *state, size_t record_size) {
    size_t needed = sizeof(ets_chunk) + record_size;
    size_t step = ets_smaller(((const ets_storage *)state->context)->size, MOST_GROWTH);
    if (state->header->stopped_at != 0 ||
        ((size_t)(state->end - state->tail) < needed && !add_memory(state, needed + step) &&
         !add_memory(state, needed + ETS_ROUND_DOWN_8(step / 16)))) {
        return false;
    }
    return ets_open_chunk_at_tail(state);
}

/* The open spans and the chunks move up. In shared memory they are copied clear of where they were, and one
 * store then changes both of the header's offsets, so that a crash finds one whole journal or the other. */
static bool move_records_up(ets_state *state, size_t distance) {
    size_t used = (size_t)(state->tail - (uint8_t *)state->stack);
    if (ETS_HAS_SYSTEM && ((const ets_storage *)state->context)->is_shared && distance < used) {
        distance = used;
    }
    if (distance > UINT32_MAX - state->header->chunks_offset || !add_memory(state, distance)) {
        return false;
    }
    ets_word *words = (ets_word *)state->stack;
    for (size_t i = used / sizeof *words; i-- > 0;) {
        ((volatile ets_word *)words)[i + distance / sizeof *words] = words[i];
    }
    follow_move(state, distance);
    ets_journal_header *header = state->header;
    ets_publish_pair(&header->stack_offset, header->stack_offset + (uint32_t)distance,
                     header->chunks_offset + (uint32_t)distance);
    return true;
}

static bool double_names(ets_state *state) {
    size_t size = 2 * (size_t)state->names_size, stack_offset = ets_stack_offset_after(size);
    if (size >= ETS_MAX_CHUNK_SIZE || (stack_offset > state->header->stack_offset &&
                                       !move_records_up(state, stack_offset - state->header->stack_offset))) {
        return false;
    }
    state->names_size = (uint32_t)size;
    state->index_mask = 0;
    return true;
}

void ets_recorder_let_grow(ets_recorder *recorder, ets_storage *storage) {
    ets_state *state = ets_state_of(recorder);
    state->next_chunk = next_chunk_growing;
    state->grow_names = double_names;
    state->context = storage;
}
