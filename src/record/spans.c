/* The hot path: opening and closing spans. What is rare is kept out of line, so that the common case
 * saves few registers. */
#include "record/state.h"

#define SERIAL_STEP (ETS_SPAN_KIND_MASK + 1)

/* Both slots are hidden from a reader while they are torn. */
ETS_NEVER_INLINE ets_open_span *ets_raise_span(ets_state *state, ets_span span) {
    ets_open_span *past_top = state->stack + (state->fill & ETS_FILL_DEPTH_MASK);
    for (ets_open_span *slot = past_top; slot-- != state->stack;) {
        if (slot->handle != span) {
            continue;
        }
        ets_open_span *top = past_top - 1;
        if (slot != top) {
            volatile ets_word *a = (ets_word *)slot, *b = (ets_word *)top;
            const size_t handle = offsetof(ets_open_span, handle) / 4;
            uint32_t other = b[handle];
            a[handle] = b[handle] = 0;
            for (size_t i = 0; i < handle; i++) {
                uint32_t word = a[i];
                a[i] = b[i];
                b[i] = word;
            }
            a[handle] = other;
            b[handle] = span;
        }
        return top;
    }
    return NULL;
}

/* A span that is never ended, as ExecuTorch leaves at each end of a stepped method, would otherwise hold
 * its slot until the next run, and enough of them would shut out all others. */
ETS_NEVER_INLINE static void evict_oldest_span(ets_state *state) {
    ets_span oldest = state->stack[0].handle;
    for (uint32_t i = 1; i < state->depth_limit; i++) {
        ets_span handle = state->stack[i].handle;
        oldest = (int32_t)(handle - oldest) < 0 ? handle : oldest;
    }
    ets_raise_span(state, oldest);
    state->header->lost_spans++;
    ets_set_fill(state, state->fill - 1);
}

ETS_ALWAYS_INLINE ets_open_span *claim_slot(ets_state *state) {
    uint32_t depth = state->fill & ETS_FILL_DEPTH_MASK;
    if (ETS_UNLIKELY(depth >= state->depth_limit)) {
        if (!ets_is_recording(state)) {
            return NULL;
        }
        evict_oldest_span(state);
        depth--;
    }
    return &state->stack[depth];
}

ETS_ALWAYS_INLINE ets_span open_span(ets_state *state, uint32_t identity, int32_t chain, int32_t instruction,
                                     uint32_t kind) {
    ets_open_span *slot = claim_slot(state);
    if (slot == NULL) {
        return ETS_NO_SPAN;
    }
    slot->identity = identity;
    slot->chain = chain;
    slot->instruction = instruction;
    ets_span span = slot->handle = (state->serial += SERIAL_STEP) + kind;
    slot->start = ets_read_clock(state);
    ets_set_fill(state, state->fill + 1);
    return span;
}

ets_span ets_span_begin(ets_recorder *recorder, ets_name name, int32_t chain, int32_t instruction) {
    return open_span(ets_state_of(recorder), name, chain, instruction, ETS_KIND_SPAN);
}

ets_span ets_open_span_of_kind(ets_state *state, uint32_t identity, int32_t chain, int32_t instruction,
                               uint32_t kind) {
    return open_span(state, identity, chain, instruction, kind);
}

void ets_finish_long_span(ets_state *state, ets_span_record *record, const ets_open_span *span, uint64_t end,
                          uint32_t closed) {
    ets_position *position = &state->header->position;
    if (record == NULL) {
        ets_stop(state, ETS_JOURNAL_CUT);
        state->header->lost_spans++;
        ets_set_fill(state, state->fill - closed);
        return;
    }
    record->identity = span->identity;
    record->chain = position->chain = span->chain;
    record->instruction = position->instruction = span->instruction;
    record->start = span->start;
    record->end = position->time = end;
    ets_commit(state, closed);
}

ETS_ALWAYS_INLINE bool write_short_span(ets_state *state, const ets_open_span *span, uint64_t end,
                                        uint32_t closed) {
    ets_position *position = &state->header->position;
    uint64_t duration = end - span->start;
    if (ETS_UNLIKELY(duration >= 1u << ETS_SHORT_DURATION_BITS)) {
        return false;
    }
    uint32_t head = span->handle & ETS_SPAN_KIND_MASK;
    uint64_t gap = span->start - position->time;
    if (gap >= 1u << ETS_SHORT_GAP_BITS) {
        gap += (uint32_t)duration;
        head |= ETS_SHORT_FROM_END;
        if (ETS_UNLIKELY(gap >= 1u << ETS_SHORT_GAP_BITS)) {
            return false;
        }
    }
    uint32_t fill = state->fill, identity = span->identity;
    if (ETS_UNLIKELY(identity >= 1u << ETS_SHORT_IDENTITY_BITS || fill >= state->fill_limit)) {
        return false;
    }
    uint32_t step = (uint32_t)span->instruction - (uint32_t)position->instruction;
    if (!ETS_UNLIKELY(step >= ETS_SHORT_STEP_OUTSIDE || span->chain != position->chain)) {
        position->instruction = span->instruction;
    } else if (span->chain == ETS_NO_CHAIN && span->instruction == 0) {
        step = ETS_SHORT_STEP_OUTSIDE;
    } else {
        return false;
    }
    position->time = end;
    ets_small_record *record = ets_chunk_tail(state);
    record->head = head | identity << ETS_SHORT_IDENTITY_SHIFT | (uint32_t)gap << ETS_SHORT_GAP_SHIFT;
    record->value = step | (uint32_t)duration << ETS_SHORT_DURATION_SHIFT;
    ets_set_fill(state, fill + ETS_FILL_OF_BYTES(sizeof *record) - closed);
    return true;
}

/* A span that finds its chunk full opens the next in long form. Trying the short form again would save
 * 24 bytes a chunk, for a second copy of the code above. */
ETS_NEVER_INLINE static void write_long_span(ets_state *state, const ets_open_span *span, uint64_t end,
                                             uint32_t closed) {
    ets_span_record *record = ets_reserve(state, span->handle & ETS_SPAN_KIND_MASK, sizeof *record);
    ets_finish_long_span(state, record, span, end, closed);
}

ETS_NEVER_INLINE static void close_top_span_long(ets_state *state) {
    ets_open_span span; /* A copy, since making room may move the journal. */
    ets_copy_words(&span, &state->stack[(state->fill & ETS_FILL_DEPTH_MASK) - 1], sizeof span);
    write_long_span(state, &span, state->now, 1);
}

void ets_write_span(ets_state *state, const ets_open_span *span, uint64_t end, uint32_t closed) {
    if (!write_short_span(state, span, end, closed)) {
        write_long_span(state, span, end, closed);
    }
}

void ets_span_end(ets_recorder *recorder, ets_span span) {
    ets_state *state = ets_state_of(recorder);
    uint32_t depth = state->fill & ETS_FILL_DEPTH_MASK;
    if (ETS_UNLIKELY(depth == 0)) {
        return;
    }
    const ets_open_span *top = &state->stack[depth - 1];
    if (ETS_UNLIKELY(top->handle != span) && ets_raise_span(state, span) == NULL) {
        return;
    }
    if (!write_short_span(state, top, ets_read_clock(state), 1)) {
        close_top_span_long(state);
    }
}
