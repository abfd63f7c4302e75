/* Walks the instructions in order, keeping track of the buffer that each value stands for.
 *
 * A static view has no instruction: it is a second value at its source's place. So a value that is read
 * before anything has written it belongs to the buffer that was last made at that place, if that is of its
 * size. Otherwise it is scratch for that instruction. State from an earlier run is known by its number: the
 * exporter puts it before the inputs. */
#include "analysis/memory/lifetimes.h"

#include <string.h>

typedef struct tracked_buffer {
    ets_buffer buffer;
    uint32_t memory_id;
    bool was_read;
} tracked_buffer;

typedef struct walk {
    ets_arena *arena;
    const ets_plan *plan;
    const ets_etrecord_method *etrecord;
    ETS_LIST(tracked_buffer) buffers;
    uint32_t *buffer_of; /* By value; ETS_NONE until it is seen. */
    ets_keys places;
    ets_indices latest;  /* By place: the buffer last made there. */
    uint32_t last_input; /* The highest index of an input. */
    uint32_t step;
} walk;

static uint32_t *latest_at(walk *w, const ets_plan_value *value) {
    uint64_t key[] = {value->memory_id, value->memory_offset};
    uint32_t place = ets_keys_add(w->arena, &w->places, key, sizeof key);
    if (place == w->latest.count) {
        ETS_PUSH(w->arena, w->latest, ETS_NONE);
    }
    return &w->latest.items[place];
}

static uint64_t size_of(const ets_plan_value *value) {
    return (uint64_t)ets_shape_bytes(&value->shape);
}

static bool is_new(const walk *w, uint32_t index) {
    return w->plan->values.items[index].memory_id && w->buffer_of[index] == ETS_NONE;
}

static void make_buffer(walk *w, uint32_t index, ets_buffer_role role) {
    const ets_plan_value *value = &w->plan->values.items[index];
    w->buffer_of[index] = (uint32_t)w->buffers.count;
    if (size_of(value)) { /* An empty tensor may share its place with any other. */
        *latest_at(w, value) = w->buffer_of[index];
    }
    ets_buffer buffer = {
        .role = role,
        .offset = value->memory_offset,
        .size = size_of(value),
        .first = w->step,
        .last = w->step,
        .writer = role == ETS_BUFFER_INPUT || role == ETS_BUFFER_STATE ? ETS_NONE : w->step,
        .shape = &value->shape,
        .name = value->name,
    };
    ETS_PUSH(w->arena, w->buffers, (tracked_buffer){.buffer = buffer, .memory_id = value->memory_id});
}

static tracked_buffer *keep_alive(walk *w, uint32_t index) {
    if (w->buffer_of[index] == ETS_NONE) {
        return NULL;
    }
    tracked_buffer *held = &w->buffers.items[w->buffer_of[index]];
    held->buffer.last = w->step;
    return held;
}

static void read_value(walk *w, uint32_t index) {
    const ets_plan_value *value = &w->plan->values.items[index];
    if (is_new(w, index) && size_of(value)) {
        uint32_t latest = *latest_at(w, value);
        if (latest != ETS_NONE && w->buffers.items[latest].buffer.size == size_of(value)) {
            w->buffer_of[index] = latest;
        } else {
            bool is_state = index < w->last_input || value->is_initialized ||
                            (latest == ETS_NONE && w->plan->inputs.count == 0);
            make_buffer(w, index, is_state ? ETS_BUFFER_STATE : ETS_BUFFER_SCRATCH);
        }
    }
    tracked_buffer *held = keep_alive(w, index);
    if (held) {
        held->was_read = true;
    }
}

static void write_value(walk *w, uint32_t index) {
    if (is_new(w, index)) {
        const ets_plan_value *value = &w->plan->values.items[index];
        uint32_t latest = size_of(value) ? *latest_at(w, value) : ETS_NONE;
        const ets_buffer *held = latest == ETS_NONE ? NULL : &w->buffers.items[latest].buffer;
        bool is_in_place = held && (held->role == ETS_BUFFER_STATE || held->last == w->step) &&
                           held->size >= size_of(value) && w->buffers.items[latest].was_read;
        if (is_in_place) {
            w->buffer_of[index] = latest;
        } else {
            make_buffer(w, index, ETS_BUFFER_INTERMEDIATE);
        }
    }
    keep_alive(w, index);
}

static void apply(walk *w, uint32_t *arguments, size_t count, void (*action)(walk *w, uint32_t index)) {
    for (size_t i = 0; i < count; i++) {
        ets_indices tensors = ets_argument_tensors(w->plan, &arguments[i]);
        for (size_t j = 0; j < tensors.count; j++) {
            action(w, tensors.items[j]);
        }
    }
}

/* Whether a delegate's argument that is new could be a view of what the delegate has to read. */
static bool is_pending_view(walk *w, uint32_t index, bool is_first) {
    const ets_plan_value *value = &w->plan->values.items[index];
    uint32_t latest = *latest_at(w, value);
    if (latest == ETS_NONE) {
        return false;
    }
    const tracked_buffer *held = &w->buffers.items[latest];
    return held->buffer.size == size_of(value) && (is_first || !held->was_read);
}

/* A program does not say where a delegate's inputs end. An ETRecord may. Otherwise the outputs are the values
 * at the end that are new and numbered in a row, as the exporter makes them. */
static size_t count_delegate_inputs(walk *w, ets_indices arguments, int32_t instruction) {
    const ets_etrecord_instruction *known = ets_etrecord_instruction_at(w->etrecord, instruction);
    if (known && known->output_count > 0 && (size_t)known->output_count <= arguments.count) {
        return arguments.count - (size_t)known->output_count;
    }
    size_t count = arguments.count - 1;
    for (; count > 0; count--) {
        uint32_t index = arguments.items[count - 1];
        if (index + 1 != arguments.items[count] || w->buffer_of[index] != ETS_NONE ||
            (is_new(w, index) && is_pending_view(w, index, count == 1))) {
            break;
        }
    }
    return count;
}

static void add_scratch(walk *w, const ets_instruction *instruction) {
    for (uint32_t i = 0; i < instruction->scratch_count; i++) {
        const ets_plan_scratch *scratch = &instruction->scratch[i];
        ets_buffer buffer = {.role = ETS_BUFFER_SCRATCH,
                             .offset = scratch->memory_offset,
                             .size = scratch->size,
                             .first = w->step,
                             .last = w->step,
                             .writer = w->step};
        if (scratch->memory_id) {
            ETS_PUSH(w->arena, w->buffers,
                     (tracked_buffer){.buffer = buffer, .memory_id = scratch->memory_id});
        }
    }
}

static void walk_instruction(walk *w, const ets_instruction *instruction, int32_t id) {
    ets_indices arguments = instruction->arguments;
    add_scratch(w, instruction);
    if (arguments.count == 0) {
        return;
    }
    if (instruction->kind == ETS_INSTRUCTION_MOVE ||
        ets_starts_with(instruction->operator_name, "executorch_prim::et_view")) {
        read_value(w, arguments.items[0]);
        w->buffer_of[ETS_LAST(arguments)] = w->buffer_of[arguments.items[0]];
        return;
    }
    size_t inputs = instruction->kind == ETS_INSTRUCTION_KERNEL
                        ? ets_count_kernel_inputs(w->plan, instruction)
                    : instruction->kind == ETS_INSTRUCTION_DELEGATE ? count_delegate_inputs(w, arguments, id)
                                                                    : arguments.count;
    apply(w, arguments.items, inputs, read_value);
    apply(w, arguments.items + inputs, arguments.count - inputs, write_value);
}

static void add_input(walk *w, uint32_t index) {
    w->last_input = ETS_MAX(w->last_input, index);
    if (is_new(w, index)) {
        make_buffer(w, index, ETS_BUFFER_INPUT);
    }
}

static void add_output(walk *w, uint32_t index) {
    read_value(w, index);
    tracked_buffer *held = keep_alive(w, index);
    if (held && held->buffer.role == ETS_BUFFER_INTERMEDIATE) {
        held->buffer.role = ETS_BUFFER_OUTPUT;
    }
}

typedef struct loop {
    uint32_t first, last;
} loop;

/* For each step, the outermost loop that it is in, or else just itself. */
static loop *find_loops(const walk *w, const ets_memory_plan *plan) {
    loop *loops = ETS_NEW(w->arena, loop, plan->steps.count + 1);
    loop current = {ETS_NONE, 0};
    for (uint32_t step = (uint32_t)plan->steps.count; step-- > 0;) {
        const ets_memory_step *at = &plan->steps.items[step];
        const ets_instruction *instruction = ets_plan_instruction(w->plan, at->chain, at->instruction);
        if (step < current.first) {
            bool goes_back =
                instruction->kind == ETS_INSTRUCTION_JUMP && instruction->destination < at->instruction;
            current =
                (loop){step - (uint32_t)(goes_back ? at->instruction - instruction->destination : 0), step};
        }
        loops[step] = current;
    }
    return loops;
}

/* Puts each buffer in its planned arena, and returns how many lie outside theirs. */
static size_t assign_to_arenas(ets_arena *arena, const walk *w, ets_memory_plan *plan) {
    const loop *loops = find_loops(w, plan);
    size_t outside = 0;
    for (size_t i = 0; i < w->buffers.count; i++) {
        ets_buffer buffer = w->buffers.items[i].buffer;
        buffer.writer = plan->steps.count ? buffer.writer : ETS_NONE;
        if (buffer.role == ETS_BUFFER_STATE) {
            buffer.first = 0;
            buffer.last = w->step;
        } else if (buffer.first < loops[buffer.last].first || buffer.role == ETS_BUFFER_INPUT) {
            buffer.last = loops[buffer.last].last; /* Every turn of the loop reads it again. */
        }
        /* The planner lets even the first instruction write over an input that nothing reads. */
        bool is_unused =
            buffer.role == ETS_BUFFER_INPUT && !w->buffers.items[i].was_read && plan->steps.count;
        ets_memory_arena *home = &plan->arenas.items[w->buffers.items[i].memory_id - 1];
        if (buffer.size > home->size || buffer.offset > home->size - buffer.size) {
            outside++;
        } else if (buffer.size && !is_unused) {
            ETS_PUSH(arena, home->buffers, buffer);
        }
    }
    return outside;
}

size_t ets_find_lifetimes(ets_arena *arena, ets_memory_plan *plan) {
    const ets_plan *stored = plan->method.plan;
    walk w = {.arena = ets_arena_open_child(arena), .plan = stored, .etrecord = plan->method.etrecord};
    w.buffer_of = ets_new_indices(w.arena, stored->values.count);

    apply(&w, stored->inputs.items, stored->inputs.count, add_input);
    for (uint32_t i = 0; i < stored->values.count; i++) {
        if (is_new(&w, i) && (i < w.last_input || stored->values.items[i].is_initialized)) {
            read_value(&w, i);
        }
    }
    for (uint32_t step = 0; step < plan->steps.count; step++) {
        const ets_memory_step *at = &plan->steps.items[step];
        w.step = step;
        walk_instruction(&w, ets_plan_instruction(stored, at->chain, at->instruction), at->instruction);
    }
    apply(&w, stored->outputs.items, stored->outputs.count, add_output);

    size_t outside = assign_to_arenas(arena, &w, plan);
    ets_arena_close(w.arena);
    return outside;
}
