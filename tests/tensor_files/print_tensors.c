/* Prints what the readers make of .npy and .bpte files, as one line of JSON for each. */
#include <inttypes.h>
#include <stdio.h>

#include "base/file.h"
#include "formats/arrays/npy.h"
#include "formats/program/bundle.h"

static void print_numbers(const char *key, const int64_t *numbers, size_t count) {
    printf(",\"%s\":[", key);
    for (size_t i = 0; i < count; i++) {
        printf("%s%" PRId64, i ? "," : "", numbers[i]);
    }
    printf("]");
}

static void print_bytes(const char *key, ets_bytes bytes) {
    printf(",\"%s\":\"", key);
    for (size_t i = 0; i < bytes.size; i++) {
        printf("%02x", bytes.data[i]);
    }
    printf("\"");
}

static void print_tensor(ets_arena *arena, const ets_trace_tensor *tensor) {
    printf("{\"dtype\":\"%s\"", ets_scalar_name(tensor->shape.type));
    print_numbers("sizes", tensor->shape.sizes, tensor->shape.rank);
    print_numbers("strides", tensor->strides, tensor->strides ? tensor->shape.rank : 0);
    print_bytes("data", tensor->data);
    print_bytes("header", ets_npy_header(arena, &tensor->shape));
    printf("}");
}

static void print_values(ets_arena *arena, const ets_trace_value *values, size_t count) {
    printf("[");
    for (size_t i = 0; i < count; i++) {
        printf("%s", i ? "," : "");
        if (values[i].kind == ETS_VALUE_TENSOR) {
            print_tensor(arena, values[i].tensors);
        } else if (values[i].kind == ETS_VALUE_DOUBLE) {
            printf("%.17e", values[i].real);
        } else if (values[i].kind == ETS_VALUE_BOOL) {
            printf("%s", values[i].integer ? "true" : "false");
        } else {
            printf("%" PRId64, values[i].integer);
        }
    }
    printf("]");
}

static void print_bundle(ets_arena *arena, const ets_bundle *bundle) {
    printf("{\"program_size\":%zu,\"suites\":{", bundle->program.size);
    for (size_t i = 0; i < bundle->suites.count; i++) {
        const ets_test_suite *suite = &bundle->suites.items[i];
        printf("%s\"%s\":[", i ? "," : "", suite->method);
        for (size_t j = 0; j < suite->cases.count; j++) {
            const ets_test_case *test = &suite->cases.items[j];
            printf("%s[", j ? "," : "");
            print_values(arena, test->inputs.items, test->inputs.count);
            printf(",");
            print_values(arena, test->outputs.items, test->outputs.count);
            printf("]");
        }
        printf("]");
    }
    printf("}}");
}

static ets_status print_file(void *context) {
    ets_source *source = context;
    ETS_TRY(ets_map_file(source->arena, source->name, &source->bytes, source->error));
    if (ets_is_bundle(source->bytes)) {
        ets_bundle bundle;
        ETS_TRY(ets_read_bundle(source, &bundle));
        print_bundle(source->arena, &bundle);
    } else {
        ets_trace_tensor tensor;
        ETS_TRY(ets_read_npy(source, &tensor));
        print_tensor(source->arena, &tensor);
    }
    return ETS_OK;
}

int main(int count, char **arguments) {
    for (int i = 1; i < count; i++) {
        ets_error error;
        ets_texts warnings = {0};
        ets_source source = {arguments[i], {0}, ets_arena_open(), &warnings, &error};
        if (!source.arena) {
            return 1;
        }
        if (ets_arena_guard(source.arena, print_file, &source, &error) != ETS_OK) {
            printf("{\"error\":\"%s\"}", error.message);
        }
        printf("\n");
        ets_arena_close(source.arena);
    }
    return 0;
}
