/* The hot path: opening and closing spans. What is rare is kept out of line, so that the common case
 * saves few registers. `make footprint` counts the instructions. */
#include "record/state.h"

#define SERIAL_STEP (ETS_SPAN_KIND_MASK + 1)

/* The others keep their order, and are hidden from a reader while they are torn. */
ETS_NEVER_INLINE bool ets_raise_span(ets_state *state, ets_span span) {
    uint32_t fill_below = state->fill;
    ets_open_span *slot = state->top;
    do {
        if (slot == state->stack) {
            return false;
        }
        fill_below--;
    } while ((--slot)->handle != span);
    ets_publish_first(&state->chunk->fill, fill_below);
    for (ets_word *word = (ets_word *)(slot + 1); word != (ets_word *)state->top; word++) {
        ets_word *below = word - sizeof *slot / sizeof *word;
        uint32_t rising = *below;
        *below = *word;
        *word = rising;
    }
    ets_publish(&state->chunk->fill, state->fill);
    return true;
}

/* A span that is never ended, as ExecuTorch leaves at each end of a stepped method, would otherwise hold
 * its slot until the next run, and enough of them would shut out all others. */
ETS_ALWAYS_INLINE void evict_oldest_span(ets_state *state) {
    state->header->lost_spans++;
    ets_raise_span(state, state->stack->handle);
    ets_commit(state, 0, 1);
}

ets_span ets_span_begin(ets_recorder *recorder, ets_name name, int32_t chain, int32_t instruction) {
    ets_state *state = ets_state_of(recorder);
    if (ETS_UNLIKELY((uintptr_t)state->top >= (uintptr_t)state->top_limit)) {
        if (!ets_is_recording(state)) {
            return ETS_NO_SPAN;
        }
        evict_oldest_span(state);
    }
    ets_open_span *slot = state->top++;
    slot->chain = chain;
    slot->instruction = instruction;
    slot->identity = name;
    slot->start = ets_read_clock(state);
    ets_span span = state->serial + SERIAL_STEP;
    uint32_t fill = state->fill + 1;
    slot->handle = span;
    state->serial = span;
    ets_set_fill(state, fill);
    return span;
}

/* Nonzero if `value` needs more than `bits` bits. It has no branch, so that many can be tested as one. */
ETS_ALWAYS_INLINE size_t excess(uint64_t value, unsigned bits) {
    return sizeof(size_t) == 8 ? (size_t)(value >> bits) : (size_t)(value >> 32) | (uint32_t)value >> bits;
}

ETS_ALWAYS_INLINE bool write_short_span(ets_state *state, const ets_open_span *span, uint64_t end,
                                        uint32_t closed) {
    ets_position *position = &state->header->position;
    uint32_t head = span->handle & ETS_SPAN_KIND_MASK;
    uint64_t duration = end - span->start, gap = span->start - position->time;
    size_t too_wide = excess(duration, ETS_SHORT_DURATION_BITS);
    if ((int64_t)gap < 0) {
        gap += duration;
        head |= ETS_SHORT_FROM_END;
    }
    too_wide |= excess(gap, ETS_SHORT_GAP_BITS) | span->identity >> ETS_SHORT_IDENTITY_BITS;
    head |= span->identity << ETS_SHORT_IDENTITY_SHIFT | (uint32_t)gap << ETS_SHORT_GAP_SHIFT;
    int32_t instruction = span->instruction;
    uint32_t step = (uint32_t)instruction - (uint32_t)position->instruction;
    uint32_t too_far = (uint32_t)(span->chain ^ position->chain) | step >> ETS_SHORT_STEP_BITS;
    if (ETS_HAS_SYSTEM && ETS_UNLIKELY(too_far != 0) && span->chain == ETS_NO_CHAIN && instruction == 0) {
        step = ETS_SHORT_OUTSIDE;
        instruction = position->instruction;
        too_far = 0;
    }
    uint32_t value = step | (uint32_t)duration << ETS_SHORT_DURATION_SHIFT;
    if (ETS_UNLIKELY((too_wide | too_far) != 0 || !ets_has_room(state, sizeof(ets_small_record)))) {
        return false;
    }
    uint32_t fill = state->fill;
    ets_small_record *record = ets_chunk_tail(state);
    ets_chunk *chunk = state->chunk;
    record->head = head;
    record->value = value;
    position->instruction = instruction;
    position->time = end;
    state->top = closed ? (ets_open_span *)span : state->top;
    ets_publish(&chunk->fill, state->fill = fill + ETS_FILL_OF_BYTES(sizeof *record) - closed);
    return true;
}

/* Whether there was no room for a short span, and now is. */
ETS_ALWAYS_INLINE bool found_more_room(ets_state *state) {
    size_t size = sizeof(ets_small_record);
    return !ets_has_room(state, size) && state->next_chunk != NULL && state->next_chunk(state, size);
}

ETS_ALWAYS_INLINE ets_span_record *reserve_long_span(ets_state *state, const ets_open_span *span) {
    return ets_reserve(state, span->handle & ETS_SPAN_KIND_MASK, sizeof(ets_span_record));
}

void ets_write_span(ets_state *state, const ets_open_span *span, uint64_t end) {
    while (ETS_UNLIKELY(!write_short_span(state, span, end, 0))) {
        if (!found_more_room(state)) {
            ets_finish_long_span(state, reserve_long_span(state, span), sizeof(ets_span_record), span, end, 0);
            return;
        }
    }
}

/* Returns false if it only made room, so that the short form is worth another try. */
ETS_NEVER_INLINE static bool close_long(ets_state *state) {
    if (found_more_room(state)) {
        return false;
    }
    ets_span_record *record = reserve_long_span(state, state->top - 1);
    ets_finish_long_span(state, record, sizeof *record, state->top - 1, state->now, 1);
    return true;
}

void ets_span_end(ets_recorder *recorder, ets_span span) {
    ets_state *state = ets_state_of(recorder);
    if (ETS_UNLIKELY(state->top == state->stack || state->top[-1].handle != span) &&
        !ets_raise_span(state, span)) {
        return;
    }
    ets_read_clock(state);
    while (ETS_UNLIKELY(!write_short_span(state, state->top - 1, state->now, 1)) && !close_long(state)) {
    }
}
