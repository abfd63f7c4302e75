/* What is inside an ets_recorder, and the calls that the recorder's files share. */
#ifndef ETS_RECORD_STATE_H
#define ETS_RECORD_STATE_H

#include <etscope/record.h>

#include "record/portable.h"
#include "record/struct_size.h"

enum {
    ETS_MIN_CHUNK_SIZE = 128,
    ETS_DEFAULT_CHUNK_SIZE = 2048,
    ETS_MAX_CHUNK_SIZE = 1 << 28,
    ETS_MIN_INDEXED_NAMES_SIZE = 1024,
    ETS_RUN_MISSED = 0x100
};

typedef struct ets_state ets_state;

/* A policy: leaves the newest chunk for one with room for a record of `size` bytes, or returns false. It may
 * move the whole journal. */
typedef bool (*ets_next_chunk_fn)(ets_state *state, size_t size);

/* A state of all zeros records nothing. Fields that the hot path uses together are neighbours, which a
 * 32-bit Arm loads in pairs: see `make footprint` after moving one. */
struct ETS_OVERLAY ets_state {
    void *clock_context;
    uint64_t (*read_clock)(void *context);
    uint64_t now;
    uint64_t clock_mask;

    uint8_t *tail_limit; /* The end of the newest chunk's room. */
    ets_open_span *stack;
    ets_open_span *top_limit; /* NULL while recording is off. */
    ets_open_span *top;       /* Just past the last open span. */
    uint8_t *tail;            /* Where the next record goes. */
    uint32_t serial;          /* The handle of the last span begun. */
    ets_chunk *chunk;         /* The newest. */
    ets_journal_header *header;
    ets_next_chunk_fn next_chunk;

    uint32_t overhead; /* How many of the newest chunk's 8-byte units are not the first of a span. */
    struct {
        int32_t chain, instruction;
        ets_name name;
    } waiting;    /* The span that is being begun, while room is made for it. */
    uint8_t *end; /* Of the room for chunks. */
    uint32_t names_size;
    uint32_t index_mask; /* 0 until the index is first used. */
    int32_t allocators;  /* In this run. */

    struct {
        ets_name block, method;
        uint32_t flags; /* With ETS_RUN_MISSED, or 0 if there is no such run. */
    } missed_run;       /* The current run, if it began while recording was off. */

    ets_write_fn write; /* Set only in a stream. */
    void *context;      /* For `write`, or else for `next_chunk`. */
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

    /* These two are pointers so that firmware which never switches or grows links neither. */
    void (*after_switch)(ets_state *state); /* Set from a switch of recording until the next event. */
    bool (*grow_names)(ets_state *state);   /* Enlarges the table of names, and may move the journal. */
};

_Static_assert(sizeof(ets_state) <= sizeof(ets_recorder), "the opaque state's size is fixed");

ETS_ALWAYS_INLINE ets_state *ets_state_of(ets_recorder *recorder) {
    return (ets_state *)recorder;
}

ETS_ALWAYS_INLINE const ets_state *ets_const_state_of(const ets_recorder *recorder) {
    return (const ets_state *)recorder;
}

ETS_ALWAYS_INLINE uint8_t *ets_names_of(const ets_state *state) {
    return (uint8_t *)(state->header + 1);
}

ETS_ALWAYS_INLINE ets_chunk *ets_first_chunk(const ets_state *state) {
    return (ets_chunk *)((uint8_t *)state->header + state->header->chunks_offset);
}

ETS_ALWAYS_INLINE uint32_t ets_open_span_count(const ets_state *state) {
    return state->chunk->fill & ETS_FILL_DEPTH_MASK;
}

/* The largest record that could ever fit. */
ETS_ALWAYS_INLINE size_t ets_largest_record(const ets_state *state) {
    size_t in_ring = state->header->chunk_size - sizeof(ets_chunk);
    return state->header->layout == ETS_LAYOUT_RING && in_ring < ETS_MAX_RECORD_SIZE ? in_ring
                                                                                     : ETS_MAX_RECORD_SIZE;
}

ETS_ALWAYS_INLINE uint64_t ets_read_clock(ets_state *state) {
    uint64_t raw = state->read_clock(state->clock_context);
    return state->now += (raw - state->now) & state->clock_mask;
}

ETS_ALWAYS_INLINE bool ets_is_recording(const ets_state *state) {
    return state->top_limit != NULL;
}

/* Whether to record an event that belongs to a run. See switch.c. */
ETS_ALWAYS_INLINE bool ets_takes_event(ets_state *state) {
    if (ETS_UNLIKELY(state->after_switch != NULL)) {
        state->after_switch(state);
    }
    return ets_is_recording(state);
}

/* Where the open spans begin, after a table of names of this size and its index. A board has no index: it has
 * few names, and a search by their lengths takes no longer than a hash would. */
ETS_ALWAYS_INLINE size_t ets_stack_offset_after(size_t names_size) {
    size_t index = names_size / ETS_MIN_INDEXED_NAMES_SIZE * (ETS_MIN_INDEXED_NAMES_SIZE / 4);
    return sizeof(ets_journal_header) + names_size + (ETS_HAS_SYSTEM ? index : 0);
}

/* The spans written so far. */
ETS_ALWAYS_INLINE uint64_t ets_spans_written(const ets_state *state) {
    return state->header->position.spans + (ETS_FILL_BYTES(state->chunk->fill) / 8 - state->overhead);
}

/* Copies `config` with the stop policy; or, if it is too small to read, makes one that will be refused. */
ETS_ALWAYS_INLINE void ets_copy_config(ets_recorder_config *copy, const ets_recorder_config *config) {
    ets_copy_struct(copy, sizeof *copy, config);
    copy->size = config->size < ETS_FIRST_RECORDER_CONFIG_SIZE ? 0 : copy->size;
    copy->policy = ETS_POLICY_STOP;
}

/* The chunk size that a ring or a stream was asked for. */
ETS_ALWAYS_INLINE size_t ets_wanted_chunk_size(const ets_recorder_config *config) {
    return config->chunk_size < ETS_MIN_CHUNK_SIZE ? ETS_DEFAULT_CHUNK_SIZE : config->chunk_size;
}

/* ets_read_clock(), out of line. */
uint64_t ets_take_time(ets_state *state);

/* Leaves the newest chunk for `chunk`, which has `size` bytes. Returns true, for a policy to pass on. */
bool ets_open_chunk(ets_state *state, ets_chunk *chunk, size_t size, uint32_t sequence);

/* The same, for a chunk that takes what room there is from the newest one's last record to `end`. */
ETS_ALWAYS_INLINE bool ets_open_chunk_at_tail(ets_state *state) {
    size_t room = ets_smaller((size_t)(state->end - state->tail), ETS_MAX_CHUNK_SIZE);
    return ets_open_chunk(state, (ets_chunk *)state->tail, ETS_ROUND_DOWN_8(room),
                          state->header->sequence + 1);
}

/* The stop policy, whose next chunk takes what room there is before `end`; and the ring. */
bool ets_next_chunk_in_line(ets_state *state, size_t size);
bool ets_next_chunk_in_ring(ets_state *state, size_t size);

/* Whether a record of `size` bytes, a multiple of 8 and at most ets_largest_record(), now fits. */
ETS_ALWAYS_INLINE bool ets_make_room(ets_state *state, size_t size) {
    return (size_t)(state->tail_limit - state->tail) >= size || state->next_chunk(state, size);
}

/* Gives room for such a record, with its head written. Nothing is visible until ets_commit(). With no room it
 * gives NULL, and since the stop policy keeps only the first events, it never gives any again. */
void *ets_reserve(ets_state *state, uint32_t kind, size_t size);

/* Shows `size` bytes of records and forgets the last `closed` open spans, in one store. */
void ets_commit(ets_state *state, size_t size, uint32_t closed);

/* Whether an entry of `length` bytes fits the table of names with `spare` bytes left over, after the table
 * has grown if it can. That may move the journal. */
bool ets_make_name_room(ets_state *state, size_t length, size_t spare);

/* Gives room in the table of names for an entry of `length` bytes, with its length and its terminator
 * written. Nothing is visible until ets_commit_name(). With no room it counts a lost name and gives NULL. */
ETS_ALWAYS_INLINE ets_word *ets_reserve_name(ets_state *state, size_t length) {
    size_t size = ETS_NAME_ENTRY_SIZE(length);
    if (size > state->names_size - state->header->names_used) {
        state->header->lost_names++;
        return NULL;
    }
    ets_word *entry = (ets_word *)(ets_names_of(state) + state->header->names_used);
    entry[0] = (uint32_t)length;
    entry[size / 4 - 1] = 0;
    return entry;
}

ETS_ALWAYS_INLINE ets_name ets_commit_name(ets_state *state, size_t length) {
    uint32_t offset = state->header->names_used;
    ets_publish(&state->header->names_used, offset + (uint32_t)ETS_NAME_ENTRY_SIZE(length));
    return ETS_NAME_AT_OFFSET(offset);
}

/* Moves an open span to the top of the stack. False if it is not open. */
bool ets_raise_span(ets_state *state, ets_span span);

/* Records a span that was never open, in the shortest form that holds it. Its `handle` is its kind. */
void ets_write_span(ets_state *state, ets_open_span *span, uint64_t end);

/* Counts a span as lost, and forgets the last `closed` open spans. */
void ets_lose_span(ets_state *state, uint32_t closed);

/* Fills and commits a reserved span record, or loses the span if `record` is NULL. */
ETS_ALWAYS_INLINE void ets_finish_long_span(ets_state *state, ets_span_record *record, size_t size,
                                            const ets_open_span *span, uint64_t end, uint32_t closed) {
    if (record == NULL) {
        ets_lose_span(state, closed);
        return;
    }
    ets_position *position = &state->header->position;
    record->end = position->time = end;
    record->identity = span->identity;
    record->start = span->start;
    *(ets_stored_int *)&record->chain = *(ets_stored_int *)&position->chain = *(const ets_stored_int *)span;
    state->overhead--;
    ets_commit(state, size, closed);
}

/* Fills `copy` as the header of a journal that has only the used names and open spans. */
void ets_pack_header(const ets_state *state, ets_journal_header *copy);

/* Zeroes a reserved record's last 8 bytes, so that padding never shows what the memory held before. */
ETS_ALWAYS_INLINE void ets_clear_padding(void *record, size_t size) {
    *(ets_stored_int *)((uint8_t *)record + size - 8) = 0;
}

#endif
