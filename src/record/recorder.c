/* Laying out a journal, and moving from chunk to chunk. */
#include "record/attached.h"
#include "record/state.h"

enum {
    DEFAULT_NAMES_LIMIT = 64 * 1024,
    SMALL_MEMORY = 8 * 1024,
    SMALL_DEPTH = 4,
    DEFAULT_DEPTH = 32
};

_Static_assert(ETS_POLICY_STOP - ETS_LAYOUT_LINEAR == 0 && ETS_POLICY_RING - ETS_LAYOUT_RING == 0,
               "a policy's number is its layout's");

ETS_NEVER_INLINE uint64_t ets_take_time(ets_state *state) {
    return ets_read_clock(state);
}

uint64_t ets_recorder_now(ets_recorder *recorder) {
    ets_state *state = ets_state_of(recorder);
    return state->read_clock == NULL ? 0 : ets_take_time(state);
}

/* The sequence goes first, which takes a ring's oldest chunk out of the journal before it is torn, and the
 * header learns of the chunk last. */
ETS_NEVER_INLINE static void start_chunk(ets_state *state, ets_chunk *chunk, size_t size, uint32_t sequence) {
    ets_journal_header *header = state->header;
    ets_publish_first(&chunk->sequence, sequence);
    chunk->magic = ETS_CHUNK_MAGIC;
    chunk->check = state->overhead = 0;
    state->chunk = chunk;
    state->fill_limit = ETS_FILL_OF_BYTES(size - sizeof *chunk);
    chunk->fill = state->fill &= ETS_FILL_DEPTH_MASK;
    const ets_stored_int *from = (const ets_stored_int *)&header->position;
    volatile ets_stored_int *to = (ets_stored_int *)&chunk->position;
#pragma GCC unroll 6
    for (size_t i = 0; i < sizeof(ets_position) / sizeof *to; i++) {
        to[i] = from[i];
    }
    ets_publish(&header->sequence, sequence);
}

ETS_ALWAYS_INLINE void open_next_chunk(ets_state *state, ets_chunk *chunk, size_t size) {
    ets_journal_header *header = state->header;
    header->position.spans = ets_spans_written(state);
    start_chunk(state, chunk, size, header->sequence + 1);
}

void ets_open_chunk(ets_state *state, ets_chunk *chunk, size_t size) {
    open_next_chunk(state, chunk, size);
}

ETS_ALWAYS_INLINE ets_chunk *first_chunk(const ets_state *state) {
    return (ets_chunk *)((uint8_t *)state->header + state->header->chunks_offset);
}

static bool next_chunk_in_ring(ets_state *state, size_t size) {
    (void)size;
    ets_journal_header *header = state->header;
    size_t chunk_size = header->chunk_size;
    uint8_t *next = (uint8_t *)state->chunk + chunk_size;
    if ((size_t)(state->end - next) < chunk_size) {
        next = (uint8_t *)first_chunk(state);
        if (header->ring_chunks == 0) {
            header->ring_chunks = header->sequence + 1;
        }
    }
    open_next_chunk(state, (ets_chunk *)next, chunk_size);
    return true;
}

bool ets_next_chunk_in_line(ets_state *state, size_t size) {
    uint8_t *next = ets_chunk_tail(state);
    size_t room = (size_t)(state->end - next);
    if (state->header->stopped_at != 0 || room < sizeof(ets_chunk) + size) {
        return false;
    }
    ets_open_chunk(state, (ets_chunk *)next, ets_smaller(room, ETS_MAX_CHUNK_SIZE) >> 3 << 3);
    return true;
}

ETS_ALWAYS_INLINE bool make_room(ets_state *state, size_t size) {
    return ets_has_room(state, size) || (state->next_chunk != NULL && state->next_chunk(state, size));
}

bool ets_make_room(ets_state *state, size_t size) {
    return make_room(state, size);
}

void *ets_reserve(ets_state *state, uint32_t kind, size_t size) {
    if (!make_room(state, size)) {
        if (state->header->stopped_at == 0) {
            state->header->stopped_at = (uint8_t)kind;
        }
        state->fill_limit = 0;
        return NULL;
    }
    state->overhead += (uint32_t)size / 8;
    ets_word *record = ets_chunk_tail(state);
    *record = ETS_RECORD_HEAD(kind, size);
    return record;
}

void ets_commit(ets_state *state, size_t size, uint32_t closed) {
    state->top -= closed;
    ets_set_fill(state, state->fill + ETS_FILL_OF_BYTES(size) - closed);
}

ETS_ALWAYS_INLINE bool is_valid_config(const ets_recorder_config *config) {
    return config->size >= sizeof *config && config->policy <= ETS_POLICY_RING && config->memory != NULL &&
           config->clock.read != NULL && config->clock.bits <= 64 && config->max_depth <= ETS_MAX_DEPTH &&
           (config->names_size | config->chunk_size) < ETS_MAX_CHUNK_SIZE;
}

ETS_ALWAYS_INLINE void describe_recording(ets_state *state, ets_journal_header *header,
                                          const ets_recorder_config *config) {
    header->version = ETS_JOURNAL_VERSION;
    header->size = sizeof *header;
    header->clock_id = (uint8_t)config->clock.id;
    header->track = (uint16_t)config->track;
    header->ticks_per_second = config->clock.ticks_per_second;
    header->unix_time_ns = config->unix_time_ns;
    header->recording_id = config->recording_id;
    state->read_clock = config->clock.read;
    state->clock_context = config->clock.context;
    uint32_t top_word = UINT32_MAX >> (-config->clock.bits & 31);
    state->clock_mask = config->clock.bits - 1 < 32 ? top_word : (uint64_t)top_word << 32 | UINT32_MAX;
    header->origin = header->position.time = ets_take_time(state);
}

ETS_NEVER_INLINE static ets_status lay_out_journal(ets_state *state, const ets_recorder_config *config) {
    size_t size = config->memory_size, names = config->names_size, depth = config->max_depth;
    names = ETS_ALIGN_8(names != 0 ? names : ets_smaller(size / 8, DEFAULT_NAMES_LIMIT));
    depth = depth != 0 ? depth : size < SMALL_MEMORY ? SMALL_DEPTH : DEFAULT_DEPTH;
    size_t index = names / ETS_MIN_INDEXED_NAMES_SIZE * (ETS_MIN_INDEXED_NAMES_SIZE / 4);
    size_t stack = sizeof(ets_journal_header) + names + index, chunks = stack + depth * sizeof(ets_open_span);
    uint8_t *memory = (uint8_t *)config->memory + (-(uintptr_t)config->memory & 7);
    uint8_t *end = (uint8_t *)config->memory + size;
    /* A ring needs two chunks, so that one stays whole while the other is reopened. */
    uint32_t policy = config->policy;
    if (size < chunks + 8 + ((size_t)ETS_MIN_CHUNK_SIZE << policy)) {
        return ETS_FULL;
    }
    size_t chunk_size = (size_t)(end - memory) - chunks, most = ETS_MAX_CHUNK_SIZE;
    if (ETS_HAS_SYSTEM) {
        state->next_chunk = ets_next_chunk_in_line;
    }
    if (policy == ETS_POLICY_RING) {
        state->next_chunk = next_chunk_in_ring;
        chunk_size /= 2;
        most = config->chunk_size < ETS_MIN_CHUNK_SIZE ? ETS_DEFAULT_CHUNK_SIZE : config->chunk_size;
    }
    ets_journal_header *header = state->header = (ets_journal_header *)memory;
    ets_clear_words(header, sizeof *header);
    header->layout = (uint8_t)policy;
    header->stack_offset = (uint32_t)stack;
    header->chunks_offset = (uint32_t)chunks;
    header->chunk_size = (uint32_t)ets_smaller(chunk_size, most) >> 3 << 3;
    state->stack = state->top = (ets_open_span *)(memory + stack);
    state->top_limit = (ets_open_span *)(memory + chunks);
    state->end = end;
    state->names_size = (uint32_t)names;
    state->serial = ETS_KIND_SPAN;
    describe_recording(state, header, config);
    start_chunk(state, (ets_chunk *)state->top_limit, header->chunk_size, 0);
    header->magic[1] = ETS_JOURNAL_MAGIC_1;
    ets_publish(&header->magic[0], ETS_JOURNAL_MAGIC_0);
    return ETS_OK;
}

ets_status ets_recorder_init(ets_recorder *recorder, const ets_recorder_config *config) {
    ets_state *state = ets_state_of(recorder);
    ets_clear_words(state, sizeof *state);
    return is_valid_config(config) ? lay_out_journal(state, config) : ETS_INVALID_ARGUMENT;
}

void ets_recorder_reset(ets_recorder *recorder) {
    ets_state *state = ets_state_of(recorder);
    ets_journal_header *header = state->header;
    if (header == NULL) {
        return;
    }
    ets_publish_first(&header->sequence, 0);
    header->ring_chunks = state->write != NULL;
    header->ended_run = header->flags = header->stopped_at = 0;
    header->lost_spans = header->lost_values = header->lost_logs = header->lost_names = 0;
    ets_clear_words(&header->position, sizeof header->position);
    ets_clear_words(&state->policy, sizeof state->policy);
    header->position.time = state->now;
    state->fill = 0;
    state->top = state->stack;
    state->allocators = 0;
    start_chunk(state, first_chunk(state), header->chunk_size, 0);
}

void ets_recorder_set_enabled(ets_recorder *recorder, bool enabled) {
    ets_state *state = ets_state_of(recorder);
    state->top_limit = enabled && state->header != NULL ? (ets_open_span *)first_chunk(state) : NULL;
}

bool ets_recorder_is_enabled(const ets_recorder *recorder) {
    return ets_is_recording(ets_const_state_of(recorder));
}

void ets_recorder_set_fingerprint(ets_recorder *recorder, uint64_t fingerprint) {
    ets_journal_header *header = ets_state_of(recorder)->header;
    if (header != NULL) {
        header->fingerprint = fingerprint;
    }
}

void ets_recorder_mark_attached(ets_recorder *recorder) {
    ets_state *state = ets_state_of(recorder);
    if (ets_is_recording(state)) {
        state->header->flags |= ETS_JOURNAL_ATTACHED;
    }
}
