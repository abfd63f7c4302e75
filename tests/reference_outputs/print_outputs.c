/* Prints the reference outputs in each file as a line of JSON, or the reason for refusing it as a string.
 * Usage: print_outputs FILE... */
#include <stdio.h>

#include "analysis/numerics/elements.h"
#include "base/file.h"
#include "formats/etrecord/reference_outputs.h"
#include "views/labels/label.h"

typedef struct job {
    ets_source source;
    ets_json json;
} job;

static void print_value(ets_json *json, const ets_trace_value *value) {
    ets_trace_tensor tensor = value->tensors ? value->tensors[0] : ets_scalar_as_tensor(value);
    ets_elements elements;
    if (value->kind == ETS_VALUE_NONE ||
        ets_resolve_tensor(&tensor, (ets_bytes){0}, &elements) != ETS_PRESENT) {
        ets_json_null(json, NULL);
        return;
    }
    ets_json_begin_array(json, NULL);
    ets_json_string(json, NULL, ets_scalar_name(tensor.shape.type));
    ets_json_shape(json, NULL, &tensor.shape);
    for (size_t i = 0; i < elements.count; i++) {
        double element = 0;
        ets_read_elements(&elements, i, 1, &element);
        ets_json_number(json, NULL, element);
    }
    ets_json_end_array(json);
}

static ets_status print_file(void *context) {
    job *work = context;
    ets_source *source = &work->source;
    ets_reference_outputs suites;
    ETS_TRY(ets_map_file(source->arena, source->name, &source->bytes, source->error));
    ETS_TRY(ets_read_reference_outputs(source, &suites));
    ets_json_begin_object(&work->json, NULL);
    for (size_t i = 0; i < suites.count; i++) {
        ets_json_begin_array(&work->json, suites.items[i].method);
        for (size_t j = 0; j < suites.items[i].cases.count; j++) {
            const ets_test_case *test_case = &suites.items[i].cases.items[j];
            ets_json_begin_array(&work->json, NULL);
            for (size_t k = 0; k < test_case->outputs.count; k++) {
                print_value(&work->json, &test_case->outputs.items[k]);
            }
            ets_json_end_array(&work->json);
        }
        ets_json_end_array(&work->json);
    }
    ets_json_end_object(&work->json);
    return ETS_OK;
}

static int write_out(void *file, const void *data, size_t size) {
    return fwrite(data, 1, size, file) != size;
}

int main(int argc, char **argv) {
    static ets_writer out = {.format = ETS_FORMAT_JSON, .write = write_out};
    out.context = stdout;
    for (int i = 1; i < argc; i++) {
        ets_error error;
        ets_texts warnings = {0};
        out.arena = ets_arena_open();
        job work = {{argv[i], .arena = out.arena, .warnings = &warnings, .error = &error}, {.out = &out}};
        if (ets_arena_guard(out.arena, print_file, &work, &error) != ETS_OK) {
            ets_json_string(&work.json, NULL, error.message);
        }
        ets_flush(&out);
        ets_arena_close(out.arena);
    }
    return out.failed;
}
