/* The module API, when things go well. */
#include "analysis/memory/memory.h"
#include "support.h"

static const float one[] = {1};

static size_t count_events(const fixture *test, const ets_trace *trace, size_t block, ets_event_type type) {
    ets_block_reader reader = ets_open_block_reader(test->arena, trace, "testing");
    const ets_block_events *events = ets_read_block(&reader, (uint32_t)block, NULL);
    size_t count = 0;
    for (size_t i = 0; i < events->count; i++) {
        count += events->items[i].type == type;
    }
    return count;
}

static void lists_methods_and_inputs(void **state) {
    (void)state;
    ets_module *module = open_path(DATA "methods.pte");
    const char *names[] = {"channels_last", "dynamic", "half", "scaled"};
    for (size_t i = 0; i < 4; i++) {
        assert_string_equal(ets_module_method_at(module, i)->name, names[i]);
    }
    assert_null(ets_module_method_at(module, 4));
    assert_null(ets_module_find_method(module, NULL));

    const ets_module_value *image = ets_module_find_method(module, "channels_last")->inputs;
    assert_memory_equal(image->tensor.sizes, ((int64_t[]){1, 2, 2, 3}), 32);
    assert_memory_equal(image->tensor.strides, ((int64_t[]){12, 1, 6, 2}), 32);
    assert_int_equal(image->data_size, 48);

    const ets_module_method *scaled = ets_module_find_method(module, "scaled");
    assert_int_equal(ets_module_load(module, "scaled", NULL), ETS_OK);
    assert_int_equal(scaled->input_count, 2);
    assert_int_equal(scaled->inputs[1].type, ETS_MODULE_INT);
    assert_int_equal(scaled->inputs[1].integer, 3);
    ets_module_close(module, NULL);
}

static void converts_an_input_to_the_methods_layout(void **state) {
    (void)state;
    ets_module *module = open_path(DATA "methods.pte");
    const float planes[] = {0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11};
    const float pixels[] = {0, 6, 1, 7, 2, 8, 3, 9, 4, 10, 5, 11};
    ets_module_value inputs[] = {FLOATS(planes, 1, 2, 2, 3), FLOATS(pixels, 1, 2, 2, 3)};
    inputs[1].tensor.strides = (int64_t[]){12, 1, 6, 2};
    for (size_t i = 0; i < 2; i++) {
        assert_int_equal(run(module, "channels_last", inputs[i]), ETS_OK);
        assert_memory_equal(ets_module_output_at(module, 0)->tensor.strides + 1, ((int64_t[]){1, 6, 2}), 24);
        for (size_t j = 0; j < 12; j++) {
            assert_true(output_floats(module)[j] == 2 * pixels[j]);
        }
    }
    ets_module_close(module, NULL);
}

static void gives_row_major_outputs_if_asked(void **state) {
    (void)state;
    ets_module *module = open_path(DATA "methods.pte");
    const float planes[] = {0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11};
    ets_module_value input = FLOATS(planes, 1, 2, 2, 3);
    ets_module_call call = {sizeof call, "channels_last", &input, 1, .row_major_outputs = true};
    for (int again = 0; again < 2; again++) {
        assert_int_equal(ets_module_run(module, &call, NULL), ETS_OK);
        assert_memory_equal(ets_module_output_at(module, 0)->tensor.strides, ((int64_t[]){12, 6, 3, 1}), 32);
        for (size_t i = 0; i < 12; i++) {
            assert_true(output_floats(module)[i] == 2 * planes[i]);
        }
    }
    ets_module_close(module, NULL);
}

static void takes_dynamic_shapes_and_scalars(void **state) {
    (void)state;
    ets_module *module = open_path(DATA "methods.pte");
    const float rows[] = {1, 2, 3, 4}, pair[] = {1, 2};
    assert_int_equal(run(module, "dynamic", FLOATS(rows, 2, 2)), ETS_OK);
    assert_int_equal(ets_module_output_at(module, 0)->data_size, 16);
    assert_memory_equal(output_floats(module), ((float[]){2, 4, 6, 8}), 16);
    assert_null(ets_module_output_at(module, 1));

    /* ExecuTorch bounds the number of elements, so it runs this though the method was exported for [4, 2]. */
    assert_int_equal(run(module, "dynamic", FLOATS(rows, 1, 4)), ETS_OK);
    assert_memory_equal(output_floats(module), ((float[]){2, 4, 6, 8}), 16);

    ets_module_value scalars[] = {{.type = ETS_MODULE_INT, .integer = 3}, {.type = ETS_MODULE_OTHER}};
    for (size_t i = 0; i < 2; i++) {
        ets_module_value inputs[] = {FLOATS(pair, 2), scalars[i]};
        assert_int_equal(
            ets_module_run(module, &(ets_module_call){sizeof(ets_module_call), "scaled", inputs, 2}, NULL),
            ETS_OK);
        assert_memory_equal(output_floats(module), ((float[]){3, 6}), 8);
    }
    ets_module_close(module, NULL);
}

static void takes_a_call_of_the_first_releases_size(void **state) {
    (void)state;
    ets_module *module = open_path(DATA "lookup.pte");
    ets_module_value input = FLOATS(one, 1);
    ets_module_call whole = {offsetof(ets_module_call, position), NULL, &input, 1};
    void *older = memcpy(malloc(whole.size), &whole, whole.size); /* The sanitizer guards its end. */
    assert_int_equal(ets_module_run(module, older, NULL), ETS_OK);
    assert_memory_equal(output_floats(module), ((float[]){12, 14}), 8);
    free(older);
    ets_module_close(module, NULL);
}

static void gives_memory_to_unplanned_inputs_and_outputs(void **state) {
    (void)state;
    ets_module *module = open_path(DATA "unplanned.pte");
    const float pair[] = {1, 2};
    assert_int_equal(run(module, NULL, FLOATS(pair, 2)), ETS_OK);
    assert_memory_equal(output_floats(module), ((float[]){2, 4}), 8);
    ets_module_close(module, NULL);
}

static void reads_external_weights_beside_a_program_in_memory(void **state) {
    ets_bytes program = read_whole(*state, DATA "external.pte");
    ets_module *module = open_with((ets_module_config){.program = program.data,
                                                       .program_size = program.size,
                                                       .data_paths = (const char *[]){DATA "external.ptd"},
                                                       .data_path_count = 1});
    assert_int_equal(run(module, NULL, FLOATS(one, 1)), ETS_OK);
    assert_memory_equal(output_floats(module), ((float[]){12, 14}), 8);
    ets_module_close(module, NULL);
}

static void names_and_flags_its_runs(void **state) {
    ets_module *module = open_path(DATA "lookup.pte");
    ets_module_value input = FLOATS(one, 1);
    ets_module_call call = {sizeof call, NULL, &input, 1, .warmup = true, .has_bundled_input = true};
    assert_int_equal(ets_module_run(module, &call, NULL), ETS_OK);
    assert_int_equal(run(module, NULL, input), ETS_OK);

    ets_trace trace = saved_trace(*state, module);
    const ets_block *blocks = trace.blocks.items;
    assert_int_equal(trace.blocks.count, 3);
    assert_string_equal(ets_trace_name(&trace, blocks[0].name), "Default");
    assert_string_equal(ets_trace_name(&trace, blocks[2].name), "Execute");
    assert_string_equal(ets_trace_name(&trace, blocks[2].method), "forward");
    assert_int_equal(blocks[1].flags, ETS_BLOCK_WARMUP);
    assert_int_equal(blocks[2].flags, 0);
    assert_int_equal(blocks[1].bundled_input, 0);
    assert_int_equal(blocks[2].bundled_input, -1);
    assert_true(trace.tracks.items[0].tick_rate == 1e9);

    ets_bytes same = read_whole(*state, DATA "lookup.pte"), other = read_whole(*state, DATA "external.pte");
    assert_true(trace.tracks.items[0].fingerprint == ets_program_fingerprint(same.data, same.size));
    assert_true(trace.tracks.items[0].fingerprint != ets_program_fingerprint(other.data, other.size));
    ets_module_close(module, NULL);
}

static void fingerprints_leave_out_the_weights(void **state) {
    ets_bytes program = read_whole(*state, DATA "lookup.pte");
    uint64_t before = ets_program_fingerprint(program.data, program.size);
    ((uint8_t *)program.data)[program.size - 1] ^= 1;
    assert_true(ets_program_fingerprint(program.data, program.size) == before);
    ((uint8_t *)program.data)[200] ^= 1;
    assert_true(ets_program_fingerprint(program.data, program.size) != before);
}

static void switches_what_it_records(void **state) {
    ets_module *module = open_path(DATA "unplanned.pte");
    const float pair[] = {1, 2};
    ets_module_set_tracing(module, false);
    assert_int_equal(run(module, NULL, FLOATS(pair, 2)), ETS_OK);
    assert_int_equal(ets_module_save_etdump(module, ((fixture *)*state)->path, &failure), ETS_NOT_FOUND);

    ets_module_set_tracing(module, true);
    run(module, NULL, FLOATS(pair, 2));
    ets_module_set_profiling_level(module, ETS_PROFILE_METHOD_ONLY);
    ets_module_set_value_logging(module, ETS_LOG_OUTPUTS, NULL);
    run(module, NULL, FLOATS(pair, 2));
    ets_module_set_value_logging(module, ETS_LOG_ALL_VALUES, NULL);
    run(module, NULL, FLOATS(pair, 2));

    /* One addition: Method::execute, OPERATOR_CALL and the kernel; its result, and the program's. */
    ets_trace trace = saved_trace(*state, module);
    const size_t spans[] = {3, 1, 1}, values[] = {0, 1, 2};
    assert_int_equal(trace.blocks.count, 3);
    for (size_t i = 0; i < 3; i++) {
        assert_int_equal(count_events(*state, &trace, i, ETS_EVENT_SPAN), spans[i]);
        assert_int_equal(count_events(*state, &trace, i, ETS_EVENT_VALUE), values[i]);
    }
    assert_memory_equal(events_of_type(((fixture *)*state)->arena, &trace, ETS_EVENT_VALUE)
                            .items[0]
                            .value->tensors->data.data,
                        ((float[]){2, 4}), 8);

    assert_int_equal(ets_module_save_etdump(module, ((fixture *)*state)->path, &failure), ETS_OK);
    assert_false(read_trace(*state).tracks.items[0].is_journal);
    assert_int_equal(read_trace(*state).blocks.count, 3);
    ets_module_close(module, NULL);
}

static void its_recorder_can_be_reset_between_runs(void **state) {
    ets_module *module = open_path(DATA "lookup.pte");
    assert_int_equal(run(module, NULL, FLOATS(one, 1)), ETS_OK);
    ets_recorder_reset(ets_module_recorder(module));
    assert_int_equal(run(module, NULL, FLOATS(one, 1)), ETS_OK);

    ets_trace trace = saved_trace(*state, module);
    assert_int_equal(trace.blocks.count, 1);
    assert_string_equal(ets_trace_name(&trace, all_events(((fixture *)*state)->arena, &trace).items[0].name),
                        "native_call_add.out");
    ets_module_close(module, NULL);
}

static void keeps_the_latest_runs_in_a_mapped_ring(void **state) {
    ets_recorder_config ring = {.size = sizeof ring, .policy = ETS_POLICY_RING, .memory_size = 16384};
    ets_host_config file = {.size = sizeof file, .path = ((fixture *)*state)->path};
    ets_module *module =
        open_with((ets_module_config){.path = DATA "lookup.pte", .recorder = &ring, .storage = &file});
    for (int i = 0; i < 1000; i++) {
        run(module, NULL, FLOATS(one, 1));
    }
    run(module, NULL, FLOATS(((float[]){5}), 1));

    ets_trace trace = read_trace(*state);
    assert_in_range(trace.blocks.count, 20, 200);
    assert_int_equal(ETS_LAST(trace.blocks).failure.code, 0x12);
    assert_int_equal(ets_module_close(module, NULL), ETS_OK);
}

static void attributes_leave_a_small_journals_room_to_the_kernels_names(void **state) {
    const struct {
        size_t size;
        bool has_processor, has_memory;
    } journals[] = {{8 << 10, false, false}, {16 << 10, true, false}, {64 << 10, true, true}};
    for (size_t i = 0; i < ETS_COUNT(journals); i++) {
        ets_recorder_config ring = {
            .size = sizeof ring, .policy = ETS_POLICY_RING, .memory_size = journals[i].size};
        ets_module *module = open_with((ets_module_config){.path = DEMO, .recorder = &ring});
        assert_int_equal(run(module, NULL, DEMO_INPUT), ETS_OK);
        assert_int_equal(ets_module_save_journal(module, ((fixture *)*state)->path, NULL), ETS_OK);
        ets_bytes saved = read_whole(*state, ((fixture *)*state)->path);
        assert_int_equal(memmem(saved.data, saved.size, "processor", 9) != NULL, journals[i].has_processor);
        assert_int_equal(memmem(saved.data, saved.size, "memory.peak", 11) != NULL, journals[i].has_memory);
        ets_module_close(module, NULL);
    }
}

static ets_status run_demo_in_pools(size_t method_pool, size_t temporary_pool) {
    ets_module *module = open_with((ets_module_config){
        .path = DEMO, .method_pool_size = method_pool, .temporary_pool_size = temporary_pool});
    ets_status status = run(module, NULL, DEMO_INPUT);
    ets_module_close(module, NULL);
    return status;
}

static void pools_of_the_measured_sizes_are_just_enough(void **state) {
    const fixture *test = *state;
    size_t method_pool = 0, temporary_pool = 0;
    ets_module *module = open_path(DEMO);
    assert_int_equal(run(module, NULL, DEMO_INPUT), ETS_OK);
    ets_module_get_pool_use(module, &method_pool, &temporary_pool);
    ets_inputs inputs = {.trace = saved_trace(test, module)};
    ets_module_close(module, NULL);

    ets_memory shown = ets_analyse_memory(test->arena, ets_analyse(test->arena, &inputs), NULL);
    assert_int_equal(shown.allocators.count, 2);
    assert_int_equal(shown.allocators.items[0].needed, method_pool);
    assert_int_equal(shown.allocators.items[1].needed, temporary_pool);

    assert_int_equal(run_demo_in_pools(method_pool, temporary_pool), ETS_OK);
    assert_int_equal(run_demo_in_pools(method_pool - 1, temporary_pool), ETS_MODEL_FAILED);
    assert_int_equal(failure.code, 0x21);
    assert_contains(failure.message, "the method pool has");
    assert_int_equal(run_demo_in_pools(method_pool, temporary_pool - 1), ETS_MODEL_FAILED);
}

static void changes_the_thread_pool_only_when_no_module_uses_it(void **state) {
    (void)state;
    ets_module *first = open_with((ets_module_config){.path = DEMO, .threads = 3}), *second = NULL;
    assert_int_equal(run(first, NULL, DEMO_INPUT), ETS_OK);
    assert_int_equal(try_open(&second, (ets_module_config){.path = DEMO, .threads = 1}),
                     ETS_INVALID_ARGUMENT);
    assert_contains(failure.message, "ask for 3 threads");
    assert_int_equal(run(first, NULL, DEMO_INPUT), ETS_OK);
    ets_module_close(first, NULL);
    assert_int_equal(try_open(&second, (ets_module_config){.path = DEMO, .threads = 100000}),
                     ETS_INVALID_ARGUMENT);
    ets_module_close(open_with((ets_module_config){.path = DEMO, .threads = 1}), NULL);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        TEST(lists_methods_and_inputs),
        TEST(converts_an_input_to_the_methods_layout),
        TEST(gives_row_major_outputs_if_asked),
        TEST(takes_dynamic_shapes_and_scalars),
        TEST(takes_a_call_of_the_first_releases_size),
        TEST(gives_memory_to_unplanned_inputs_and_outputs),
        TEST(reads_external_weights_beside_a_program_in_memory),
        TEST(names_and_flags_its_runs),
        TEST(fingerprints_leave_out_the_weights),
        TEST(switches_what_it_records),
        TEST(its_recorder_can_be_reset_between_runs),
        TEST(keeps_the_latest_runs_in_a_mapped_ring),
        TEST(attributes_leave_a_small_journals_room_to_the_kernels_names),
        TEST(pools_of_the_measured_sizes_are_just_enough),
        TEST(changes_the_thread_pool_only_when_no_module_uses_it),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
