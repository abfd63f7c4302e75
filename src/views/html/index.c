/* The names, modules, source lines and labels that the rest of the data refers to by number. */
#include "views/html/parts.h"

/* Stacks and source lines are reached only through labels, so they are numbered as the labels are written. */
typedef struct source_index {
    ets_keys stack_keys; /* By the address of the stack's own line. */
    ETS_LIST(ets_label_source) stacks;
    ets_keys lines; /* Each key is a line_key. */
} source_index;

/* The two sides of a comparison may have different text at one line of a file. */
typedef struct line_key {
    uint32_t file, number, function, text;
} line_key;

static uint32_t name_number(ets_page_writer *writer, const char *name) {
    /* One long name may be in every place, so only the part that the page shows is hashed. Four more bytes
     * keep its last UTF-8 character whole, and let ets_page_text see that it was cut. */
    return ets_keys_add(writer->arena, &writer->names, name, strnlen(name, ETS_PAGE_TEXT + sizeof(uint32_t)));
}

void ets_page_name(ets_page_writer *writer, const char *name) {
    ets_json_index(&writer->json, NULL, name ? (int64_t)name_number(writer, name) : -1);
}

/* Copies of a label share its lists, so the addresses of those identify it. */
uint32_t ets_page_label(ets_page_writer *writer, const ets_label *label) {
    static const ets_label empty = {0};
    label = label ? label : &empty;
    const uintptr_t key[] = {(uintptr_t)label->ops.items,     label->ops.count,
                             (uintptr_t)label->modules.items, label->modules.count,
                             (uintptr_t)label->sources.items, label->sources.count};
    uint32_t number = ets_keys_add(writer->arena, &writer->label_keys, key, sizeof key);
    if (number == writer->labels.count) {
        ETS_PUSH(writer->arena, writer->labels, label);
    }
    return number;
}

/* Each is [operators, modules, stacks], and then their three counts if a list was cut. */
static void put_label(ets_page_writer *writer, source_index *sources, const ets_label *label) {
    ets_json *json = &writer->json;
    const size_t most = ETS_PAGE_LABEL_ITEMS;
    ets_json_begin_array(json, NULL);
    ets_json_begin_array(json, NULL);
    for (size_t i = 0; i < ETS_MIN(label->ops.count, most); i++) {
        ets_page_name(writer, label->ops.items[i]);
    }
    ets_json_end_array(json);
    ets_json_begin_array(json, NULL);
    for (size_t i = 0; i < ETS_MIN(label->modules.count, most); i++) {
        ets_json_integer(json, NULL, ets_tree_module_of_stack(&writer->modules, label->modules.items[i]));
    }
    ets_json_end_array(json);
    ets_json_begin_array(json, NULL);
    for (size_t i = 0; i < ETS_MIN(label->sources.count, most); i++) {
        uint32_t stack =
            ets_keys_add_address(writer->arena, &sources->stack_keys, label->sources.items[i].frame);
        if (stack == sources->stacks.count) {
            ETS_PUSH(writer->arena, sources->stacks, label->sources.items[i]);
        }
        ets_json_integer(json, NULL, stack);
    }
    ets_json_end_array(json);
    if (label->ops.count > most || label->modules.count > most || label->sources.count > most) {
        ets_json_integer(json, NULL, (int64_t)label->ops.count);
        ets_json_integer(json, NULL, (int64_t)label->modules.count);
        ets_json_integer(json, NULL, (int64_t)label->sources.count);
    }
    ets_json_end_array(json);
}

/* A line, and then its callers outside torch, the nearest first. */
static void put_stack(ets_page_writer *writer, source_index *sources, const ets_label_source *source) {
    const ets_frame *frames = source->stack->frames.items;
    ets_json_begin_array(&writer->json, NULL);
    for (size_t i = (size_t)(source->frame - frames) + 1, shown = 0; i-- > 0 && shown <= ETS_PAGE_CALLERS;) {
        if (!ets_frame_is_torch(&frames[i])) {
            line_key key = {name_number(writer, frames[i].file), frames[i].line,
                            name_number(writer, frames[i].function), name_number(writer, frames[i].text)};
            ets_json_integer(&writer->json, NULL,
                             ets_keys_add(writer->arena, &sources->lines, &key, sizeof key));
            shown++;
        }
    }
    ets_json_end_array(&writer->json);
}

/* Each is [file, number, function, text]. */
static void put_lines(ets_json *json, const ets_keys *lines) {
    ets_json_begin_array(json, "lines");
    for (size_t i = 0; i < lines->list.count; i++) {
        const line_key *line = (const void *)lines->list.items[i].text;
        ets_json_begin_array(json, NULL);
        ets_json_integer(json, NULL, line->file);
        ets_json_integer(json, NULL, line->number);
        ets_json_integer(json, NULL, line->function);
        ets_json_integer(json, NULL, line->text);
        ets_json_end_array(json);
    }
    ets_json_end_array(json);
}

static void put_source_files(ets_json *json, const ets_source_files *files) {
    ets_json_begin_array(json, "source_files");
    for (size_t i = 0; i < files->count; i++) {
        ets_json_begin_object(json, NULL);
        ets_page_text(json, "path", files->items[i].path);
        ets_json_begin_array(json, "lines");
        for (size_t j = 0; j < files->items[i].lines.count; j++) {
            ets_page_prose(json, NULL, files->items[i].lines.items[j]);
        }
        ets_json_end_array(json);
        ets_json_end_object(json);
    }
    ets_json_end_array(json);
}

/* Each is [parent, name, class], and comes after its parent. */
static void put_modules(ets_page_writer *writer) {
    ets_json *json = &writer->json;
    ets_json_begin_array(json, "modules");
    for (size_t i = 0; i < writer->modules.modules.count; i++) {
        const ets_tree_module *module = &writer->modules.modules.items[i];
        ets_json_begin_array(json, NULL);
        ets_json_index(json, NULL, module->parent == ETS_NONE ? -1 : (int64_t)module->parent);
        ets_page_name(writer, module->name);
        ets_page_name(writer, module->class_name ? ets_after_last(module->class_name, '.') : NULL);
        ets_json_end_array(json);
    }
    ets_json_end_array(json);
}

void ets_page_index(ets_page_writer *writer) {
    ets_json *json = &writer->json;
    source_index sources = {0};
    ets_json_begin_array(json, "labels");
    for (size_t i = 0; i < writer->labels.count; i++) {
        put_label(writer, &sources, writer->labels.items[i]);
    }
    ets_json_end_array(json);
    ets_json_begin_array(json, "stacks");
    for (size_t i = 0; i < sources.stacks.count; i++) {
        put_stack(writer, &sources, &sources.stacks.items[i]);
    }
    ets_json_end_array(json);
    put_lines(json, &sources.lines);
    put_source_files(json, &writer->page->source_files);
    put_modules(writer);
    ets_json_begin_array(json, "names");
    for (size_t i = 0; i < writer->names.list.count; i++) {
        ets_page_text(json, NULL, writer->names.list.items[i].text);
    }
    ets_json_end_array(json);
}
