#include "analysis/memory/memory.h"

#include "analysis/labels/describe.h"
#include "analysis/memory/allocators.h"
#include "analysis/memory/lifetimes.h"

const char *ets_buffer_role_name(ets_buffer_role role) {
    static const char *const names[] = {"intermediate", "input", "output", "state", "scratch"};
    return names[role];
}

const char *ets_describe_buffer(ets_arena *arena, const ets_buffer *buffer) {
    const ets_shape *shape = buffer->shape;
    if (!shape) {
        return NULL;
    }
    return ets_format(arena, "%s%s", shape->dynamic ? "up to " : "", ets_describe_tensor(arena, shape));
}

const char *ets_describe_buffer_set(ets_arena *arena, const ets_memory_arena *home,
                                    const ets_buffer_set *set) {
    const char *one = ets_describe_buffer(arena, &home->buffers.items[set->buffer]);
    return set->count > 1 ? ets_format(arena, "%u x %s", set->count, one) : one;
}

static const char *step_name(const ets_instruction *instruction) {
    static const char *const names[] = {[ETS_INSTRUCTION_UNKNOWN] = "unknown",
                                        [ETS_INSTRUCTION_MOVE] = "move",
                                        [ETS_INSTRUCTION_JUMP] = "jump",
                                        [ETS_INSTRUCTION_FREE] = "free"};
    if (instruction->delegate) {
        return instruction->delegate->backend;
    }
    return instruction->operator_name ? instruction->operator_name : names[instruction->kind];
}

static void measure_arena(ets_arena *arena, ets_memory_arena *measured, size_t step_count) {
    /* First what changes at each step, then the running sum of that. */
    uint64_t *live = ETS_NEW(arena, uint64_t, step_count + 2);
    uint64_t scratch = 0;
    uint32_t scratch_step = ETS_NONE;
    for (size_t i = 0; i < measured->buffers.count; i++) {
        const ets_buffer *buffer = &measured->buffers.items[i];
        live[buffer->first] += buffer->size;
        live[buffer->last + 1] -= buffer->size;
        if (buffer->role == ETS_BUFFER_STATE) {
            ets_accumulate(&measured->state, buffer->size);
        } else if (buffer->role == ETS_BUFFER_SCRATCH) {
            scratch = buffer->first == scratch_step ? scratch : 0;
            scratch_step = buffer->first;
            ets_accumulate(&scratch, buffer->size);
            measured->scratch = ETS_MAX(measured->scratch, scratch);
        }
    }
    measured->live = live;
    measured->peak = live[0];
    measured->peak_step = step_count ? 0 : ETS_NONE;
    for (uint32_t step = 1; step < step_count; step++) {
        live[step] += live[step - 1];
        if (live[step] > measured->peak) {
            measured->peak = live[step];
            measured->peak_step = step;
        }
    }
    measured->waste = measured->size - ETS_MIN(measured->peak, measured->size);
}

typedef struct sized_buffer {
    uint64_t size;
    uint32_t index;
} sized_buffer;

static int largest_first(const void *left, const void *right) {
    const sized_buffer *a = left;
    const sized_buffer *b = right;
    return a->size != b->size ? ETS_COMPARE(b->size, a->size) : ETS_COMPARE(a->index, b->index);
}

/* `labels` has a place for each step, filled when first needed. */
static void list_peak(ets_arena *arena, const ets_memory_plan *plan, ets_memory_arena *measured,
                      ets_label **labels) {
    static const ets_label no_label;
    uint32_t peak = measured->peak_step == ETS_NONE ? 0 : measured->peak_step;
    ETS_LIST(sized_buffer) alive = {0};
    for (uint32_t i = 0; i < measured->buffers.count; i++) {
        ets_buffer *buffer = &measured->buffers.items[i];
        buffer->label = &no_label;
        if (buffer->first > peak || buffer->last < peak) {
            continue;
        }
        ETS_PUSH(arena, alive, (sized_buffer){buffer->size, i});
        if (buffer->writer == ETS_NONE) {
            continue;
        }
        if (!labels[buffer->writer]) {
            const ets_memory_step *step = &plan->steps.items[buffer->writer];
            labels[buffer->writer] = ETS_NEW(arena, ets_label, 1);
            *labels[buffer->writer] =
                ets_label_instruction(arena, &plan->method, step->chain, step->instruction);
        }
        buffer->label = labels[buffer->writer];
    }
    ETS_SORT(alive, largest_first);
    for (size_t i = 0; i < alive.count; i++) {
        ETS_PUSH(arena, measured->at_peak, alive.items[i].index);
    }
}

static int compare_sets(const void *left, const void *right) {
    const ets_buffer_set *a = left;
    const ets_buffer_set *b = right;
    return a->size != b->size ? ETS_COMPARE(b->size, a->size) : ETS_COMPARE(a->buffer, b->buffer);
}

/* State has no writer and is always alive, so unless it has a name, only its shape tells it apart. */
static void gather_peak_sets(ets_arena *arena, ets_memory_arena *measured) {
    ets_keys keys = {0}; /* Numbered as the sets. */
    for (size_t i = 0; i < measured->at_peak.count; i++) {
        uint32_t index = measured->at_peak.items[i];
        const ets_buffer *buffer = &measured->buffers.items[index];
        const char *key = buffer->role == ETS_BUFFER_STATE && !buffer->name
                              ? ets_describe_buffer(arena, buffer)
                              : ets_format(arena, "%u", index);
        uint32_t number = ets_keys_add_text(arena, &keys, key);
        if (number >= measured->peak_sets.count) {
            ETS_PUSH(arena, measured->peak_sets, (ets_buffer_set){.buffer = index});
        }
        measured->peak_sets.items[number].count++;
        ets_accumulate(&measured->peak_sets.items[number].size, buffer->size);
    }
    ETS_SORT(measured->peak_sets, compare_sets);
}

static void count_unplanned(ets_arena *arena, ets_memory_plan *plan) {
    const ets_plan *stored = plan->method.plan;
    bool *is_boundary = ETS_NEW(arena, bool, stored->values.count);
    for (size_t i = 0; i < stored->inputs.count; i++) {
        is_boundary[stored->inputs.items[i]] = true;
    }
    for (size_t i = 0; i < stored->outputs.count; i++) {
        is_boundary[stored->outputs.items[i]] = true;
    }
    ets_keys external = {0};
    for (size_t i = 0; i < stored->values.count; i++) {
        const ets_plan_value *value = &stored->values.items[i];
        uint64_t size = (uint64_t)ets_shape_bytes(&value->shape);
        if (value->is_constant && value->is_external) {
            size_t known = external.list.count; /* A weight and its views have one name. */
            bool is_first = !value->name || ets_keys_add_text(arena, &external, value->name) == known;
            ets_accumulate(&plan->external_weights, is_first ? size : 0);
        } else if (is_boundary[i] && !value->is_constant && !value->memory_id) {
            ets_accumulate(&plan->unplanned, size);
        }
    }
}

static void add_plan(ets_arena *arena, ets_memory *memory, ets_method method) {
    ets_memory_plan plan = {.method = method};
    for (size_t chain = 0; chain < method.plan->chains.count; chain++) {
        const ets_chain *instructions = &method.plan->chains.items[chain];
        for (size_t i = 0; i < instructions->count; i++) {
            ETS_PUSH(arena, plan.steps,
                     (ets_memory_step){(int32_t)chain, (int32_t)i, step_name(&instructions->items[i])});
        }
    }
    for (uint32_t id = 1; id < method.plan->arena_sizes.count; id++) {
        ETS_PUSH(arena, plan.arenas,
                 (ets_memory_arena){.id = id, .size = method.plan->arena_sizes.items[id]});
    }
    size_t outside = ets_find_lifetimes(arena, &plan);
    if (outside) {
        ets_add_text(arena, &memory->warnings,
                     "%s: %s has %zu tensor%s outside its arenas, which the runtime will refuse",
                     memory->program->file, method.name, outside, ets_plural(outside));
    }
    ets_label **labels = ETS_NEW(arena, ets_label *, plan.steps.count);
    for (size_t i = 0; i < plan.arenas.count; i++) {
        ets_memory_arena *measured = &plan.arenas.items[i];
        measure_arena(arena, measured, plan.steps.count);
        list_peak(arena, &plan, measured, labels);
        gather_peak_sets(arena, measured);
        if (measured->peak > measured->size) {
            ets_add_text(arena, &memory->warnings,
                         "%s: tensors overlap in arena %u of %s, so its live bytes are too high",
                         memory->program->file, measured->id, method.name);
        }
    }
    count_unplanned(arena, &plan);
    ETS_PUSH(arena, memory->plans, plan);
}

ets_memory ets_analyse_memory(ets_arena *arena, const ets_analysis *analysis, const char *method) {
    ets_memory memory = {.program = analysis->program};
    for (size_t i = 0; memory.program && i < memory.program->plans.count; i++) {
        const ets_plan *plan = &memory.program->plans.items[i];
        if (!method || ets_same_text(method, plan->name)) {
            const ets_etrecord_method *etrecord =
                analysis->etrecord ? ets_analysis_method(analysis, plan->name).etrecord : NULL;
            add_plan(arena, &memory, (ets_method){.name = plan->name, .plan = plan, .etrecord = etrecord});
        }
    }
    ets_measure_allocators(arena, &memory, analysis, method);
    uint64_t pools = 0;
    for (size_t i = 0; i < memory.allocators.count; i++) {
        ets_accumulate(&pools, memory.allocators.items[i].needed);
    }
    memory.process = ets_account_for_process(arena, analysis, pools);
    return memory;
}
