#include "views/labels/label.h"

#include "analysis/labels/describe.h"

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

static void put_modules(ets_json *json, const char *key, const ets_cell *cell) {
    const ets_label *label = cell->object;
    ets_json_begin_array(json, key);
    for (size_t i = 0; i < label->modules.count; i++) {
        ets_json_string(json, NULL, ets_innermost_path(label->modules.items[i]));
    }
    ets_json_end_array(json);
}

static const char *list_modules(ets_arena *arena, const ets_cell *cell) {
    const ets_label *label = cell->object;
    const char **paths = ETS_NEW(arena, const char *, label->modules.count);
    for (size_t i = 0; i < label->modules.count; i++) {
        const char *path = ets_innermost_path(label->modules.items[i]);
        paths[i] = *path ? path : "(root)";
    }
    return ets_join(arena, paths, label->modules.count, " ");
}

static const char *first_module(ets_arena *arena, const ets_cell *cell) {
    return ets_describe_modules(arena, cell->object);
}

static void put_sources(ets_json *json, const char *key, const ets_cell *cell) {
    const ets_label *label = cell->object;
    ets_json_begin_array(json, key);
    for (size_t i = 0; i < label->sources.count; i++) {
        put_source(json, &label->sources.items[i]);
    }
    ets_json_end_array(json);
}

static const char *list_sources(ets_arena *arena, const ets_cell *cell) {
    const ets_label *label = cell->object;
    ets_texts lines = {0};
    for (size_t i = 0; i < label->sources.count; i++) {
        const ets_frame *frame = label->sources.items[i].frame;
        ets_add_text(arena, &lines, "%s:%u", frame->file, frame->line);
    }
    return ets_join(arena, lines.items, lines.count, " ");
}

static const char *first_source(ets_arena *arena, const ets_cell *cell) {
    return ets_describe_sources(arena, cell->object);
}

static void put_shapes(ets_json *json, const char *key, const ets_cell *cell) {
    const ets_label *label = cell->object;
    ets_json_begin_array(json, key);
    for (size_t i = 0; i < label->shapes.count; i++) {
        ets_json_shape(json, NULL, &label->shapes.items[i]);
    }
    ets_json_end_array(json);
}

static const char *list_shapes(ets_arena *arena, const ets_cell *cell) {
    return ets_describe_shapes(arena, cell->object);
}

static void put_shape(ets_json *json, const char *key, const ets_cell *cell) {
    ets_json_shape(json, key, cell->object);
}

static const char *spell_shape(ets_arena *arena, const ets_cell *cell) {
    return ets_describe_shape(arena, cell->object);
}

const ets_field_type ets_modules_field = {ETS_DATA_TEXT, put_modules, list_modules, first_module};
const ets_field_type ets_sources_field = {ETS_DATA_TEXT, put_sources, list_sources, first_source};
const ets_field_type ets_shapes_field = {ETS_DATA_TEXT, put_shapes, list_shapes};
const ets_field_type ets_shape_field = {ETS_DATA_TEXT, put_shape, spell_shape};

#define LABEL_FIELDS(FIELD) ETS_LABEL_FIELDS(FIELD, ETS_IN_JSON, label)
ETS_DEFINE_FIELDS(label_fields, ets_label, label, LABEL_FIELDS);

void ets_json_label(ets_json *json, const ets_label *label) {
    ets_json_fields(json, &label_fields, label);
}

void ets_json_shape(ets_json *json, const char *key, const ets_shape *shape) {
    ets_json_begin_array(json, key);
    for (uint32_t i = 0; i < shape->rank; i++) {
        ets_json_integer(json, NULL, shape->sizes[i]);
    }
    ets_json_end_array(json);
}
