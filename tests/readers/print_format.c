/* Prints what a reader makes of each file, as a line of JSON, for tests to compare with Python's reading.
 * Usage: print_format json|skip|zip|etrecord FILE... */
#include <inttypes.h>
#include <math.h>
#include <stdio.h>

#include "base/file.h"
#include "formats/containers/json_reader.h"
#include "formats/containers/zip.h"
#include "formats/etrecord/etrecord.h"

static void print_string(const char *text) {
    if (!text) {
        printf("null");
        return;
    }
    putchar('"');
    for (; *text; text++) {
        printf((uint8_t)*text < ' ' || *text == '"' || *text == '\\' ? "\\u%04x" : "%c", *text);
    }
    putchar('"');
}

static void print_double(double number) {
    if (isfinite(number)) {
        printf("%.17g", number);
    } else {
        printf("%s", isnan(number) ? "NaN" : number < 0 ? "-Infinity" : "Infinity");
    }
}

static void print_number(ets_json_reader *reader) {
    ets_json_reader as_integer = *reader;
    int64_t integer = ets_json_read_integer(&as_integer);
    double number = ets_json_read_number(reader);
    if (as_integer.fault) {
        print_double(number);
    } else {
        printf("%" PRId64, integer);
    }
}

static void print_value(ets_arena *arena, ets_json_reader *reader) {
    ets_json_text key;
    const char *comma = "";
    switch (ets_json_peek(reader)) {
    case ETS_JSON_OBJECT:
        putchar('{');
        for (ets_json_enter_object(reader); ets_json_next_member(reader, &key); comma = ",") {
            printf("%s", comma);
            print_string(ets_json_decode(arena, key));
            putchar(':');
            print_value(arena, reader);
        }
        putchar('}');
        break;
    case ETS_JSON_ARRAY:
        putchar('[');
        for (ets_json_enter_array(reader); ets_json_next_element(reader); comma = ",") {
            printf("%s", comma);
            print_value(arena, reader);
        }
        putchar(']');
        break;
    case ETS_JSON_STRING:
        print_string(ets_json_read_string(reader, arena));
        break;
    case ETS_JSON_NUMBER:
        print_number(reader);
        break;
    case ETS_JSON_BOOL:
        printf(ets_json_read_bool(reader) ? "true" : "false");
        break;
    default:
        ets_json_skip(reader);
        printf("null");
    }
}

static ets_status finish(const ets_source *source, ets_json_reader *reader) {
    if (!ets_json_finish(reader)) {
        return ets_fail(source->error, ETS_DAMAGED, "%s at %zu", reader->fault, reader->fault_position);
    }
    return ETS_OK;
}

static ets_status print_json(const ets_source *source) {
    ets_json_reader reader = ets_json_reader_over(source->bytes);
    print_value(source->arena, &reader);
    return finish(source, &reader);
}

static ets_status skip_json(const ets_source *source) {
    ets_json_reader reader = ets_json_reader_over(source->bytes);
    ets_json_skip(&reader);
    printf("true");
    return finish(source, &reader);
}

static ets_status print_zip(const ets_source *source) {
    ets_zip zip;
    ETS_TRY(ets_read_zip(source, &zip));
    putchar('{');
    for (size_t i = 0; i < zip.entries.count; i++) {
        ets_bytes content;
        ETS_TRY(ets_zip_content(&zip, &zip.entries.items[i], &content));
        printf("%s", i ? "," : "");
        print_string(zip.entries.items[i].name);
        printf(":\"");
        for (size_t j = 0; j < content.size; j++) {
            printf("%02x", content.data[j]);
        }
        putchar('"');
    }
    putchar('}');
    return ETS_OK;
}

/* Prints an array, running `statement` for each index `i` below `count`. */
#define PRINT_EACH(i, count, statement)                                                 \
    do {                                                                                \
        putchar('[');                                                                   \
        for (size_t i = 0; i < (count); i++) { /* NOLINT(bugprone-macro-parentheses) */ \
            printf("%s", (i) ? "," : "");                                               \
            statement;                                                                  \
        }                                                                               \
        putchar(']');                                                                   \
    } while (0)

static void print_strings(const char *const *texts, size_t count) {
    PRINT_EACH(i, count, print_string(texts[i]));
}

static void print_tensor(const ets_graph_tensor *tensor) {
    printf("{\"name\":");
    print_string(tensor->name);
    printf(",\"producer\":");
    print_string(tensor->producer ? tensor->producer->name : NULL);
    printf(",\"type\":");
    print_string(ets_scalar_name(tensor->shape.type));
    printf(",\"constant\":%d,\"dynamic\":%d,\"sizes\":", tensor->is_constant, tensor->shape.dynamic);
    PRINT_EACH(i, tensor->shape.rank, printf("%" PRId64, tensor->shape.sizes[i]));
    putchar('}');
}

static void print_argument(const ets_node_argument *argument) {
    printf("{\"name\":");
    print_string(argument->name);
    printf(",\"tensors\":");
    PRINT_EACH(i, argument->tensors.count, print_tensor(argument->tensors.items[i]));
    printf(",\"numbers\":");
    PRINT_EACH(i, argument->numbers.count, print_double(argument->numbers.items[i]));
    putchar('}');
}

static void print_frame(const ets_frame *frame) {
    char line[16];
    (void)snprintf(line, sizeof line, "%" PRIu32, frame->line);
    print_strings((const char *[]){frame->file, line, frame->function, frame->text}, 4);
}

static void print_module(const ets_module_entry *module) {
    print_strings((const char *[]){module->key, module->path, module->class_name}, 3);
}

static void print_graph(const ets_graph *graph);

static void print_node(const ets_node *node) {
    printf("{\"handle\":%" PRIu32 ",\"name\":", node->handle);
    print_string(node->name);
    printf(",\"op\":");
    print_string(node->op_type);
    printf(",\"backend\":");
    print_string(node->backend);
    printf(",\"frames\":");
    PRINT_EACH(i, node->stack ? node->stack->frames.count : 0, print_frame(&node->stack->frames.items[i]));
    printf(",\"modules\":");
    PRINT_EACH(i, node->modules ? node->modules->count : 0, print_module(&node->modules->items[i]));
    printf(",\"arguments\":");
    PRINT_EACH(i, node->arguments.count, print_argument(&node->arguments.items[i]));
    printf(",\"outputs\":");
    PRINT_EACH(i, node->outputs.count, print_tensor(node->outputs.items[i]));
    printf(",\"subgraphs\":");
    PRINT_EACH(i, node->subgraphs.count, print_graph(node->subgraphs.items[i]));
    putchar('}');
}

static void print_graph(const ets_graph *graph) {
    PRINT_EACH(i, graph ? graph->nodes.count : 0, print_node(graph->nodes.items[i]));
}

static void print_handles(ets_indices handles) {
    PRINT_EACH(i, handles.count, printf("%" PRIu32, handles.items[i]));
}

static void print_delegate_entry(const ets_delegate_entry *entry) {
    putchar('[');
    print_string(entry->id);
    putchar(',');
    print_handles(entry->handles);
    putchar(']');
}

static void print_ops(ets_nodes nodes) {
    PRINT_EACH(i, nodes.count, print_string(nodes.items[i]->op_type));
}

static void print_instruction(const ets_etrecord_method *method, const ets_etrecord_instruction *entry) {
    printf("{\"id\":%" PRId32 ",\"outputs\":%" PRId32 ",\"backend\":", entry->id, entry->output_count);
    print_string(entry->backend);
    printf(",\"handles\":");
    print_handles(entry->handles);
    printf(",\"delegate_map\":");
    PRINT_EACH(i, entry->delegate_map.count, print_delegate_entry(&entry->delegate_map.items[i]));
    printf(",\"ops\":");
    uint32_t id = (uint32_t)entry->id;
    ets_indices handles = method->handles_are_instructions ? (ets_indices){&id, 1, 1} : entry->handles;
    PRINT_EACH(i, handles.count, print_ops(ets_etrecord_nodes(method, handles.items[i])));
    putchar('}');
}

static void print_method(const ets_etrecord_method *method) {
    printf("{\"final\":%d,\"name\":", method->handles_are_instructions);
    print_string(method->name);
    printf(",\"instructions\":");
    PRINT_EACH(i, method->instructions.count, print_instruction(method, &method->instructions.items[i]));
    printf(",\"nodes\":");
    print_graph(method->graph);
    putchar('}');
}

static ets_status print_etrecord(const ets_source *source) {
    ets_etrecord etrecord;
    ETS_TRY(ets_read_etrecord(source, &etrecord));
    printf("{\"warnings\":");
    print_strings(source->warnings->items, source->warnings->count);
    printf(",\"methods\":");
    PRINT_EACH(i, etrecord.methods.count, print_method(&etrecord.methods.items[i]));
    putchar('}');
    return ETS_OK;
}

typedef struct job {
    const char *format;
    ets_source source;
} job;

static ets_status print_file(void *context) {
    static const struct {
        const char *format;
        ets_status (*print)(const ets_source *source);
    } printers[] = {
        {"json", print_json}, {"skip", skip_json}, {"zip", print_zip}, {"etrecord", print_etrecord}};
    job *work = context;
    ets_source *source = &work->source;
    ETS_TRY(ets_map_file(source->arena, source->name, &source->bytes, source->error));
    for (size_t i = 0; i < ETS_COUNT(printers); i++) {
        if (ets_same_text(printers[i].format, work->format)) {
            return printers[i].print(source);
        }
    }
    return ets_fail(source->error, ETS_INVALID_ARGUMENT, "unknown format");
}

/* A failure ends its line with a tab and the message. */
int main(int argc, char **argv) {
    for (int i = 2; i < argc; i++) {
        ets_error error;
        ets_texts warnings = {0};
        job work = {argv[1], {argv[i], .arena = ets_arena_open(), .warnings = &warnings, .error = &error}};
        if (ets_arena_guard(work.source.arena, print_file, &work, &error) != ETS_OK) {
            putchar('\t');
            print_string(error.message);
        }
        putchar('\n');
        ets_arena_close(work.source.arena);
    }
    return 0;
}
