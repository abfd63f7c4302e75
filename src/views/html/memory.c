/* The memory plan, the allocators, the process and the weights. */
#include "views/memory/memory.h"
#include "analysis/labels/describe.h"
#include "views/html/parts.h"

/* One arena of one method, with the names that the check found for its state. */
typedef struct named_arena {
    const ets_memory_plan *plan;
    const ets_memory_arena *arena;
    ets_keys offsets;
    ETS_LIST(const ets_state *) states; /* Numbered as `offsets`. */
} named_arena;

static void find_states(ets_page_writer *writer, named_arena *named) {
    const ets_check *check = &writer->page->check;
    for (size_t i = 0; i < check->methods.count; i++) {
        const ets_checked_method *method = &check->methods.items[i];
        for (size_t j = 0; method->method.plan == named->plan->method.plan && j < method->states.count; j++) {
            const ets_state *state = &method->states.items[j];
            uint64_t offset = state->value->memory_offset;
            if (state->value->memory_id == named->arena->id &&
                ets_keys_add(writer->arena, &named->offsets, &offset, sizeof offset) == named->states.count) {
                ETS_PUSH(writer->arena, named->states, state);
            }
        }
    }
}

static const char *name_of(const named_arena *named, const ets_buffer *buffer) {
    uint32_t index = ets_keys_find(&named->offsets, &buffer->offset, sizeof buffer->offset);
    return buffer->role == ETS_BUFFER_STATE && index < named->states.count ? named->states.items[index]->name
                                                                           : buffer->name;
}

/* Each is [role, offset, size, first, last, shape, name]. */
static void put_buffers(ets_json *json, const named_arena *named) {
    const ets_memory_arena *arena = named->arena;
    double *sizes = ETS_NEW(json->out->arena, double, arena->buffers.count);
    for (size_t i = 0; i < arena->buffers.count; i++) {
        sizes[i] = (double)arena->buffers.items[i].size;
    }
    double cutoff = ets_cutoff(sizes, arena->buffers.count, ETS_PAGE_BUFFERS);
    size_t shown = 0;
    ets_json_begin_array(json, "buffers");
    for (size_t i = 0; i < arena->buffers.count; i++) {
        const ets_buffer *buffer = &arena->buffers.items[i];
        if ((double)buffer->size > cutoff) {
            ets_json_begin_array(json, NULL);
            ets_json_string(json, NULL, ets_buffer_role_name(buffer->role));
            ets_json_number(json, NULL, (double)buffer->offset);
            ets_json_number(json, NULL, (double)buffer->size);
            ets_json_integer(json, NULL, buffer->first);
            ets_json_integer(json, NULL, buffer->last);
            ets_page_text(json, NULL, ets_describe_buffer(json->out->arena, buffer));
            ets_page_text(json, NULL, name_of(named, buffer));
            ets_json_end_array(json);
            shown++;
        }
    }
    ets_json_end_array(json);
    ets_json_integer(json, "hidden_buffers", (int64_t)(arena->buffers.count - shown));
}

static void put_peak(ets_json *json, const named_arena *named) {
    const ets_memory_plan *plan = named->plan;
    const ets_memory_arena *arena = named->arena;
    bool has_peak = arena->peak_step != ETS_NONE;
    size_t shown = ETS_MIN(arena->peak_sets.count, (size_t)ETS_PAGE_PEAK_BUFFERS);
    ets_json_number(json, "peak", (double)arena->peak);
    ets_json_index(json, "peak_step", has_peak ? (int64_t)arena->peak_step : -1);
    ets_page_text(json, "peak_name", has_peak ? plan->steps.items[arena->peak_step].name : NULL);
    size_t hidden = arena->at_peak.count;
    ets_json_begin_array(json, "at_peak");
    for (size_t i = 0; i < shown; i++) {
        const ets_buffer_set *set = &arena->peak_sets.items[i];
        const ets_buffer *buffer = &arena->buffers.items[set->buffer];
        hidden -= set->count;
        ets_json_begin_object(json, NULL);
        ets_json_number(json, "size", (double)set->size);
        ets_json_string(json, "role", ets_buffer_role_name(buffer->role));
        ets_page_text(json, "shape", ets_describe_buffer_set(json->out->arena, arena, set));
        ets_json_integer(json, "count", set->count);
        ets_page_text(json, "name", name_of(named, buffer));
        ets_page_text(json, "writer",
                      buffer->writer == ETS_NONE ? NULL : plan->steps.items[buffer->writer].name);
        ets_page_text(json, "module", ets_describe_modules(json->out->arena, buffer->label));
        ets_page_text(json, "source", ets_describe_sources(json->out->arena, buffer->label));
        ets_json_end_object(json);
    }
    ets_json_end_array(json);
    ets_json_integer(json, "hidden_at_peak", (int64_t)hidden);
}

static void put_arena(ets_page_writer *writer, const ets_memory_plan *plan, const ets_memory_arena *arena) {
    ets_json *json = &writer->json;
    named_arena named = {plan, arena};
    find_states(writer, &named);
    ets_json_begin_object(json, NULL);
    ets_json_integer(json, "id", arena->id);
    ets_json_number(json, "size", (double)arena->size);
    ets_json_number(json, "waste", (double)arena->waste);
    ets_json_number(json, "state", (double)arena->state);
    ets_json_number(json, "scratch", (double)arena->scratch);
    put_peak(json, &named);
    put_buffers(json, &named);
    size_t count = plan->steps.count;
    const uint64_t *live = ets_stretch_maxima(json->out->arena, arena->live, &count, ETS_PAGE_STEPS);
    ets_json_begin_array(json, "live");
    for (size_t i = 0; i < count; i++) {
        ets_json_number(json, NULL, (double)live[i]);
    }
    ets_json_end_array(json);
    ets_json_end_object(json);
}

static void put_plans(ets_page_writer *writer, const ets_memory *memory) {
    ets_json *json = &writer->json;
    size_t arenas = 0;
    ets_json_begin_array(json, "plans");
    for (size_t i = 0; i < memory->plans.count; i++) {
        const ets_memory_plan *plan = &memory->plans.items[i];
        if (arenas < ETS_PAGE_ARENAS) {
            ets_json_begin_object(json, NULL);
            ets_page_text(json, "method", plan->method.name);
            ets_json_integer(json, "steps", (int64_t)plan->steps.count);
            ets_json_number(json, "unplanned", (double)plan->unplanned);
            ets_json_begin_array(json, "arenas");
            for (size_t j = 0; j < ETS_MIN(plan->arenas.count, ETS_PAGE_ARENAS - arenas); j++) {
                put_arena(writer, plan, &plan->arenas.items[j]);
            }
            ets_json_end_array(json);
            ets_json_end_object(json);
        }
        arenas += plan->arenas.count;
    }
    ets_json_end_array(json);
    ets_json_integer(json, "hidden_arenas", (int64_t)(arenas - ETS_MIN(arenas, (size_t)ETS_PAGE_ARENAS)));
}

static void put_process(ets_json *json, const ets_process_use *use) {
    ets_json_begin_object(json, "process");
    ets_json_number(json, "peak", (double)use->peak);
    ets_json_bool(json, "peak_is_hidden", use->peak_is_hidden);
    ets_json_begin_array(json, "parts");
    for (size_t i = 0; i < ETS_MIN(use->parts.count, (size_t)ETS_PAGE_PEAK_BUFFERS); i++) {
        const ets_memory_part *part = &use->parts.items[i];
        ets_json_begin_object(json, NULL);
        ets_json_number(json, "size", (double)part->size);
        ets_page_text(json, "name", ets_describe_memory_part(json->out->arena, part));
        ets_page_text(json, "module", ets_describe_modules(json->out->arena, &part->label));
        ets_json_end_object(json);
    }
    ets_json_end_array(json);
    ets_json_end_object(json);
}

/* Each is [name, module, bytes, type, shape, same_as]. As in `check`, a weight belongs to the module of the
 * first operator that reads it. */
void ets_page_weights(ets_page_writer *writer) {
    ets_json *json = &writer->json;
    const ets_weights *weights = &writer->page->check.weights;
    double *sizes = ETS_NEW(writer->arena, double, weights->count);
    for (size_t i = 0; i < weights->count; i++) {
        sizes[i] = (double)weights->items[i].bytes;
    }
    double cutoff = ets_cutoff(sizes, weights->count, ETS_PAGE_WEIGHTS), hidden = 0;
    ets_json_begin_array(json, "weights");
    for (size_t i = 0; i < weights->count; i++) {
        const ets_weight *weight = &weights->items[i];
        const ets_label *users = &weight->users.label;
        if ((double)weight->bytes <= cutoff) {
            hidden += (double)weight->bytes;
            continue;
        }
        ets_json_begin_array(json, NULL);
        ets_page_name(writer, weight->name);
        ets_json_index(json, NULL,
                       users->modules.count
                           ? (int64_t)ets_tree_module_of_stack(&writer->modules, users->modules.items[0])
                           : -1);
        ets_json_number(json, NULL, (double)weight->bytes);
        ets_page_name(writer, weight->dtype);
        ets_page_name(writer, weight->shape ? ets_describe_shape(writer->arena, weight->shape) : NULL);
        ets_page_name(writer, weight->same_as);
        ets_json_end_array(json);
    }
    ets_json_end_array(json);
    ets_json_number(json, "hidden_weight_bytes", hidden);
}

void ets_page_memory(ets_page_writer *writer) {
    ets_json *json = &writer->json;
    const ets_memory *memory = &writer->page->memory;
    ets_json_begin_object(json, "memory");
    if (memory->program) {
        ets_json_number(json, "stored",
                        (double)ets_total_file_bytes(memory->program, writer->page->check.data_files));
    }
    if (memory->process) {
        put_process(json, memory->process);
    }
    put_plans(writer, memory);
    ets_json_begin_array(json, "allocators");
    for (size_t i = 0; i < ETS_MIN(memory->allocators.count, (size_t)ETS_PAGE_NOTES); i++) {
        const ets_allocator_use *use = &memory->allocators.items[i];
        ets_json_begin_object(json, NULL);
        ets_page_text(json, "name", use->name);
        ets_json_bool(json, "temporary", use->is_temporary);
        ets_json_number(json, "needed", (double)use->needed);
        ets_json_end_object(json);
    }
    ets_json_end_array(json);
    ets_json_end_object(json);
}
