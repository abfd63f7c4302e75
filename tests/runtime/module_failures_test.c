/* The module API's error reports, for real failures of the real runtime. */
#include "support.h"

#include <dlfcn.h>
#include <fcntl.h>
#include <malloc.h>

static const float one[] = {1}, five[] = {5};

/* The demo's model, with every `from` changed to `to`, which is as long. */
static ets_module *open_changed_demo(const fixture *test, const char *from, const char *to) {
    ets_bytes program = read_whole(test, DEMO);
    for (char *at = NULL; (at = memmem(program.data, program.size, from, strlen(from)));) {
        memcpy(at, to, strlen(from)); // NOLINT(bugprone-not-null-terminated-result)
    }
    return open_with((ets_module_config){.program = program.data, .program_size = program.size});
}

static void an_index_out_of_range_is_traced_to_its_instruction(void **state) {
    ets_module *module = open_path(DATA "lookup.pte");
    assert_int_equal(run(module, NULL, FLOATS(five, 1)), ETS_MODEL_FAILED);
    assert_null(ets_module_output_at(module, 0));
    assert_int_equal(failure.code, 0x12);
    assert_string_equal(failure.name, "InvalidArgument");
    assert_string_equal(failure.method, "forward");
    assert_string_equal(failure.operator_name, "aten::embedding.out");
    assert_int_equal(failure.chain, 0);
    assert_int_equal(failure.instruction, 3); /* After add, the conversion, and add. */
    assert_contains(failure.message, "indices_ptr[0] 11");
    assert_string_equal(failure.logs[0].file, "op_embedding.cpp");

    char text[4096], cut[8];
    size_t length = ets_module_error_format(&failure, text, sizeof text);
    assert_int_equal(length, strlen(text));
    assert_contains(text, "InvalidArgument (0x12): forward failed at instruction 3 (aten::embedding.out)");
    assert_contains(text, "\n  E op_embedding.cpp:");
    assert_int_equal(ets_module_error_format(&failure, cut, sizeof cut), length);
    assert_string_equal(cut, "Invalid");

    assert_int_equal(run(module, NULL, FLOATS(one, 1)), ETS_OK);
    ets_trace trace = saved_trace(*state, module);
    assert_true(trace.blocks.items[1].flags & ETS_BLOCK_FAILED);
    assert_int_equal(trace.blocks.items[1].failure.instruction, 3);
    assert_int_equal(trace.blocks.items[2].flags, 0);
    assert_contains(events_of_type(((fixture *)*state)->arena, &trace, ETS_EVENT_LOG).items[0].log->message,
                    "indices_ptr[0] 11");

    ets_module_set_tracing(module, false);
    failure.instruction = -1;
    assert_int_equal(run(module, NULL, FLOATS(five, 1)), ETS_MODEL_FAILED);
    assert_int_equal(failure.instruction, 3);
    ets_module_close(module, NULL);
}

static void a_missing_operator_is_named(void **state) {
    ets_module *module = open_changed_demo(*state, "aten::cumsum", "aten::nosuch");
    assert_int_equal(ets_module_load(module, NULL, &failure), ETS_MODEL_FAILED);
    assert_int_equal(failure.code, 0x14);
    assert_string_equal(failure.operator_name, "aten::nosuch.out");
    assert_contains(failure.message,
                    "forward needs aten::nosuch.out, for which no kernel is registered. Link");
    for (uint32_t i = 0; i < failure.log_count; i++) {
        assert_int_equal(failure.logs[i].level, 'E'); /* The registry's list of arguments is left out. */
    }
    assert_int_equal(saved_trace(*state, module).blocks.items[0].failure.code, 0x14);
    ets_module_close(module, NULL);
}

static void a_missing_backend_is_named(void **state) {
    ets_module *module = open_changed_demo(*state, "XnnpackBackend", "UnheardBackend");
    assert_int_equal(run(module, NULL, DEMO_INPUT), ETS_MODEL_FAILED);
    assert_int_equal(failure.code, 0x20);
    assert_string_equal(failure.operator_name, "UnheardBackend");
    assert_contains(failure.message, "needs the backend UnheardBackend, which is not registered. Link");
    ets_module_close(module, NULL);
}

static void the_reports_text_spells_out_control_characters(void **state) {
    ets_module *module = open_changed_demo(*state, "XnnpackBackend", "\x1b[2J\n\xc2\x9b\xc2\xb5_Name");
    assert_int_equal(run(module, NULL, DEMO_INPUT), ETS_MODEL_FAILED);
    char text[4096];
    size_t length = ets_module_error_format(&failure, text, sizeof text);
    assert_contains(text, "needs the backend \\x1b[2J\\x0a\\u009b\xc2\xb5_Name, which");
    assert_contains(text, "Backend \\x1b[2J");
    assert_null(strchr(text, '\x1b'));
    assert_int_equal(ets_module_error_format(&failure, NULL, 0), length);
    ets_module_close(module, NULL);
}

static void trying_again_to_load_takes_no_more_memory(void **state) {
    ets_module *module = open_changed_demo(*state, "aten::cumsum", "aten::nosuch");
    ets_module_set_tracing(module, false);
    assert_int_equal(run(module, NULL, DEMO_INPUT), ETS_MODEL_FAILED);
    struct mallinfo2 before = mallinfo2();
    for (int i = 0; i < 20; i++) {
        assert_int_equal(run(module, NULL, DEMO_INPUT), ETS_MODEL_FAILED);
    }
    struct mallinfo2 after = mallinfo2();
    /* The plan has at least one tensor of 96,000 bytes. The allocator's caches count as used. */
    assert_in_range(after.uordblks + after.hblkhd, 0, before.uordblks + before.hblkhd + 96000);
    size_t method_pool = 1;
    ets_module_get_pool_use(module, &method_pool, NULL);
    assert_int_equal(method_pool, 0);
    ets_module_close(module, NULL);
}

static void missing_weights_and_methods_are_named(void **state) {
    (void)state;
    ets_module *module = open_path(DATA "external.pte");
    assert_int_equal(ets_module_load(module, NULL, &failure), ETS_MODEL_FAILED);
    assert_contains(failure.message, ".ptd");
    assert_int_equal(ets_module_load(module, "decode", &failure), ETS_NOT_FOUND);
    assert_contains(failure.message, "has no method \"decode\". Its methods are: forward.");
    ets_module_close(module, NULL);
}

static void unreadable_files_are_named(void **state) {
    ets_bytes demo = read_whole(*state, DEMO);
    const struct {
        ets_module_config config;
        ets_status status;
        uint32_t code;
        const char *message;
    } cases[] = {
        {{.path = "/no/such.pte"}, ETS_IO_ERROR, 0x22, "/no/such.pte: No such file"},
        {{.path = DATA}, ETS_IO_ERROR, 0x22, "Is a directory"},
        {{.path = ((fixture *)*state)->path}, ETS_DAMAGED, 0x23, "cannot read it as a program"},
        {{.path = DATA "export.py"}, ETS_DAMAGED, 0x23, "export.py: ExecuTorch cannot read it"},
        {{.path = "cut.pte", .program = demo.data, .program_size = 1000}, ETS_DAMAGED, 0x23, "cut.pte: "},
        {{.path = "cut.pte", .program = demo.data, .program_size = demo.size - 1},
         ETS_DAMAGED,
         0x23,
         "too small"},
        {{.path = DEMO, .data_paths = (const char *[]){"/no/such.ptd"}, .data_path_count = 1},
         ETS_IO_ERROR,
         0x22,
         "such.ptd"},
        {{.path = DEMO, .storage = &(ets_host_config){sizeof(ets_host_config), "/no/such.ets"}},
         ETS_IO_ERROR,
         0x22,
         "such.ets"},
        {{0}, ETS_INVALID_ARGUMENT, 0x12, "a path or a program"},
    };
    for (size_t i = 0; i < ETS_COUNT(cases); i++) {
        ets_module *module = NULL;
        assert_int_equal(try_open(&module, cases[i].config), cases[i].status);
        assert_null(module);
        assert_contains(failure.message, cases[i].message);
        assert_int_equal(failure.code, cases[i].code);
    }
    ets_module *module = NULL;
    ets_module_config wrong = {.path = DEMO, .data_paths = (const char *[]){DEMO}, .data_path_count = 1};
    assert_int_equal(try_open(&module, wrong), ETS_DAMAGED);
    assert_contains(failure.message, "cannot read it as weights");
}

static void wrong_inputs_are_described(void **state) {
    (void)state;
    const float eight[8] = {0}, ten[10] = {0};
    ets_module_value integers = FLOATS(eight, 4, 2), unknown = integers, astray = integers;
    integers.tensor.scalar_type = 3;
    unknown.tensor.scalar_type = 99;
    astray.tensor.strides = (int64_t[]){3, 1};
    const struct {
        const char *method;
        ets_module_value input;
        uint32_t code;
        const char *message;
    } cases[] = {
        {"dynamic", integers, 0x12, "input 0 is int32[4, 2], but dynamic takes float32[4, 2]. Convert"},
        {"dynamic", FLOATS(ten, 5, 2), 0x10,
         "input 0 is float32[5, 2], but dynamic takes float32[4, 2]. The input is dynamic, and dimension 0 "
         "is at "
         "most 4."},
        {"channels_last", FLOATS(eight, 1, 2, 2, 2), 0x10, "takes float32[1, 2, 2, 3]. Give that shape."},
        {"dynamic", FLOATS(eight, 8), 0x10,
         "input 0 is float32[8], but dynamic takes float32[4, 2]. Give it 2"},
        {"dynamic", {.type = ETS_MODULE_DOUBLE, .real = 1.5}, 0x12, "input 0 is the double 1.5"},
        {"dynamic", FLOATS(one, 4, 2), 0x12, "input 0 does not have as much data"},
        {"dynamic", FLOATS(one, -1, -1), 0x12, "impossible sizes"},
        {"dynamic", unknown, 0x12, "unknown scalar type"},
        {"dynamic", astray, 0x12, "strides that lead outside"},
        {"scaled", FLOATS(one, 1), 0x12, "takes 2 inputs, but was given 1. Give float32[2], then the int 3."},
    };
    ets_module *module = open_path(DATA "methods.pte");
    for (size_t i = 0; i < ETS_COUNT(cases); i++) {
        assert_int_equal(run(module, cases[i].method, cases[i].input), ETS_INVALID_ARGUMENT);
        assert_contains(failure.message, cases[i].message);
        assert_int_equal(failure.code, cases[i].code);
        assert_int_equal(failure.chain, ETS_NO_CHAIN);
    }
    assert_int_equal(run(module, "dynamic", FLOATS(eight, 4, 2)), ETS_OK);
    assert_int_equal(ets_module_run(module, &(ets_module_call){.method = "dynamic"}, &failure),
                     ETS_INVALID_ARGUMENT);
    assert_contains(failure.message, "sizeof(ets_module_call)");
    ets_module_close(module, NULL);
}

static void an_input_of_no_known_type_is_not_taken_for_the_exported_value(void **state) {
    (void)state;
    ets_module *module = open_path(DATA "methods.pte");
    ets_module_value inputs[] = {FLOATS(((float[]){1, 2}), 2), {.type = ETS_RECORD_FLOAT, .real = 7}};
    ets_module_call call = {sizeof call, "scaled", inputs, 2};
    assert_int_equal(ets_module_run(module, &call, &failure), ETS_INVALID_ARGUMENT);
    assert_contains(failure.message, "input 1 has an unknown type");
    ets_module_close(module, NULL);
}

static void the_first_error_outlasts_routine_lines(void **state) {
    assert_non_null(dlopen(FAULTY_KERNEL, RTLD_NOW));
    ets_module *module = open_changed_demo(*state, "aten::cumsum", "test::cumsum");
    setenv("FAULT", "chatter", 1);
    assert_int_equal(run(module, NULL, DEMO_INPUT), ETS_MODEL_FAILED);
    assert_int_equal(failure.log_count, ETS_MODULE_ERROR_LOGS);
    assert_string_equal(failure.logs[0].text, "the cause");
    assert_contains(failure.message, "instruction 1 (test::cumsum.out): the cause.");

    ets_log_entry lines[ETS_MODULE_LOG_CAPACITY];
    size_t count = ets_module_read_log(lines, ETS_MODULE_LOG_CAPACITY), from_worker = 0;
    for (size_t i = 0; i < count; i++) {
        from_worker += lines[i].call == 0 && strcmp(lines[i].text, "from a worker") == 0;
    }
    assert_int_equal(from_worker, 1);

    setenv("FAULT", "silent", 1);
    assert_int_equal(run(module, NULL, DEMO_INPUT), ETS_MODEL_FAILED);
    assert_string_equal(failure.name, "OutOfResources");
    assert_contains(failure.logs[0].text, "KernelCall failed");
    ets_module_close(module, NULL);
}

static void lines_are_passed_on_unless_it_is_quiet(void **state) {
    const fixture *test = *state;
    int real_stderr = dup(STDERR_FILENO);
    int capture = open(test->path, O_WRONLY);
    if (real_stderr < 0 || capture < 0) {
        abort();
    }
    dup2(capture, STDERR_FILENO);
    for (int quiet = 0; quiet < 2; quiet++) {
        ets_module *module = NULL;
        ets_module_open(&module,
                        &(ets_module_config){sizeof(ets_module_config), DATA "lookup.pte", .quiet = quiet},
                        NULL);
        run(module, NULL, FLOATS(((float[]){quiet ? 100 : 50}), 1));
        ets_module_close(module, NULL);
    }
    dup2(real_stderr, STDERR_FILENO);
    close(real_stderr);
    close(capture);
    ets_bytes bytes = read_whole(test, test->path);
    const char *text = ets_copy_text(test->arena, bytes.data, bytes.size);
    assert_contains(text, "indices_ptr[0] 101 ");
    assert_null(strstr(text, "indices_ptr[0] 201 "));
}

int main(void) {
    const struct CMUnitTest tests[] = {
        TEST(an_index_out_of_range_is_traced_to_its_instruction),
        TEST(a_missing_operator_is_named),
        TEST(a_missing_backend_is_named),
        TEST(the_reports_text_spells_out_control_characters),
        TEST(trying_again_to_load_takes_no_more_memory),
        TEST(missing_weights_and_methods_are_named),
        TEST(unreadable_files_are_named),
        TEST(wrong_inputs_are_described),
        TEST(an_input_of_no_known_type_is_not_taken_for_the_exported_value),
        TEST(the_first_error_outlasts_routine_lines),
        TEST(lines_are_passed_on_unless_it_is_quiet),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
