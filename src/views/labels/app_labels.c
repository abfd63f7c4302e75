#include "views/labels/app_labels.h"

const char *ets_describe_app_labels(ets_arena *arena, const ets_shared_labels *shared) {
    ets_texts pairs = {0};
    for (size_t i = 0; i < shared->labels.count; i++) {
        ets_add_text(arena, &pairs, "%s=%s", shared->labels.items[i].key, shared->labels.items[i].value);
    }
    return ets_join(arena, pairs.items, pairs.count, ", ");
}

static void put_labels(ets_json *json, const char *key, const ets_cell *cell) {
    const ets_shared_labels *shared = cell->object;
    ets_json_begin_object(json, key);
    for (size_t i = 0; i < shared->labels.count; i++) {
        ets_json_string(json, shared->labels.items[i].key, shared->labels.items[i].value);
    }
    ets_json_end_object(json);
}

static const char *spell_labels(ets_arena *arena, const ets_cell *cell) {
    return ets_describe_app_labels(arena, cell->object);
}

const ets_field_type ets_app_labels_field = {ETS_DATA_TEXT, put_labels, spell_labels};
