#include "analysis/labels/describe.h"

#include <inttypes.h>

static const char *with_others(ets_arena *arena, const char *first, size_t count) {
    return count > 1 ? ets_format(arena, "%s +%zu", first, count - 1) : first;
}

const char *ets_describe_names(ets_arena *arena, ets_texts names, size_t most) {
    const char *list = ets_join(arena, names.items, ETS_MIN(names.count, most), ", ");
    return names.count > most ? ets_format(arena, "%s and %zu more", list, names.count - most) : list;
}

const char *ets_describe_tensor(ets_arena *arena, const ets_shape *shape) {
    const char *type = ets_scalar_name(shape->type);
    return ets_format(arena, "%s%s", type ? type : "unknown", ets_describe_shape(arena, shape));
}

const char *ets_describe_module(const ets_module_stack *modules) {
    const char *path = modules->count ? ETS_LAST(*modules).readable_path : "";
    return *path ? path : "(root)";
}

const char *ets_fold_numbers(ets_arena *arena, const char *path) {
    char *folded = ETS_NEW(arena, char, strlen(path) + 1);
    for (char *end = folded; *path;) {
        size_t length = strcspn(path, ".");
        bool is_number = length && strspn(path, "0123456789") == length;
        end = mempcpy(end, is_number ? "*" : path, is_number ? 1 : length);
        path += length;
        if (*path) {
            *end++ = *path++;
        }
    }
    return folded;
}

const char *ets_describe_modules(ets_arena *arena, const ets_label *label) {
    if (!label->modules.count) {
        return NULL;
    }
    return with_others(arena, ets_describe_module(label->modules.items[0]), label->modules.count);
}

const char *ets_describe_sources(ets_arena *arena, const ets_label *label) {
    if (!label->sources.count) {
        return NULL;
    }
    const ets_frame *frame = label->sources.items[0].frame;
    const char *file = ets_source_file_name(frame);
    return with_others(arena, ets_format(arena, "%s:%" PRIu32, file, frame->line), label->sources.count);
}

const char *ets_line_key(ets_arena *arena, const ets_frame *frame) {
    const char *file = ets_source_file_name(frame);
    return *frame->text ? ets_format(arena, "%s:%s:%s", file, frame->function, frame->text)
                        : ets_format(arena, "%s:%s:%u", file, frame->function, frame->line);
}

const char *ets_describe_shape(ets_arena *arena, const ets_shape *shape) {
    const char **sizes = ETS_NEW(arena, const char *, shape->rank);
    for (uint32_t i = 0; i < shape->rank; i++) {
        sizes[i] = ets_format(arena, "%" PRId64, shape->sizes[i]);
    }
    return ets_format(arena, "%s[%s]", shape->dynamic ? "<=" : "", ets_join(arena, sizes, shape->rank, ", "));
}

const char *ets_describe_shapes(ets_arena *arena, const ets_label *label) {
    const char **shapes = ETS_NEW(arena, const char *, label->shapes.count);
    for (size_t i = 0; i < label->shapes.count; i++) {
        shapes[i] = ets_describe_shape(arena, &label->shapes.items[i]);
    }
    return label->shapes.count ? ets_join(arena, shapes, label->shapes.count, " ") : NULL;
}
