#include "base/units.h"
#include "views/labels/label.h"
#include "views/memory/memory.h"

static void put_size(ets_json *json, const char *key, uint64_t size) {
    ets_json_integer(json, key, ets_clamp_count(size));
}

static void put_step(ets_json *json, const char *key, uint32_t step) {
    ets_json_index(json, key, step == ETS_NONE ? -1 : (int64_t)step);
}

static void put_program(ets_json *json, const ets_program *program) {
    if (!program) {
        ets_json_null(json, "program");
        return;
    }
    ets_json_begin_object(json, "program");
    ets_json_string(json, "file", program->file);
    put_size(json, "size", program->bytes.size);
    put_size(json, "constants", program->stored.constants);
    put_size(json, "named_data", program->stored.named_data);
    put_size(json, "payloads", program->stored.payloads);
    put_size(json, "initial_state", program->stored.initial_state);
    ets_json_end_object(json);
}

static void put_buffer(ets_json *json, const ets_buffer *buffer) {
    ets_json_begin_object(json, NULL);
    ets_json_string(json, "role", ets_buffer_role_name(buffer->role));
    ets_json_string(json, "name", buffer->name);
    put_size(json, "size", buffer->size);
    put_size(json, "offset", buffer->offset);
    ets_json_string(json, "dtype", buffer->shape ? ets_scalar_name(buffer->shape->type) : NULL);
    if (buffer->shape) {
        ets_json_shape(json, "sizes", buffer->shape);
    } else {
        ets_json_null(json, "sizes");
    }
    put_step(json, "writer", buffer->writer);
    put_step(json, "first", buffer->first);
    put_step(json, "last", buffer->last);
    ets_json_label(json, buffer->label);
    ets_json_string(json, "attribution", ets_attribution_name(buffer->label->attribution));
    ets_json_end_object(json);
}

static void put_arena(ets_json *json, const ets_memory_arena *arena, size_t step_count, size_t top) {
    ets_json_begin_object(json, NULL);
    ets_json_integer(json, "id", arena->id);
    put_size(json, "size", arena->size);
    put_size(json, "peak", arena->peak);
    put_step(json, "peak_at", arena->peak_step);
    put_size(json, "waste", arena->waste);
    put_size(json, "state", arena->state);
    put_size(json, "scratch", arena->scratch);
    ets_json_begin_array(json, "live");
    for (size_t i = 0; i < step_count; i++) {
        put_size(json, NULL, arena->live[i]);
    }
    ets_json_end_array(json);
    ets_json_begin_array(json, "tensors");
    for (size_t i = 0; i < ETS_MIN(arena->at_peak.count, top); i++) {
        put_buffer(json, &arena->buffers.items[arena->at_peak.items[i]]);
    }
    ets_json_end_array(json);
    ets_json_end_object(json);
}

static void put_plan(ets_json *json, const ets_memory_plan *plan, size_t top) {
    ets_json_begin_object(json, NULL);
    ets_json_string(json, "method", plan->method.name);
    put_size(json, "external_weights", plan->external_weights);
    put_size(json, "unplanned", plan->unplanned);
    ets_json_begin_array(json, "instructions");
    for (size_t i = 0; i < plan->steps.count; i++) {
        ets_json_begin_object(json, NULL);
        ets_json_integer(json, "chain", plan->steps.items[i].chain);
        ets_json_integer(json, "instruction", plan->steps.items[i].instruction);
        ets_json_string(json, "name", plan->steps.items[i].name);
        ets_json_end_object(json);
    }
    ets_json_end_array(json);
    ets_json_begin_array(json, "arenas");
    for (size_t i = 0; i < plan->arenas.count; i++) {
        put_arena(json, &plan->arenas.items[i], plan->steps.count, top);
    }
    ets_json_end_array(json);
    ets_json_end_object(json);
}

static void put_allocator(ets_json *json, const ets_allocator_use *use) {
    ets_json_begin_object(json, NULL);
    ets_json_string(json, "name", use->name);
    put_size(json, "needed", use->needed);
    ets_json_bool(json, "temporary", use->is_temporary);
    put_size(json, "allocations", use->allocations);
    put_size(json, "total", use->total);
    put_size(json, "largest_run", use->largest_run);
    ets_json_end_object(json);
}

static void put_part(ets_json *json, const ets_memory_part *part) {
    ets_json_begin_object(json, NULL);
    ets_json_string(json, "kind", ets_part_kind_name(part->kind));
    put_size(json, "size", part->size);
    ets_json_string(json, "method", part->method);
    ets_json_index(json, "instruction", part->instruction);
    ets_json_string(json, "backend", part->label.backend);
    ets_json_label(json, &part->label);
    ets_json_end_object(json);
}

static void put_first_time(ets_json *json, const ets_first_time *time) {
    ets_json_begin_object(json, NULL);
    ets_json_string(json, "method", time->method);
    ets_json_string(json, "phase", ets_phase_name(time->phase));
    ets_json_string(json, "unit", ets_unit_name(time->unit));
    ets_json_number(json, "first", time->first);
    ets_json_number(json, "later", time->later);
    ets_json_end_object(json);
}

static void put_process(ets_json *json, const ets_process_use *use) {
    if (!use) {
        ets_json_null(json, "process");
        return;
    }
    ets_json_begin_object(json, "process");
    ets_json_string(json, "file", use->file);
    for (ets_moment moment = 0; moment < ETS_MOMENT_COUNT; moment++) {
        ets_json_index(json, ets_moment_name(moment),
                       use->resident[moment] ? (int64_t)use->resident[moment] : -1);
    }
    put_size(json, "peak", use->peak);
    ets_json_bool(json, "peak_hidden", use->peak_is_hidden);
    ets_json_begin_array(json, "parts");
    for (size_t i = 0; i < use->parts.count; i++) {
        put_part(json, &use->parts.items[i]);
    }
    ets_json_end_array(json);
    ets_json_begin_array(json, "first_times");
    for (size_t i = 0; i < use->first_times.count; i++) {
        put_first_time(json, &use->first_times.items[i]);
    }
    ets_json_end_array(json);
    ets_json_end_object(json);
}

void ets_view_memory_json(ets_writer *out, const ets_memory *memory, size_t top) {
    ets_json json = {.out = out};
    ets_json_begin_document(&json, memory->warnings);
    put_program(&json, memory->program);
    ets_json_begin_array(&json, "methods");
    for (size_t i = 0; i < memory->plans.count; i++) {
        put_plan(&json, &memory->plans.items[i], top);
    }
    ets_json_end_array(&json);
    ets_json_begin_array(&json, "allocators");
    for (size_t i = 0; i < memory->allocators.count; i++) {
        put_allocator(&json, &memory->allocators.items[i]);
    }
    ets_json_end_array(&json);
    put_process(&json, memory->process);
    ets_json_end_object(&json);
}
