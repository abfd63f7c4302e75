/* Laying out a journal, emptying it, and the settings that last for a recording. */
#include "record/state.h"

enum {
    DEFAULT_NAMES_LIMIT = 64 * 1024,
    SMALL_MEMORY = 8 * 1024,
    SMALL_DEPTH = 4,
    DEFAULT_DEPTH = 32
};

ETS_NEVER_INLINE uint64_t ets_take_time(ets_state *state) {
    return ets_read_clock(state);
}

uint64_t ets_recorder_now(ets_recorder *recorder) {
    ets_state *state = ets_state_of(recorder);
    return state->read_clock == NULL ? 0 : ets_take_time(state);
}

ETS_ALWAYS_INLINE bool is_valid_config(const ets_recorder_config *config) {
    return config->size >= ETS_FIRST_RECORDER_CONFIG_SIZE && config->policy <= ETS_POLICY_RING &&
           config->memory != NULL && config->clock.read != NULL && config->clock.bits <= 64 &&
           config->max_depth <= ETS_MAX_DEPTH && config->track <= UINT16_MAX &&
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

/* Divides the memory into the header, the names with their index, the open spans and the chunks. False if it
 * is too small. */
ETS_ALWAYS_INLINE bool divide_memory(ets_state *state, const ets_recorder_config *config) {
    size_t size = config->memory_size, names = config->names_size, depth = config->max_depth;
    names = ETS_ALIGN_8(names != 0 ? names : ets_smaller(size / 8, DEFAULT_NAMES_LIMIT));
    depth = depth != 0 ? depth : size < SMALL_MEMORY ? SMALL_DEPTH : DEFAULT_DEPTH;
    size_t stack = ets_stack_offset_after(names), chunks = stack + depth * sizeof(ets_open_span);
    /* A ring needs two chunks, so that one stays whole while the other is reopened. */
    if (size < chunks + 8 + (size_t)ETS_MIN_CHUNK_SIZE * (config->policy == ETS_POLICY_RING ? 2 : 1)) {
        return false;
    }
    uint8_t *memory = (uint8_t *)config->memory + (-(uintptr_t)config->memory & 7);
    state->end = (uint8_t *)config->memory + size;
    state->names_size = (uint32_t)names;
    state->stack = state->top = (ets_open_span *)(memory + stack);
    state->top_limit = (ets_open_span *)(memory + chunks);
    ets_journal_header *header = state->header = (ets_journal_header *)memory;
    ets_clear_words(header, sizeof *header);
    header->stack_offset = (uint32_t)stack;
    header->chunks_offset = (uint32_t)chunks;
    return true;
}

ETS_ALWAYS_INLINE void set_policy(ets_state *state, ets_journal_header *header,
                                  const ets_recorder_config *config) {
    size_t room = (size_t)(state->end - (uint8_t *)state->top_limit), most = ETS_MAX_CHUNK_SIZE;
    state->next_chunk = ets_next_chunk_in_line;
    if (config->policy == ETS_POLICY_RING) {
        header->layout = ETS_LAYOUT_RING;
        state->next_chunk = ets_next_chunk_in_ring;
        room /= 2;
        most = ets_wanted_chunk_size(config);
    }
    header->chunk_size = (uint32_t)ETS_ROUND_DOWN_8(ets_smaller(room, most));
}

/* It follows itself, as a chunk with no records and no open spans. */
ETS_ALWAYS_INLINE void open_first_chunk(ets_state *state, const ets_journal_header *header,
                                        ets_chunk *chunk) {
    state->chunk = chunk;
    chunk->fill = 0;
    ets_open_chunk(state, chunk, header->chunk_size, 0);
}

ets_status ets_recorder_init(ets_recorder *recorder, const ets_recorder_config *config) {
    ets_state *state = ets_state_of(recorder);
    ets_clear_words(state, sizeof *state);
    if (!is_valid_config(config)) {
        return ETS_INVALID_ARGUMENT;
    }
    if (!divide_memory(state, config)) {
        return ETS_FULL;
    }
    ets_journal_header *header = state->header;
    state->serial = ETS_KIND_SPAN;
    set_policy(state, header, config);
    describe_recording(state, header, config);
    open_first_chunk(state, header, (ets_chunk *)state->top_limit);
    header->magic[1] = ETS_JOURNAL_MAGIC_1;
    ets_publish(&header->magic[0], ETS_JOURNAL_MAGIC_0);
    return ETS_OK;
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
    state->top = state->stack;
    state->allocators = 0;
    state->overhead = 0;
    open_first_chunk(state, header, ets_first_chunk(state));
}

void ets_recorder_set_fingerprint(ets_recorder *recorder, uint64_t fingerprint) {
    ets_journal_header *header = ets_state_of(recorder)->header;
    if (header != NULL) {
        header->fingerprint = fingerprint;
    }
}
