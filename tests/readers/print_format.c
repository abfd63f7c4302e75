/* Prints what a reader makes of each file, as a line of JSON, for tests to compare with Python's reading.
 * Usage: print_format json|skip|zip|etrecord FILE... */
#include <inttypes.h>
#include <math.h>
#include <stdio.h>

#include "base/file.h"
#include "formats/json_reader.h"
#include "formats/zip.h"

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

typedef struct job {
    const char *format;
    ets_source source;
} job;

static ets_status print_file(void *context) {
    static const struct {
        const char *format;
        ets_status (*print)(const ets_source *source);
    } printers[] = {{"json", print_json}, {"skip", skip_json}, {"zip", print_zip}};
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
