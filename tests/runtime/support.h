/* What the tests of the module API share. */
#ifndef TESTS_RUNTIME_SUPPORT_H
#define TESTS_RUNTIME_SUPPORT_H

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include <cmocka.h>

#include <etscope/module.h>

#include "../unit/formats/whole_trace.h"
#include "base/file.h"
#include "formats/inputs.h"

#define DATA ETS_SOURCE_DIR "/tests/data/runtime/"
#define DEMO ETS_SOURCE_DIR "/examples/demo/model.pte"

#define assert_contains(text, part)                      \
    do {                                                 \
        if (!strstr(text, part)) {                       \
            fail_msg("\"%s\" lacks \"%s\"", text, part); \
        }                                                \
    } while (0)

/* A row-major float32 tensor, of the sizes that follow. */
#define FLOATS(values, ...)                                                                           \
    ((ets_module_value){                                                                              \
        .type = ETS_MODULE_TENSOR,                                                                    \
        .tensor = {6, ETS_COUNT(((int64_t[]){__VA_ARGS__})), (int64_t[]){__VA_ARGS__}, NULL, values}, \
        .data_size = sizeof(values)})

static const float silence[40 * 100];
#define DEMO_INPUT FLOATS(silence, 1, 1, 40, 100)

static ets_module_error failure = {.size = sizeof failure};

static inline ets_status try_open(ets_module **module, ets_module_config config) {
    config.size = sizeof config;
    config.quiet = true;
    return ets_module_open(module, &config, &failure);
}

static inline ets_module *open_with(ets_module_config config) {
    ets_module *module = NULL;
    if (try_open(&module, config) != ETS_OK) {
        fail_msg("%s", failure.message);
    }
    return module;
}

static inline ets_module *open_path(const char *path) {
    return open_with((ets_module_config){.path = path});
}

static inline ets_status run(ets_module *module, const char *method, ets_module_value input) {
    ets_module_call call = {.size = sizeof call, .method = method, .inputs = &input, .input_count = 1};
    return ets_module_run(module, &call, &failure);
}

static inline const float *output_floats(const ets_module *module) {
    assert_non_null(ets_module_output_at(module, 0));
    return ets_module_output_at(module, 0)->tensor.data;
}

/* Each test has an arena and a scratch file. */
typedef struct fixture {
    ets_arena *arena;
    char path[32];
} fixture;

static inline int set_up(void **state) {
    static fixture current;
    current = (fixture){ets_arena_open(), "/tmp/etscope-test-XXXXXX"};
    *state = &current;
    return close(mkstemp(current.path));
}

static inline int tear_down(void **state) {
    ets_arena_close(((fixture *)*state)->arena);
    return unlink(((fixture *)*state)->path);
}

#define TEST(name) cmocka_unit_test_setup_teardown(name, set_up, tear_down)

static inline ets_bytes read_whole(const fixture *test, const char *path) {
    ets_bytes bytes;
    assert_int_equal(ets_map_file(test->arena, path, &bytes, NULL), ETS_OK);
    return (ets_bytes){memcpy(ets_allocate(test->arena, bytes.size, 1), bytes.data, bytes.size), bytes.size};
}

/* The trace in the scratch file. */
static inline ets_trace read_trace(const fixture *test) {
    ets_inputs inputs = {0};
    assert_int_equal(ets_inputs_add(test->arena, &inputs, "trace", read_whole(test, test->path), NULL),
                     ETS_OK);
    return inputs.trace;
}

static inline ets_trace saved_trace(const fixture *test, ets_module *module) {
    assert_int_equal(ets_module_save_journal(module, test->path, &failure), ETS_OK);
    return read_trace(test);
}

#endif
