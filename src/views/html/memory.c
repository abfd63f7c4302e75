/* The memory plan and the allocators. */
#include "analysis/labels/describe.h"
#include "views/html/parts.h"

/* Each is [role, offset, size, first, last, shape]. */
static void put_buffers(ets_json *json, const ets_memory_arena *arena) {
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
            ets_json_end_array(json);
            shown++;
        }
    }
    ets_json_end_array(json);
    ets_json_integer(json, "hidden_buffers", (int64_t)(arena->buffers.count - shown));
}

static void put_peak(ets_json *json, const ets_memory_plan *plan, const ets_memory_arena *arena) {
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
        ets_page_text(json, "writer",
                      buffer->writer == ETS_NONE ? buffer->name : plan->steps.items[buffer->writer].name);
        ets_page_text(json, "module", ets_describe_modules(json->out->arena, buffer->label));
        ets_page_text(json, "source", ets_describe_sources(json->out->arena, buffer->label));
        ets_json_end_object(json);
    }
    ets_json_end_array(json);
    ets_json_integer(json, "hidden_at_peak", (int64_t)hidden);
}

static void put_arena(ets_json *json, const ets_memory_plan *plan, const ets_memory_arena *arena) {
    ets_json_begin_object(json, NULL);
    ets_json_integer(json, "id", arena->id);
    ets_json_number(json, "size", (double)arena->size);
    ets_json_number(json, "waste", (double)arena->waste);
    ets_json_number(json, "state", (double)arena->state);
    ets_json_number(json, "scratch", (double)arena->scratch);
    put_peak(json, plan, arena);
    put_buffers(json, arena);
    size_t count = plan->steps.count;
    const uint64_t *live = ets_stretch_maxima(json->out->arena, arena->live, &count, ETS_PAGE_STEPS);
    ets_json_begin_array(json, "live");
    for (size_t i = 0; i < count; i++) {
        ets_json_number(json, NULL, (double)live[i]);
    }
    ets_json_end_array(json);
    ets_json_end_object(json);
}

static void put_plans(ets_json *json, const ets_memory *memory) {
    size_t arenas = 0;
    ets_json_begin_array(json, "plans");
    for (size_t i = 0; i < memory->plans.count; i++) {
        const ets_memory_plan *plan = &memory->plans.items[i];
        if (arenas < ETS_PAGE_ARENAS) {
            ets_json_begin_object(json, NULL);
            ets_page_text(json, "method", plan->method.name);
            ets_json_integer(json, "steps", (int64_t)plan->steps.count);
            ets_json_begin_array(json, "arenas");
            for (size_t j = 0; j < ETS_MIN(plan->arenas.count, ETS_PAGE_ARENAS - arenas); j++) {
                put_arena(json, plan, &plan->arenas.items[j]);
            }
            ets_json_end_array(json);
            ets_json_end_object(json);
        }
        arenas += plan->arenas.count;
    }
    ets_json_end_array(json);
    ets_json_integer(json, "hidden_arenas", (int64_t)(arenas - ETS_MIN(arenas, (size_t)ETS_PAGE_ARENAS)));
}

void ets_page_memory(ets_json *json, const ets_memory *memory) {
    ets_json_begin_object(json, "memory");
    ets_json_begin_object(json, "weights");
    if (memory->program) {
        ets_json_number(json, "Weights of kernels", (double)memory->program->stored.constants);
        ets_json_number(json, "Weights of delegates", (double)memory->program->stored.named_data);
        ets_json_number(json, "Delegate payloads", (double)memory->program->stored.payloads);
        ets_json_number(json, "Initial state", (double)memory->program->stored.initial_state);
    }
    ets_json_end_object(json);
    put_plans(json, memory);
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
