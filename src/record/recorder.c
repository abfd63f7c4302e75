/* Laying out a journal, and moving from chunk to chunk. */
#include "record/state.h"

enum {
    DEFAULT_NAMES_LIMIT = 64 * 1024,
    SMALL_MEMORY = 8 * 1024,
    SMALL_DEPTH = 4,
    DEFAULT_DEPTH = 32
};

ETS_NEVER_INLINE void ets_copy_words(void *to, const void *from, size_t size) {
    for (size_t i = 0; i < size / 4; i++) {
        ((volatile ets_word *)to)[i] = from == NULL ? 0 : ((const ets_word *)from)[i];
    }
}

ETS_NEVER_INLINE uint64_t ets_recorder_now(ets_recorder *recorder) {
    ets_state *state = ets_state_of(recorder);
    return state->read_clock == NULL ? 0 : ets_read_clock(state);
}

static size_t smaller(size_t a, size_t b) {
    return a < b ? a : b;
}

/* The sequence goes first, which takes a ring's oldest chunk out of the journal before it is torn, and the
 * header learns of the chunk last. */
ETS_NEVER_INLINE static void open_chunk(ets_state *state, ets_chunk *chunk, uint32_t sequence, size_t size) {
    ets_publish_first(&chunk->sequence, sequence);
    chunk->magic = ETS_CHUNK_MAGIC;
    chunk->check = 0;
    state->chunk = chunk;
    ets_set_fill(state, state->fill & ETS_FILL_DEPTH_MASK);
    ets_copy_words(&chunk->position, &state->header->position, sizeof chunk->position);
    state->fill_limit = ETS_FILL_OF_BYTES(size - sizeof *chunk);
    ets_publish(&state->header->sequence, sequence);
}

static ets_chunk *first_chunk(const ets_state *state) {
    return (ets_chunk *)((uint8_t *)state->header + state->header->chunks_offset);
}

bool ets_next_chunk(ets_state *state, size_t size) {
    size_t needed = size + sizeof(ets_chunk);
    size_t chunk_size = state->header->chunk_size;
    bool is_ring = state->header->layout == ETS_LAYOUT_RING;
    if ((state->header->flags & ETS_JOURNAL_FULL) != 0 || (is_ring && needed > chunk_size)) {
        return false;
    }
    if (state->before_chunk != NULL) {
        state->before_chunk(state, size);
    }
    ets_journal_header *header = state->header;
    uint8_t *next = is_ring ? (uint8_t *)state->chunk + chunk_size : ets_chunk_tail(state);
    size_t room = (size_t)(state->end - next);
    if (!is_ring) {
        if (room < needed) {
            return false;
        }
        chunk_size = needed > chunk_size ? needed : smaller(chunk_size, room);
    } else if (room < chunk_size) {
        if (header->ring_chunks == 0) {
            header->ring_chunks = header->sequence + 1;
        }
        next = (uint8_t *)first_chunk(state);
    }
    header->position.spans = ets_spans_written(state);
    open_chunk(state, (ets_chunk *)next, header->sequence + 1, chunk_size);
    return true;
}

void *ets_reserve(ets_state *state, uint32_t kind, size_t size) {
    uint32_t fill = state->fill & ~ETS_FILL_DEPTH_MASK;
    if (fill + ETS_FILL_OF_BYTES(size) > state->fill_limit && !ets_next_chunk(state, size)) {
        return NULL;
    }
    ets_word *record = ets_chunk_tail(state);
    *record = ETS_RECORD_HEAD(kind, size);
    return record;
}

void ets_commit(ets_state *state, uint32_t closed) {
    uint32_t head = *(ets_word *)ets_chunk_tail(state);
    uint32_t size = ETS_RECORD_SIZE(head);
    state->header->position.spans -= size / 8 - (ETS_RECORD_KIND(head) < ETS_KIND_RUN);
    ets_set_fill(state, state->fill + ETS_FILL_OF_BYTES(size) - closed);
}

void ets_stop(ets_state *state, uint8_t flags) {
    ets_journal_header *header = state->header;
    if (header->layout == ETS_LAYOUT_LINEAR && (header->flags & ETS_JOURNAL_FULL) == 0) {
        header->flags |= flags | ETS_JOURNAL_FULL;
        state->fill_limit = 0;
    }
}

static void describe_recording(ets_state *state, const ets_recorder_config *config) {
    ets_journal_header *header = state->header;
    uint32_t bits = config->clock.bits == 0 ? 64 : config->clock.bits;
    uint64_t mask = 0;
    for (uint32_t i = 0; i < bits; i++) { /* A 64-bit shift would need the compiler's library. */
        mask += mask + 1;
    }
    state->read_clock = config->clock.read;
    state->clock_context = config->clock.context;
    state->clock_mask = mask;
    header->version = ETS_JOURNAL_VERSION;
    header->size = sizeof *header;
    header->clock_id = (uint8_t)config->clock.id;
    header->clock_bits = (uint8_t)bits;
    header->track = config->track;
    header->ticks_per_second = config->clock.ticks_per_second;
    header->unix_time_ns = config->unix_time_ns;
    header->recording_id = config->recording_id;
    header->origin = header->position.time = ets_recorder_now((ets_recorder *)state);
}

ets_status ets_state_init(ets_state *state, const ets_recorder_config *config, uint32_t policy) {
    ets_copy_words(state, NULL, sizeof *state);
    if (config->size < sizeof *config || policy > ETS_POLICY_STREAM || config->memory == NULL ||
        config->clock.read == NULL || config->clock.bits > 64 || config->max_depth > ETS_MAX_DEPTH ||
        config->names_size > ETS_MAX_NAMES_SIZE || config->chunk_size >= ETS_MAX_RECORD_SIZE) {
        return ETS_INVALID_ARGUMENT;
    }
    size_t size = config->memory_size;
    size_t names = config->names_size != 0 ? config->names_size : smaller(size / 8, DEFAULT_NAMES_LIMIT);
    names = ETS_ALIGN_8(names);
    size_t depth = size < SMALL_MEMORY ? SMALL_DEPTH : DEFAULT_DEPTH;
    depth = config->max_depth != 0 ? config->max_depth : depth;
    size_t stack = sizeof(ets_journal_header) + names;
    stack += names < ETS_MIN_INDEXED_NAMES_SIZE ? 0 : names / 32 * 8;
    size_t chunks = stack + depth * sizeof(ets_open_span);
    size_t skipped = -(uintptr_t)config->memory & 7;
    size_t room = size < skipped + chunks ? 0 : (size - skipped - chunks) >> 3 << 3;

    /* A ring needs two chunks, so that one stays whole while the other is reopened. */
    size_t is_ring = policy == ETS_POLICY_RING;
    size_t chunk_size = config->chunk_size;
    if (chunk_size == 0) {
        chunk_size = smaller(room >> 2 * is_ring, ETS_DEFAULT_CHUNK_SIZE);
    }
    chunk_size = chunk_size < ETS_MIN_CHUNK_SIZE ? ETS_MIN_CHUNK_SIZE : chunk_size >> 3 << 3;
    if (room >> is_ring < chunk_size) {
        return ETS_FULL;
    }

    uint8_t *memory = (uint8_t *)config->memory + skipped;
    ets_journal_header *header = state->header = (ets_journal_header *)memory;
    ets_copy_words(header, NULL, sizeof *header);
    header->layout = policy == ETS_POLICY_STOP ? ETS_LAYOUT_LINEAR : ETS_LAYOUT_RING;
    header->stack_offset = (uint32_t)stack;
    header->chunks_offset = (uint32_t)chunks;
    header->chunk_size = (uint32_t)chunk_size;
    state->stack = (ets_open_span *)(memory + stack);
    state->end = memory + chunks + room;
    state->names_size = (uint32_t)names;
    state->depth_limit = state->max_depth = (uint8_t)depth;
    describe_recording(state, config);
    open_chunk(state, (ets_chunk *)(memory + chunks), 0, chunk_size);
    header->magic[1] = ETS_JOURNAL_MAGIC_1;
    ets_publish(&header->magic[0], ETS_JOURNAL_MAGIC_0);
    return ETS_OK;
}

ets_status ets_recorder_init(ets_recorder *recorder, const ets_recorder_config *config) {
    uint32_t policy = config->policy;
    return ets_state_init(ets_state_of(recorder), config, policy == ETS_POLICY_STREAM ? UINT32_MAX : policy);
}

void ets_state_move(ets_state *state, uintptr_t old_address, void *memory, size_t size) {
    uint8_t *start = memory;
    state->header = memory;
    state->stack = (ets_open_span *)(start + state->header->stack_offset);
    state->chunk = (ets_chunk *)(start + ((uintptr_t)state->chunk - old_address));
    state->end = start + size;
}

void ets_recorder_reset(ets_recorder *recorder) {
    ets_state *state = ets_state_of(recorder);
    ets_journal_header *header = state->header;
    if (header == NULL) {
        return;
    }
    ets_publish_first(&header->sequence, 0);
    header->ring_chunks = 0;
    header->flags = 0;
    header->lost_spans = header->lost_values = header->lost_logs = header->lost_names = 0;
    ets_copy_words(&header->position, NULL, sizeof header->position);
    ets_copy_words(&state->policy, NULL, sizeof state->policy);
    header->position.time = state->now;
    state->fill = 0;
    state->allocators = 0;
    /* A hook that rations the room must be asked before the first record, too. */
    bool rationed = state->before_chunk != NULL && state->write == NULL;
    open_chunk(state, first_chunk(state), 0, rationed ? sizeof(ets_chunk) : header->chunk_size);
}

void ets_recorder_set_enabled(ets_recorder *recorder, bool enabled) {
    ets_state *state = ets_state_of(recorder);
    state->depth_limit = enabled ? state->max_depth : 0;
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
