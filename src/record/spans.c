/* The hot path: opening and closing spans. What is rare is kept out of line, so that the common case
 * saves few registers. `make footprint` counts the instructions. */
#include "record/state.h"

enum {
    SERIAL_STEP = ETS_SPAN_KIND_MASK + 1,
    SHORT_SIZE = sizeof(ets_small_record)
};

/* Makes the compiler finish computing `word` here. Left alone, it keeps what `word` is made of until it is
 * used, and on a 32-bit processor runs out of registers. */
#define SETTLE(word) __asm__ volatile("" : "+r"(word))

typedef struct word_pair {
    uint32_t first, second;
} word_pair;

/* Two neighbouring words. A 32-bit Arm loads them in one instruction. A larger processor would stall if it
 * did, since they were stored apart a moment ago. */
ETS_ALWAYS_INLINE word_pair load_pair(const void *base, size_t offset) {
    const void *words = (const uint8_t *)base + offset;
    if (sizeof(size_t) == 8) {
        return (word_pair){((const volatile ets_word *)words)[0], ((const volatile ets_word *)words)[1]};
    }
    uint64_t both = (uint64_t)*(const ets_stored_int *)words;
    return (word_pair){(uint32_t)both, (uint32_t)(both >> 32)};
}

/* How far `to` is past `from`. `second` means something only if `first` is 0, so a 32-bit processor may
 * borrow between them, which keeps its loads in pairs. */
ETS_ALWAYS_INLINE word_pair subtract_pairs(word_pair to, word_pair from) {
    if (sizeof(size_t) == 8) {
        return (word_pair){to.first - from.first, to.second - from.second};
    }
    uint64_t both = ((uint64_t)to.second << 32 | to.first) - ((uint64_t)from.second << 32 | from.first);
    return (word_pair){(uint32_t)both, (uint32_t)(both >> 32)};
}

/* The others keep their order, and are hidden from a reader while they are torn. */
ETS_NEVER_INLINE bool ets_raise_span(ets_state *state, ets_span span) {
    uint32_t hidden = 0;
    ets_open_span *slot = state->top;
    do {
        if (slot == state->stack) {
            return false;
        }
        hidden++;
    } while ((--slot)->handle != span);
    ets_word *fill = &state->chunk->fill;
    uint32_t whole = *fill;
    ets_publish_first(fill, whole - hidden);
    for (ets_word *word = (ets_word *)(slot + 1); word != (ets_word *)state->top; word++) {
        ets_word *lower = word - sizeof *slot / sizeof *word;
        uint32_t rising = *lower;
        *lower = *word;
        *word = rising;
    }
    ets_publish(fill, whole);
    return true;
}

ETS_NEVER_INLINE void ets_lose_span(ets_state *state, uint32_t closed) {
    state->header->lost_spans++;
    ets_commit(state, 0, closed);
}

/* A span that is never ended, as ExecuTorch leaves at each end of a stepped method, would otherwise hold
 * its slot until the next run, and enough of them would shut out all others. */
ETS_ALWAYS_INLINE void evict_oldest_span(ets_state *state) {
    ets_raise_span(state, state->stack->handle);
    ets_lose_span(state, 1);
}

ets_span ets_span_begin(ets_recorder *recorder, ets_name name, int32_t chain, int32_t instruction) {
    ets_state *state = ets_state_of(recorder);
    ets_open_span *slot = state->top;
    if (ETS_UNLIKELY((uintptr_t)slot >= (uintptr_t)state->top_limit)) {
        /* In memory, or the compiler would move them to saved registers for every span. */
        state->waiting.chain = chain;
        state->waiting.instruction = instruction;
        state->waiting.name = name;
        if (!ets_takes_event(state)) {
            return ETS_NO_SPAN;
        }
        if (state->top == state->top_limit) {
            evict_oldest_span(state);
        }
        slot = state->top;
        chain = state->waiting.chain;
        instruction = state->waiting.instruction;
        name = state->waiting.name;
    }
    slot->chain = chain;
    slot->instruction = instruction;
    slot->identity = name;
    slot->start = ets_read_clock(state);
    ets_chunk *chunk = state->chunk;
    ets_span span = state->serial + SERIAL_STEP;
    slot->handle = state->serial = span;
    state->top = slot + 1;
    ets_publish(&chunk->fill, chunk->fill + 1);
    return span;
}

/* Nonzero if `value` needs more than `bits` bits. It has no branch, so that many can be tested as one. */
ETS_ALWAYS_INLINE size_t excess(uint64_t value, unsigned bits) {
    return sizeof(size_t) == 8 ? (size_t)(value >> bits) : (size_t)(value >> 32) | (uint32_t)value >> bits;
}

/* Writes the span at `tail`, where there is room for it, and forgets it if it is `closed`. False, with
 * nothing changed, if it needs the long form. */
ETS_ALWAYS_INLINE bool write_short_span(ets_state *state, ets_open_span *span, uint64_t end, uint8_t *tail,
                                        uint32_t closed) {
    ets_chunk *chunk = state->chunk;
    ets_position *position = &state->header->position;
    SETTLE(chunk);
    uint64_t duration = end - span->start, advance = end - position->time;
    size_t too_wide = excess(duration, ETS_SHORT_DURATION_BITS) | (size_t)(advance >> 32);
    word_pair tags = load_pair(span, offsetof(ets_open_span, identity));
    uint32_t identity = tags.first, gap;
    uint32_t head = (tags.second & ETS_SPAN_KIND_MASK) | identity << ETS_SHORT_IDENTITY_SHIFT;
    too_wide |= identity >> ETS_SHORT_IDENTITY_BITS;
    if (__builtin_sub_overflow((uint32_t)advance, (uint32_t)duration, &gap)) {
        gap += (uint32_t)duration;
        head |= ETS_SHORT_FROM_END;
        SETTLE(head);
    }
    if (ETS_UNLIKELY((too_wide | gap >> ETS_SHORT_GAP_BITS) != 0)) {
        return false;
    }
    head |= gap << ETS_SHORT_GAP_SHIFT;
    SETTLE(head);

    word_pair site = load_pair(span, offsetof(ets_open_span, chain));
    word_pair move = subtract_pairs(site, load_pair(position, offsetof(ets_position, chain)));
    uint32_t step = move.second;
    if (ETS_UNLIKELY((move.first | step >> ETS_SHORT_STEP_BITS) != 0)) {
        if (site.first != (uint32_t)ETS_NO_CHAIN || site.second != 0) {
            return false;
        }
        step = ETS_SHORT_OUTSIDE;
        site.second = (uint32_t)position->instruction;
    }
    uint32_t value = step | (uint32_t)duration << ETS_SHORT_DURATION_SHIFT;
    position->instruction = (int32_t)site.second;
    position->time = end;
    *(ets_stored_int *)tail = (int64_t)((uint64_t)value << 32 | head);
    state->tail = tail + SHORT_SIZE;
    if (closed) {
        state->top = span;
    }
    ets_publish(&chunk->fill, chunk->fill + ETS_FILL_OF_BYTES(SHORT_SIZE) - closed);
    return true;
}

ETS_ALWAYS_INLINE ets_span_record *reserve_long_span(ets_state *state, const ets_open_span *span) {
    return ets_reserve(state, span->handle & ETS_SPAN_KIND_MASK, sizeof(ets_span_record));
}

void ets_write_span(ets_state *state, ets_open_span *span, uint64_t end) {
    if (ETS_UNLIKELY(!ets_make_room(state, SHORT_SIZE) ||
                     !write_short_span(state, span, end, state->tail, 0))) {
        ets_finish_long_span(state, reserve_long_span(state, span), sizeof(ets_span_record), span, end, 0);
    }
}

/* Ends the last open span at the time last read. */
ETS_NEVER_INLINE static void close_long(ets_state *state) {
    ets_span_record *record = reserve_long_span(state, state->top - 1);
    ets_finish_long_span(state, record, sizeof *record, state->top - 1, state->now, 1);
}

void ets_span_end(ets_recorder *recorder, ets_span span) {
    ets_state *state = ets_state_of(recorder);
    ets_open_span *top = state->top;
    uint8_t *tail = state->tail, *tail_limit = state->tail_limit;
    if (top == state->stack) {
        return;
    }
    if (ETS_UNLIKELY(top[-1].handle != span)) {
        if (!ets_raise_span(state, span)) {
            return;
        }
        top = state->top; /* Unchanged, but it lets the usual case run through with no jump. */
    }
    uint64_t end = ets_read_clock(state);
    if (ETS_UNLIKELY(tail == tail_limit)) {
        if (!state->next_chunk(state, SHORT_SIZE)) {
            close_long(state);
            return;
        }
        top = state->top; /* The journal may have moved. */
        tail = state->tail;
    }
    ets_open_span *slot = top - 1;
    SETTLE(slot);
    if (ETS_UNLIKELY(!write_short_span(state, slot, end, tail, 1))) {
        close_long(state);
    }
}
