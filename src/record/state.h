/* What is inside an ets_recorder, and the calls that the recorder's files share. */
#ifndef ETS_RECORD_STATE_H
#define ETS_RECORD_STATE_H

#include <etscope/record.h>

#include "record/layout.h"

#define ETS_ALWAYS_INLINE static inline __attribute__((always_inline))
#define ETS_NEVER_INLINE __attribute__((noinline))
#define ETS_UNLIKELY(condition) __builtin_expect(!!(condition), 0)

/* A 64-bit machine with a C library, whose string functions beat any loop. Elsewhere they cost flash. */
#define ETS_HAS_FAST_LIBRARY (__STDC_HOSTED__ && UINTPTR_MAX > UINT32_MAX)

enum {
    ETS_MIN_CHUNK_SIZE = 128,
    ETS_DEFAULT_CHUNK_SIZE = 4096,
    ETS_MIN_INDEXED_NAMES_SIZE = 1024,
    ETS_MAX_NAMES_SIZE = 1 << 28
};

typedef struct ets_state ets_state;

/* A state of all zeros records nothing. */
struct ETS_OVERLAY ets_state {
    uint64_t (*read_clock)(void *context);
    void *clock_context;
    uint64_t now;
    uint64_t clock_mask;

    uint32_t fill;        /* What the chunk's `fill` was last set to. */
    uint32_t fill_limit;  /* A record fits if `fill` stays within this, depth aside. */
    uint32_t depth_limit; /* 0 while recording is off. */
    uint32_t serial;      /* Of the last span begun, shifted past the span kind. */
    ets_open_span *stack;
    ets_chunk *chunk;
    ets_journal_header *header;
    uint8_t *end; /* Of the room for chunks. */

    uint32_t names_size;
    uint32_t index_mask; /* 0 until the index is first used. */
    int32_t allocators;  /* In this run. */
    uint8_t max_depth;

    /* Called before a new chunk is opened for a record of `size` bytes. It may send the old one, change
     * `end`, or move the whole journal with ets_state_move(). */
    void (*before_chunk)(ets_state *state, size_t size);
    ets_write_fn write; /* Set only in a stream. */
    void *context;      /* For `write`, or else for `before_chunk`. */
    union {
        struct {
            uint64_t refused_spans;
            uint32_t refused_values;
            uint32_t refused_logs;
            uint32_t names_sent;
            uint32_t bytes_until_header;
            bool refused;
        } stream;
        size_t etdump_cost; /* Of the chunks before the newest. */
    } policy;
};

_Static_assert(sizeof(ets_state) + 16 <= sizeof(ets_recorder), "the opaque state keeps room to spare");

ETS_ALWAYS_INLINE ets_state *ets_state_of(ets_recorder *recorder) {
    return (ets_state *)recorder;
}

ETS_ALWAYS_INLINE const ets_state *ets_const_state_of(const ets_recorder *recorder) {
    return (const ets_state *)recorder;
}

/* Stores a word only after all that was written before it. A reader is another processor only where
 * there is an operating system; on a microcontroller it is a debugger or a fault handler. */
ETS_ALWAYS_INLINE void ets_publish(ets_word *place, uint32_t value) {
#if defined(__unix__) || defined(__APPLE__)
    __atomic_store_n(place, value, __ATOMIC_RELEASE);
#else
    __atomic_signal_fence(__ATOMIC_SEQ_CST);
    *(volatile ets_word *)place = value;
#endif
}

/* The same, and also before all that is written after it. */
ETS_ALWAYS_INLINE void ets_publish_first(ets_word *place, uint32_t value) {
    ets_publish(place, value);
#if defined(__aarch64__)
    __asm__ volatile("dmb ishst" ::: "memory");
#elif defined(__unix__) && !defined(__x86_64__)
    __sync_synchronize();
#else
    __atomic_signal_fence(__ATOMIC_SEQ_CST);
#endif
}

ETS_ALWAYS_INLINE void ets_set_fill(ets_state *state, uint32_t fill) {
    state->fill = fill;
    ets_publish(&state->chunk->fill, fill);
}

ETS_ALWAYS_INLINE uint64_t ets_read_clock(ets_state *state) {
    uint64_t raw = state->read_clock(state->clock_context);
    return state->now += (raw - state->now) & state->clock_mask;
}

ETS_ALWAYS_INLINE bool ets_is_recording(const ets_state *state) {
    return state->depth_limit != 0;
}

/* Where the next record goes. */
ETS_ALWAYS_INLINE void *ets_chunk_tail(const ets_state *state) {
    return (uint8_t *)(state->chunk + 1) + ETS_FILL_BYTES(state->fill);
}

/* The spans written so far. */
ETS_ALWAYS_INLINE uint64_t ets_spans_written(const ets_state *state) {
    return state->header->position.spans + ETS_FILL_BYTES(state->fill) / 8;
}

/* ets_recorder_init() with the policy given apart. */
ets_status ets_state_init(ets_state *state, const ets_recorder_config *config, uint32_t policy);

/* Leaves the newest chunk for one with room for `size` bytes. False if there is none. */
bool ets_next_chunk(ets_state *state, size_t size);

/* Gives room for a record of `size` bytes, a multiple of 8, with its head written; or NULL. Nothing is
 * visible until ets_commit(). A caller that then gives up calls ets_stop(). */
void *ets_reserve(ets_state *state, uint32_t kind, size_t size);

/* Shows the reserved record, and forgets the latest `closed` open spans, in one store. */
void ets_commit(ets_state *state, uint32_t closed);

/* A record is lost. The stop policy keeps only the first events, so it takes no more. */
void ets_stop(ets_state *state, uint8_t flags);

/* Writes a record that is a head and one word. */
void ets_write_small(ets_state *state, uint32_t kind, uint32_t value);

/* Opens a span of any kind. */
ets_span ets_open_span_of_kind(ets_state *state, uint32_t identity, int32_t chain, int32_t instruction,
                               uint32_t kind);

/* Moves an open span to the top of the stack and gives it, or NULL if it is not open. */
ets_open_span *ets_raise_span(ets_state *state, ets_span span);

/* Records a finished span in the shortest form that holds it. Its kind is in the low bits of `handle`. */
void ets_write_span(ets_state *state, const ets_open_span *span, uint64_t end, uint32_t closed);

/* Fills and commits a reserved span record. */
void ets_finish_long_span(ets_state *state, ets_span_record *record, const ets_open_span *span, uint64_t end,
                          uint32_t closed);

/* Fills `copy` as the header of a journal that has only the used names and open spans. */
void ets_pack_header(const ets_state *state, ets_journal_header *copy);

/* The journal now lies, whole, at `memory`. */
void ets_state_move(ets_state *state, uintptr_t old_address, void *memory, size_t size);

/* Word by word, in a way that no compiler turns into a call to the C library. NULL `from` gives zeros. */
void ets_copy_words(void *to, const void *from, size_t size);

ETS_ALWAYS_INLINE void ets_copy_bytes(void *to, const void *from, size_t size) {
#if ETS_HAS_FAST_LIBRARY
    if (size != 0) {
        __builtin_memcpy(to, from, size);
    }
#else
    for (size_t i = 0; i < size; i++) {
        ((volatile uint8_t *)to)[i] = ((const uint8_t *)from)[i];
    }
#endif
}

ETS_ALWAYS_INLINE size_t ets_text_length(const char *text) {
#if ETS_HAS_FAST_LIBRARY
    return __builtin_strlen(text);
#else
    size_t length = 0;
    while (((const volatile char *)text)[length] != '\0') {
        length++;
    }
    return length;
#endif
}

/* Zeroes a reserved record's last 8 bytes, so that padding never shows what the memory held before. */
ETS_ALWAYS_INLINE void ets_clear_padding(void *record, size_t size) {
    *(ets_stored_int *)((uint8_t *)record + size - 8) = 0;
}

#endif
