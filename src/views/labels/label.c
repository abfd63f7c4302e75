#include "views/labels/label.h"

const char *ets_attribution_name(ets_attribution attribution) {
    static const char *const names[] = {"none", "partition", "inserted", "inferred", "exact"};
    return names[attribution];
}

const char *ets_row_kind_name(ets_row_kind kind) {
    static const char *const names[] = {"kernel", "delegated", "delegate_overhead", "framework", "counter"};
    return names[kind];
}

const char *ets_phase_name(ets_phase phase) {
    return phase == ETS_PHASE_LOAD ? "load" : "execute";
}

static void put_frame_members(ets_json *json, const ets_frame *frame) {
    ets_json_string(json, "file", frame->file);
    ets_json_integer(json, "line", frame->line);
    ets_json_string(json, "function", frame->function);
    ets_json_string(json, "text", frame->text);
}

static void put_source(ets_json *json, const ets_label_source *source) {
    ets_json_begin_object(json, NULL);
    put_frame_members(json, source->frame);
    ets_json_begin_array(json, "callers");
    for (ptrdiff_t i = source->frame - source->stack->frames.items; i-- > 0;) {
        const ets_frame *caller = &source->stack->frames.items[i];
        if (!ets_frame_is_torch(caller)) {
            ets_json_begin_object(json, NULL);
            put_frame_members(json, caller);
            ets_json_end_object(json);
        }
    }
    ets_json_end_array(json);
    ets_json_end_object(json);
}

void ets_json_label(ets_json *json, const ets_label *label) {
    ets_json_strings(json, "ops", label->ops);
    ets_json_begin_array(json, "modules");
    for (size_t i = 0; i < label->modules.count; i++) {
        ets_json_string(json, NULL, ets_innermost_path(label->modules.items[i]));
    }
    ets_json_end_array(json);
    ets_json_begin_array(json, "source");
    for (size_t i = 0; i < label->sources.count; i++) {
        put_source(json, &label->sources.items[i]);
    }
    ets_json_end_array(json);
}

void ets_json_shape(ets_json *json, const char *key, const ets_shape *shape) {
    ets_json_begin_array(json, key);
    for (uint32_t i = 0; i < shape->rank; i++) {
        ets_json_integer(json, NULL, shape->sizes[i]);
    }
    ets_json_end_array(json);
}

void ets_json_shapes(ets_json *json, const ets_label *label) {
    if (!label->shapes.count) {
        ets_json_null(json, "shapes");
        return;
    }
    ets_json_begin_array(json, "shapes");
    for (size_t i = 0; i < label->shapes.count; i++) {
        ets_json_shape(json, NULL, &label->shapes.items[i]);
    }
    ets_json_end_array(json);
}

ets_texts ets_source_lines(ets_arena *arena, const ets_label *label) {
    ets_texts lines = {0};
    for (size_t i = 0; i < label->sources.count; i++) {
        const ets_frame *frame = label->sources.items[i].frame;
        ets_add_text(arena, &lines, "%s:%u", frame->file, frame->line);
    }
    return lines;
}
