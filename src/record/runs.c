/* Runs, and the small facts that belong to one. */
#include "record/state.h"

static void write_small(ets_state *state, uint32_t kind, uint32_t value) {
    ets_small_record *record = ets_is_recording(state) ? ets_reserve(state, kind, sizeof *record) : NULL;
    if (record != NULL) {
        record->value = value;
        ets_commit(state, sizeof *record, 0);
    }
}

void ets_run_begin(ets_recorder *recorder, ets_name block, ets_name method, uint32_t flags) {
    ets_state *state = ets_state_of(recorder);
    state->missed_run.flags = 0;
    if (!ets_is_recording(state)) {
        state->missed_run.block = block;
        state->missed_run.method = method;
        state->missed_run.flags = flags | ETS_RUN_MISSED;
        return;
    }
    uint32_t open = ets_open_span_count(state);
    ets_position *position = &state->header->position;
    flags = (uint8_t)flags;
    uint64_t elapsed = ets_take_time(state) - position->time;
    ets_run_record *record = NULL;
    if (ETS_HAS_SYSTEM && open == 0 && elapsed <= UINT32_MAX && block == position->block &&
        method == position->method && flags == position->run_flags) {
        write_small(state, ETS_KIND_RUN_AGAIN, (uint32_t)elapsed);
    } else {
        record = ets_reserve(state, ETS_KIND_RUN, sizeof *record);
    }
    ets_journal_header *header = state->header; /* The journal may have moved. */
    position = &header->position;
    position->time = state->now;
    /* `ended_run` has only 16 bits. If it lagged far behind, it would in time match a run that has not ended,
     * so each new run marks the one before it as over. */
    header->ended_run = (uint16_t)position->run++;
    position->block = block;
    position->method = method;
    position->run_flags = flags;
    position->chain = position->instruction = state->allocators = 0;
    if (record != NULL) {
        record->block = block;
        record->method = method;
        record->flags = flags | open << ETS_RUN_ABANDONED_SHIFT;
        record->time = position->time;
    }
    ets_commit(state, record != NULL ? sizeof *record : 0, open);
}

void ets_run_end(ets_recorder *recorder) {
    ets_state *state = ets_state_of(recorder);
    state->missed_run.flags = 0;
    if (state->header != NULL) {
        state->header->ended_run = (uint16_t)state->header->position.run;
    }
}

void ets_run_set_bundled_input(ets_recorder *recorder, int32_t index) {
    write_small(ets_state_of(recorder), ETS_KIND_BUNDLED_INPUT, (uint32_t)index);
}

int32_t ets_record_allocator(ets_recorder *recorder, ets_name name) {
    ets_state *state = ets_state_of(recorder);
    write_small(state, ETS_KIND_ALLOCATOR, name);
    return ets_is_recording(state) && state->allocators < INT32_MAX ? ++state->allocators : 0;
}

static void write_allocation(ets_state *state, uint32_t kind, uint32_t allocator, uint64_t size) {
    if (!ets_is_recording(state)) {
        return;
    }
    ets_allocation_record *record = ets_reserve(state, kind, sizeof *record);
    if (record != NULL) {
        record->allocator = allocator;
        record->size = size;
        ets_commit(state, sizeof *record, 0);
    }
}

void ets_record_allocation(ets_recorder *recorder, int32_t allocator, uint64_t size) {
    write_allocation(ets_state_of(recorder), ETS_KIND_ALLOCATION, (uint32_t)allocator, size);
}

void ets_record_pool_use(ets_recorder *recorder, ets_name pool, uint64_t bytes) {
    write_allocation(ets_state_of(recorder), ETS_KIND_POOL_USE, pool, bytes);
}
