/* Values, sinks, filters and summaries. */
#include <math.h>

#include "record_support.h"

static ets_status record_tensor(ets_recorder *recorder, const ets_value_options *options,
                                ets_tensor_view tensor) {
    ets_value_view value = {sizeof value, ETS_RECORD_TENSOR, .tensors = &tensor, .tensor_count = 1};
    return ets_record_value(recorder, options, &value);
}

static ets_tensor_parts tensor_at(const ets_recorder *recorder, size_t index) {
    ets_record values[8];
    assert_true(records_of(recorder, ETS_KIND_VALUE, ETS_KIND_VALUE, values, 8) > index);
    ets_tensor_cursor cursor;
    ets_tensor_parts tensor;
    ets_tensor_cursor_init(&cursor, &values[index]);
    assert_true(ets_tensor_cursor_next(&cursor, &tensor));
    return tensor;
}

static void test_a_full_buffer_marks_tensors_missing(void **unused) {
    (void)unused;
    rig test;
    ets_recorder *recorder = start_rig(&test, ETS_POLICY_STOP, 4096);
    uint8_t memory[70], data[8] = {1, 2, 3, 4, 5, 6, 7, 8};
    memset(memory, 0xff, sizeof memory);
    ets_buffer_sink buffer = {memory, sizeof memory};
    ets_value_options options = {sizeof options, .sink = ets_sink_to_buffer(&buffer)};
    assert_int_equal(record_tensor(recorder, &options, (ets_tensor_view){0, 1, (int64_t[]){3}, NULL, data}),
                     ETS_OK);
    assert_int_equal(record_tensor(recorder, &options, (ets_tensor_view){4, 0, NULL, NULL, data}), ETS_FULL);
    assert_int_equal(record_tensor(recorder, &options, (ets_tensor_view){5, 1, (int64_t[]){3}, NULL, data}),
                     ETS_OK);
    assert_int_equal(tensor_at(recorder, 1).fields.place, ETS_PLACE_MISSING);
    assert_int_equal(tensor_at(recorder, 2).fields.offset, 64);
    assert_memory_equal(memory + 64, data, 6);
    assert_true(memory[2] == 3 && memory[3] == 0 && memory[63] == 0 && buffer.used == 70);
    assert_int_equal(stats_of(recorder).lost_values, 1);
    free(test.allocation);
}

static void test_a_callback_that_refuses_gets_no_more(void **unused) {
    (void)unused;
    rig test;
    ets_recorder *recorder = start_rig(&test, ETS_POLICY_STOP, 4096);
    byte_buffer bytes = {0};
    ets_callback_sink callback = {append_bytes, &bytes};
    ets_value_options options = {sizeof options, .sink = ets_sink_to_callback(&callback)};
    for (int i = 0; i < 4; i++) {
        bytes.refuses = i == 2;
        assert_int_equal(record_tensor(recorder, &options, (ets_tensor_view){3, .data = &i}),
                         i < 2 ? ETS_OK : ETS_FULL);
    }
    assert_true(bytes.size == 8 && tensor_at(recorder, 1).fields.offset == 4);
    free(bytes.data);
    free(test.allocation);
}

static void test_a_tensor_too_large_for_the_journal_does_not_stop_it(void **unused) {
    (void)unused;
    static const uint8_t data[8192];
    for (uint32_t policy = ETS_POLICY_STOP; policy <= ETS_POLICY_RING; policy++) {
        rig test;
        ets_recorder *recorder = start_rig(&test, policy, 4096);
        assert_int_equal(
            record_tensor(recorder, NULL, (ets_tensor_view){0, 1, (int64_t[]){8192}, NULL, data}), ETS_FULL);
        assert_int_equal(record_tensor(recorder, NULL, (ets_tensor_view){0, 1, (int64_t[]){3}, NULL, "abc"}),
                         ETS_OK);
        assert_true(tensor_at(recorder, 0).fields.place == ETS_PLACE_MISSING &&
                    tensor_at(recorder, 0).sizes[0] == 8192);
        byte_buffer debug = {0};
        assert_int_equal(ets_etdump_write_debug_buffer(recorder, append_bytes, &debug), ETS_OK);
        assert_true(debug.size == 3 && memcmp(debug.data, "abc", 3) == 0);
        free(debug.data);
        free(test.allocation);
    }
}

static void test_shapes_are_checked(void **unused) {
    (void)unused;
    rig test;
    ets_recorder *recorder = start_rig(&test, ETS_POLICY_STOP, 4096);
    static const float data[24];
    static const int64_t sizes[17] = {1, 2, 3, 4}, channels_last[] = {24, 1, 8, 2}, gaps[] = {48, 24, 8, 2};
    assert_int_equal(record_tensor(recorder, NULL, (ets_tensor_view){6, 4, sizes, channels_last, data}),
                     ETS_OK);
    assert_int_equal(record_tensor(recorder, NULL, (ets_tensor_view){6, 4, sizes, NULL, data}), ETS_OK);
    assert_int_equal(record_tensor(recorder, NULL, (ets_tensor_view){6, 5, sizes, NULL, NULL}), ETS_OK);
    assert_int_equal(record_tensor(recorder, NULL, (ets_tensor_view){6, 4, sizes, gaps, data}), ETS_FULL);
    assert_int_equal(record_tensor(recorder, NULL, (ets_tensor_view){99, 4, sizes, NULL, data}), ETS_FULL);
    assert_memory_equal(tensor_at(recorder, 0).strides, channels_last, sizeof channels_last);
    assert_memory_equal(tensor_at(recorder, 1).strides, ((int64_t[]){24, 12, 4, 1}), 32);
    const ets_tensor_view bad[] = {{6, 17, sizes},
                                   {6, 1, NULL},
                                   {-1},
                                   {6, 1, (int64_t[]){-1}},
                                   {6, 2, (int64_t[]){1LL << 40, 1LL << 40}}};
    for (size_t i = 0; i < 5; i++) {
        assert_int_equal(record_tensor(recorder, NULL, bad[i]), ETS_INVALID_ARGUMENT);
    }
    assert_int_equal(ets_record_value(recorder, NULL, &(ets_value_view){sizeof(ets_value_view), 7}),
                     ETS_INVALID_ARGUMENT);
    assert_int_equal(stats_of(recorder).lost_values, 8);
    free(test.allocation);
}

static void test_filters(void **unused) {
    (void)unused;
    static const struct {
        const char *name;
        uint32_t flags;
        int32_t id, instruction;
        bool kept;
    } cases[] = {
        {"conv", ETS_RECORD_DELEGATED, 0, 0, true},
        {"conv2", ETS_RECORD_DELEGATED, 5, 5, false},
        {"a.b.c.out", ETS_RECORD_DELEGATED, 0, 0, true},
        {"a..out", ETS_RECORD_DELEGATED, 0, 0, true},
        {"a.out.in", ETS_RECORD_DELEGATED, 0, 0, false},
        {NULL, ETS_RECORD_DELEGATED, 7, 0, true},
        {NULL, ETS_RECORD_DELEGATED, 8, 5, false},
        {NULL, 0, 0, 5, true},
        {NULL, 0, 5, 4, false},
        {NULL, ETS_RECORD_OUTPUT, 0, 0, true},
    };
    rig test;
    ets_recorder *recorder = start_rig(&test, ETS_POLICY_STOP, 4096);
    ets_value_options options = {sizeof options, .names = (const char *[]){"conv", "a.*.out*t", "a.*.out"},
                                 .name_count = 3, .ranges = &(ets_id_range){5, 7}, .range_count = 1};
    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++) {
        ets_value_view value = {sizeof value,         ETS_RECORD_INT, cases[i].flags, 0,
                                cases[i].instruction, cases[i].id,    cases[i].name};
        assert_int_equal(ets_record_value(recorder, &options, &value),
                         cases[i].kept ? ETS_OK : ETS_NOT_FOUND);
    }
    assert_int_equal(records_of(recorder, ETS_KIND_VALUE, ETS_KIND_VALUE, NULL, 0), 6);
    assert_int_equal(stats_of(recorder).lost_values, 0);
    free(test.allocation);
}

/* The floats' values are from IEEE 754, and from the OCP and Graphcore definitions of the 8-bit types. */
static void test_summaries_of_every_encoding(void **unused) {
    (void)unused;
    const struct {
        int32_t type;
        const void *four;
        ets_summary_record expected;
    } cases[] = {
        {0, (uint8_t[]){255, 1, 0, 0}, {0, 255, 64}},
        {1, (int8_t[]){-128, 127, 1, 0}, {-128, 127, 0}},
        {2, (int16_t[]){-300, 100, 0, 0}, {-300, 100, -50}},
        {4, (int64_t[]){INT64_MIN, 0, 0, 0}, {-0x1p63, 0, -0x1p61}},
        {29, (uint64_t[]){1ULL << 63, 0, 0, 0}, {0, 0x1p63, 0x1p61}},
        {5, (uint16_t[]){0x7bff, 0x8001, 0xfc00, 0x7e00}, {-0x1p-24, 65504, (65504 - 0x1p-24) / 2, 1, 1}},
        {15, (uint16_t[]){0x3fc0, 0xc020, 0x7f80, 0x7fc1}, {-2.5, 1.5, -0.5, 1, 1}},
        {6, (float[]){NAN, -INFINITY, 1, 2}, {1, 2, 1.5, 1, 1}},
        {7, (double[]){0x1p1023, 0x1p1023, 0x1p1023, 0x1p1023}, {0x1p1023, 0x1p1023, 0x1p1023}},
        {9, (float[]){1, 2, 3, 4, 5, 6, 7, 8}, {1, 8, 4.5}},
        {23, (uint8_t[]){0x7b, 0xbc, 0x7c, 0x7d}, {-1, 57344, 28671.5, 1, 1}},
        {24, (uint8_t[]){0x7e, 0xb8, 0x7f, 0xff}, {-1, 448, 223.5, 2, 0}},
        {25, (uint8_t[]){0x7f, 0xc0, 0x80, 0x80}, {-1, 57344, 28671.5, 2, 0}},
        {26, (uint8_t[]){0x7f, 0xc0, 0x80, 0x80}, {-1, 240, 119.5, 2, 0}},
        {6, (float[]){NAN, NAN, NAN, NAN}, {NAN, NAN, NAN, 4, 0}},
    };
    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++) {
        rig test;
        ets_recorder *recorder = start_rig(&test, ETS_POLICY_STOP, 1024);
        ets_tensor_view tensor = {cases[i].type, 1, (int64_t[]){4}, NULL, cases[i].four};
        assert_int_equal(
            record_tensor(recorder, &(ets_value_options){sizeof(ets_value_options), true}, tensor), ETS_OK);
        assert_int_equal(tensor_at(recorder, 0).fields.place, ETS_PLACE_SUMMARY);
        assert_memory_equal(tensor_at(recorder, 0).payload, &cases[i].expected, sizeof cases[i].expected);
        free(test.allocation);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_a_full_buffer_marks_tensors_missing),
        cmocka_unit_test(test_a_callback_that_refuses_gets_no_more),
        cmocka_unit_test(test_a_tensor_too_large_for_the_journal_does_not_stop_it),
        cmocka_unit_test(test_shapes_are_checked),
        cmocka_unit_test(test_filters),
        cmocka_unit_test(test_summaries_of_every_encoding),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
