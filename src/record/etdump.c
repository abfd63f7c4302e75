/* A journal's runs as an ETDump. etdump_output.h tells how. */
#include <etscope/record_etdump.h>

#include "record/etdump_output.h"

enum {
    STAGING_SIZE = ETS_HAS_FAST_LIBRARY ? 4096 : 64,
    RUN_TABLE_SIZE = 20,
    BARE_RUN_SIZE = 8,
    BARE_VTABLES_SIZE = offsetof(ets_vtables, third_word),
    ROOT_SIZE = 12 /* Its table, and the length of its vector of runs. */
};

#define ETDUMP_IDENTIFIER 0x30304445U /* "ED00" */

/* The place just before a run's first record. */
typedef struct run_start {
    ets_own_records records;
    uint32_t block;
    bool exists;
    bool lost_start;    /* A ring overwrote it. */
    bool last_lost_end; /* The journal became full during its last run. */
} run_start;

typedef struct run_shape {
    uint32_t allocators;
    uint32_t events;
    uint32_t bundled_input;
    uint64_t events_size;
    bool has_sink;
    bool is_cut;
    bool sizes_vary; /* Not every event is a plain span. */
} run_shape;

typedef struct dump_plan {
    run_start first;
    uint32_t runs;
    bool has_sink;
    bool is_bare;         /* No run has events, allocators or a bundled input, but only a name. */
    bool needs_constants; /* Only a bare dump can do without. */
    uint32_t shared_at;   /* Where the constants lie, or would. */
    uint32_t size;
    ets_dump_trailer trailer; /* Its `magic` is 0 if there is none. */
} dump_plan;

static void copy_run_start(run_start *to, const run_start *from) {
    ets_copy_words(to, from, sizeof *to);
}

/* At the run's end, returns false and leaves `run` at the start of the next. */
static inline bool next_in_run(run_start *run, ets_record *record) {
    run->exists = ets_own_records_next(&run->records, record);
    if (run->exists && record->kind == ETS_KIND_RUN) {
        run->block = run->records.cursor.position.block;
        run->lost_start = false;
        return false;
    }
    return run->exists;
}

static bool uses_sink(const ets_record *value) {
    ets_tensor_cursor tensors;
    ets_tensor_parts tensor;
    for (ets_tensor_cursor_init(&tensors, value); ets_tensor_cursor_next(&tensors, &tensor);) {
        if (tensor.fields.place == ETS_PLACE_SINK) {
            return true;
        }
    }
    return false;
}

/* Moves on to the next run, and returns the size of this one. */
static uint64_t measure_run(run_start *run, run_shape *shape) {
    ets_clear_words(shape, sizeof *shape);
    shape->bundled_input = UINT32_MAX;
    shape->is_cut = run->lost_start;
    ets_record record;
    while (next_in_run(run, &record)) {
        uint32_t size = ets_dump_event_size(&record);
        shape->events += size != 0;
        shape->events_size += size;
        if (size == ETS_DUMP_PLAIN_SPAN_SIZE && record.kind < ETS_KIND_RUN) {
            continue;
        }
        shape->sizes_vary |= size != 0;
        shape->allocators += record.kind == ETS_KIND_ALLOCATOR;
        shape->is_cut |= record.kind == ETS_KIND_CUT;
        shape->has_sink |= ETS_DUMPS_VALUES && record.kind == ETS_KIND_VALUE && uses_sink(&record);
        if (record.kind == ETS_KIND_BUNDLED_INPUT) {
            shape->bundled_input = ((const ets_small_record *)record.body)->value;
        }
    }
    shape->is_cut |= !run->exists && run->last_lost_end;
    uint64_t vectors =
        8 + (uint64_t)shape->allocators * ETS_DUMP_ALLOCATOR_SIZE + (uint64_t)shape->events * 4;
    return ETS_ALIGN_8(RUN_TABLE_SIZE + vectors) + shape->events_size;
}

/* What comes before the first run record is a run too, if it holds an event. */
static void find_first_run(const ets_state *state, run_start *first) {
    ets_own_records_init(&first->records, state);
    ets_chunk_walk walk;
    ets_chunk_place oldest;
    ets_walk_own_chunks(state, &walk);
    first->exists = ets_chunk_walk_next(&walk, &oldest);
    if (!first->exists) {
        return;
    }
    first->block = ((const ets_chunk *)oldest.start)->position.block;
    first->lost_start = oldest.sequence != 0;
    uint32_t stopped_at = state->header->stopped_at;
    first->last_lost_end = stopped_at != 0 && stopped_at != ETS_KIND_RUN && stopped_at != ETS_KIND_RUN_AGAIN;
    run_start second;
    run_shape shape;
    copy_run_start(&second, first);
    measure_run(&second, &shape);
    if (shape.events + shape.allocators == 0 || (oldest.sequence != 0 && second.exists)) {
        copy_run_start(first, &second);
    }
}

static ets_status why_empty(const ets_state *state) {
    if (state->header == NULL || state->header->stopped_at != 0) {
        return ETS_FULL;
    }
    const ets_position *position = &state->header->position;
    if (!ets_is_recording(state) || position->run != 0 || position->spans != 0 || position->values != 0) {
        return ETS_NOT_FOUND;
    }
    return (state->header->flags & ETS_JOURNAL_ATTACHED) != 0 ? ETS_NO_HOOKS : ETS_NEVER_ATTACHED;
}

static uint32_t vtables_size(const dump_plan *plan) {
    return plan->is_bare ? BARE_VTABLES_SIZE : sizeof(ets_vtables);
}

/* A bare dump has no 64-bit field, so it needs no padding. */
static uint64_t first_run_at(const dump_plan *plan) {
    uint64_t end = ETS_DUMP_VTABLES_AT + vtables_size(plan) + ROOT_SIZE + 4 * (uint64_t)plan->runs;
    return plan->is_bare ? end : ETS_ALIGN_8(end);
}

/* Returns how many bytes the trailer adds to the dump. Readers assume nanoseconds, so a clock of another rate
 * is reason enough to have a trailer. */
static uint32_t plan_trailer(const ets_journal_header *header, dump_plan *plan) {
    ets_dump_trailer *trailer = &plan->trailer;
    if ((header->clock_id == ETS_CLOCK_EXECUTORCH || header->clock_id == ETS_CLOCK_CYCLES) &&
        header->ticks_per_second != 1000000000 && !plan->is_bare) {
        trailer->flags = ETS_DUMP_HAS_CLOCK;
        trailer->clock_id = header->clock_id;
        trailer->ticks_per_second = header->ticks_per_second;
    }
    trailer->flags |= header->stopped_at != 0 ? ETS_DUMP_FULL : 0;
    trailer->lost_spans = header->lost_spans;
    trailer->lost_values = header->lost_values;
    trailer->lost_names = header->lost_names;
    if ((trailer->flags | trailer->cut_run_count | trailer->lost_spans | trailer->lost_values |
         trailer->lost_names) == 0) {
        return 0;
    }
    trailer->magic = ETS_DUMP_TRAILER_MAGIC;
    return trailer->cut_run_count * ETS_DUMP_CUT_RUN_SIZE + (uint32_t)sizeof *trailer;
}

static ets_status plan_dump(const ets_state *state, dump_plan *plan) {
    ets_clear_words(plan, sizeof *plan);
    if (state->header != NULL) {
        find_first_run(state, &plan->first);
    }
    if (!plan->first.exists) {
        return why_empty(state);
    }
    uint32_t names_used = state->header->names_used;
    uint64_t size = 0;
    plan->is_bare = true;
    run_start run;
    for (copy_run_start(&run, &plan->first); run.exists; plan->runs++) {
        plan->needs_constants |= !ets_is_stored_name(ets_names_of(state), names_used, run.block);
        run_shape shape;
        size += measure_run(&run, &shape);
        plan->has_sink |= shape.has_sink;
        plan->is_bare &= shape.events + shape.allocators == 0 && shape.bundled_input == UINT32_MAX;
        plan->trailer.cut_run_count += shape.is_cut;
    }
    plan->needs_constants |= !plan->is_bare;
    size = first_run_at(plan) + (plan->is_bare ? (uint64_t)plan->runs * BARE_RUN_SIZE : size);
    size += plan->needs_constants ? sizeof(ets_dump_constants) : 0;
    plan->shared_at = (uint32_t)(size - sizeof(ets_dump_constants));
    size += (plan->is_bare ? names_used : ETS_ALIGN_8(names_used)) + plan_trailer(state->header, plan);
    plan->size = (uint32_t)size;
    return size > INT32_MAX ? ETS_OVER_LIMIT : ETS_OK;
}

static void dump_allocators(ets_dump_output *output, const run_start *start, uint32_t count) {
    ets_dump_word(output, count);
    for (uint32_t i = 0; i < count; i++) {
        ets_dump_word(output, 4 * (count - i) + 8 * i);
    }
    run_start run;
    ets_record record;
    for (copy_run_start(&run, start); count != 0 && next_in_run(&run, &record);) {
        if (record.kind == ETS_KIND_ALLOCATOR) {
            ets_dump_table(output, ets_dump_vtables.one_word);
            ets_dump_name(output, ((const ets_small_record *)record.body)->value,
                          offsetof(ets_dump_constants, lost_name_length));
        }
    }
}

static uint32_t next_event_size(run_start *run) {
    ets_record record;
    uint32_t size = 0;
    while (size == 0 && next_in_run(run, &record)) {
        size = ets_dump_event_size(&record);
    }
    return size;
}

static void dump_event_offsets(ets_dump_output *output, const run_start *start, const run_shape *shape) {
    ets_dump_word(output, shape->events);
    uint32_t next = ETS_ALIGN_8((uint32_t)output->position + 4 * shape->events);
    run_start run;
    copy_run_start(&run, start);
    for (uint32_t i = 0; i < shape->events; i++) {
        ets_dump_word(output, next - (uint32_t)output->position);
        next += shape->sizes_vary ? next_event_size(&run) : ETS_DUMP_PLAIN_SPAN_SIZE;
    }
    ets_dump_pad(output, 0);
}

/* Moves on to the next run. */
static void dump_run(ets_dump_output *output, run_start *run, bool is_bare) {
    run_start lookahead;
    run_shape shape;
    copy_run_start(&lookahead, run);
    measure_run(&lookahead, &shape);
    ets_dump_table(output, is_bare ? ets_dump_vtables.one_word
                                   : ets_dump_vtables.run[shape.allocators != 0][shape.events != 0]);
    ets_dump_name(output, run->block, offsetof(ets_dump_constants, execute_length));
    if (!is_bare) {
        ets_dump_word(output, shape.bundled_input);
        ets_dump_word(output, 8);
        ets_dump_word(output, 8 + shape.allocators * ETS_DUMP_ALLOCATOR_SIZE);
        dump_allocators(output, run, shape.allocators);
        dump_event_offsets(output, run, &shape);
    }
    ets_record record;
    while (next_in_run(run, &record)) {
        ets_dump_event(output, &record);
    }
}

/* The size prefix, the vtables, the root, and the offsets of the runs. */
static void dump_root(ets_dump_output *output, const dump_plan *plan) {
    ets_dump_word(output, plan->size - 4);
    ets_dump_word(output, 8 + vtables_size(plan));
    ets_dump_word(output, ETDUMP_IDENTIFIER);
    ets_dump_bytes(output, &ets_dump_vtables, vtables_size(plan));
    ets_dump_table(output, ets_dump_vtables.second_word);
    ets_dump_word(output, 4);
    ets_dump_word(output, plan->runs);
    run_start run;
    uint32_t next = (uint32_t)first_run_at(plan);
    for (copy_run_start(&run, &plan->first); run.exists;) {
        run_shape shape;
        ets_dump_word(output, next - (uint32_t)output->position);
        uint32_t size = (uint32_t)measure_run(&run, &shape);
        next += plan->is_bare ? BARE_RUN_SIZE : size;
    }
}

static void dump_trailer(ets_dump_output *output, const dump_plan *plan) {
    run_start run;
    copy_run_start(&run, &plan->first);
    for (uint32_t index = 0, left = plan->trailer.cut_run_count; left != 0; index++) {
        run_shape shape;
        measure_run(&run, &shape);
        if (shape.is_cut) {
            ets_dump_word(output, index);
            left--;
        }
    }
    ets_dump_bytes(output, &plan->trailer, plan->trailer.magic != 0 ? sizeof plan->trailer : 0);
}

static ets_status write_dump(const ets_state *state, const dump_plan *plan, ets_write_fn write,
                             void *context) {
    static const ets_dump_constants constants = {0, sizeof "Execute" - 1, "Execute", sizeof ETS_LOST_NAME - 1,
                                                 ETS_LOST_NAME};
    uint8_t staging[STAGING_SIZE];
    ets_dump_output output;
    ets_clear_words(&output, sizeof output);
    output.write = write;
    output.context = context;
    output.staged = staging;
    output.staging_capacity = sizeof staging;
    output.has_sink = plan->has_sink;
    output.shared_at = plan->shared_at;
    output.names = ets_names_of(state);
    output.names_used = state->header->names_used;

    dump_root(&output, plan);
    if (!plan->is_bare) {
        ets_dump_pad(&output, 0);
    }
    run_start run;
    for (copy_run_start(&run, &plan->first); run.exists && !output.refused;) {
        dump_run(&output, &run, plan->is_bare);
    }
    ets_dump_bytes(&output, &constants, plan->needs_constants ? sizeof constants : 0);
    ets_dump_bytes(&output, output.names, output.names_used);
    if (!plan->is_bare) {
        ets_dump_pad(&output, 0);
    }
    dump_trailer(&output, plan);
    ets_dump_flush(&output);
    return output.refused ? ETS_IO_ERROR : ETS_OK;
}

ets_status ets_etdump_size(const ets_recorder *recorder, size_t *size) {
    dump_plan plan;
    ets_status status = plan_dump(ets_const_state_of(recorder), &plan);
    *size = status == ETS_OK ? plan.size : 0;
    return status;
}

ets_status ets_etdump_write(const ets_recorder *recorder, ets_write_fn write, void *context) {
    dump_plan plan;
    ets_status status = write == NULL ? ETS_INVALID_ARGUMENT : plan_dump(ets_const_state_of(recorder), &plan);
    return status == ETS_OK ? write_dump(ets_const_state_of(recorder), &plan, write, context) : status;
}

static int append_to_buffer(void *context, const void *data, size_t size) {
    uint8_t **next = context;
    ets_copy_bytes(*next, data, size);
    *next += size;
    return 0;
}

ets_status ets_etdump_write_buffer(const ets_recorder *recorder, void *buffer, size_t capacity,
                                   size_t *size) {
    dump_plan plan;
    ets_status status = plan_dump(ets_const_state_of(recorder), &plan);
    *size = status == ETS_OK ? plan.size : 0;
    if (status != ETS_OK) {
        return status;
    }
    uint8_t *next = buffer;
    return buffer == NULL || capacity < plan.size
               ? ETS_FULL
               : write_dump(ets_const_state_of(recorder), &plan, append_to_buffer, (void *)&next);
}

static bool write_inline_tensors(const ets_record *value, ets_write_fn write, void *context) {
    ets_tensor_cursor tensors;
    ets_tensor_parts tensor;
    for (ets_tensor_cursor_init(&tensors, value); ets_tensor_cursor_next(&tensors, &tensor);) {
        if (tensor.fields.place == ETS_PLACE_INLINE && tensor.fields.payload_size != 0 &&
            write(context, tensor.payload, tensor.fields.payload_size) != 0) {
            return false;
        }
    }
    return true;
}

ets_status ets_etdump_write_debug_buffer(const ets_recorder *recorder, ets_write_fn write, void *context) {
    dump_plan plan;
    ets_status status = write == NULL ? ETS_INVALID_ARGUMENT : plan_dump(ets_const_state_of(recorder), &plan);
    ets_record record;
    while (status == ETS_OK && !plan.has_sink && ets_own_records_next(&plan.first.records, &record)) {
        if (record.kind == ETS_KIND_VALUE && !write_inline_tensors(&record, write, context)) {
            status = ETS_IO_ERROR;
        }
    }
    return status;
}
