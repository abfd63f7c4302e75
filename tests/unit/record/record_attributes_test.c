/* Attributes of a recording, and the sizes of a run's inputs. */
#include "record_support.h"

/* The attributes of the journal that begins at `journal`, as "key=value;" for each. */
static const char *attributes_in(const void *journal) {
    static char text[1024];
    ets_journal_header header;
    memcpy(&header, journal, sizeof header);
    ets_attribute_cursor cursor;
    ets_attribute attribute;
    size_t used = 0;
    text[0] = '\0';
    ets_attribute_cursor_init(&cursor, (const uint8_t *)journal + header.size, header.names_used);
    while (ets_attribute_cursor_next(&cursor, &attribute)) {
        used += (size_t)snprintf(text + used, sizeof text - used, "%.*s=%.*s;", (int)attribute.key_length,
                                 attribute.key, (int)attribute.value_length, attribute.value);
    }
    return text;
}

static const char *attributes_of(const ets_recorder *recorder) {
    return attributes_in(ets_const_state_of(recorder)->header);
}

static void attributes_outlast_wrapping_a_reset_and_a_save(void **unused) {
    (void)unused;
    rig test;
    ets_recorder *recorder = start_rig(&test, ETS_POLICY_RING, 4096);
    assert_int_equal(ets_recorder_set_attribute(recorder, "device", "Pixel 8"), ETS_OK);
    ets_name name = ets_name_intern(recorder, "device");
    assert_int_equal(ets_recorder_set_attribute(recorder, "empty", ""), ETS_OK);
    assert_int_equal(ets_name_intern(recorder, "device"), name);
    ets_recorder_reset(recorder);
    for (int i = 0; i < 10000; i++) {
        timed_span(&test, name, i, 1);
    }
    byte_buffer saved = {0};
    assert_int_equal(ets_recorder_save(recorder, append_bytes, &saved), ETS_OK);
    assert_string_equal(attributes_in(saved.data), "device=Pixel 8;empty=;");
    assert_int_equal(ets_recorder_set_attribute(recorder, "", "x"), ETS_INVALID_ARGUMENT);
    free(saved.data);
    free(test.allocation);
}

static void a_key_can_change_without_end_and_is_never_stale(void **unused) {
    (void)unused;
    rig test;
    ets_recorder *recorder = start_rig(&test, ETS_POLICY_RING, 1024);
    char value[512];
    for (int i = 0; i <= 100000; i++) {
        (void)snprintf(value, sizeof value, "%d", i);
        assert_int_equal(ets_recorder_set_attribute(recorder, "peak", value), ETS_OK);
    }
    assert_string_equal(attributes_of(recorder), "peak=100000;");
    assert_int_equal(ets_recorder_set_attribute(recorder, "peak", NULL), ETS_OK);
    assert_string_equal(attributes_of(recorder), "");
    assert_null(memmem(test.allocation, 1024, "100000", 6));

    assert_int_equal(ets_recorder_set_attribute(recorder, "peak", "1"), ETS_OK);
    (void)snprintf(value, sizeof value, "%500d", 2);
    assert_int_equal(ets_recorder_set_attribute(recorder, "peak", value), ETS_FULL);
    assert_string_equal(attributes_of(recorder), "");
    assert_int_equal(stats_of(recorder).lost_names, 1);
    free(test.allocation);
}

static void a_stream_sends_a_value_that_took_a_vacant_entry(void **unused) {
    (void)unused;
    rig test;
    byte_buffer sent = {0};
    ets_recorder *recorder = &test.recorder;
    ets_recorder_init_stream(recorder, prepare_rig(&test, 0, 4096, 64), append_bytes, &sent);
    ets_recorder_set_attribute(recorder, "screen", "a");
    ets_recorder_set_attribute(recorder, "screen", "b");
    ets_recorder_flush(recorder);
    ets_recorder_set_attribute(recorder, "screen", "c");
    for (sent.size = 0; sent.size == 0;) {
        timed_span(&test, ETS_NO_NAME, 0, 1);
    }
    assert_string_equal(attributes_in(sent.data), "screen=c;");
    free(sent.data);
    free(test.allocation);
}

static ets_record only_inputs_record(const ets_recorder *recorder) {
    const ets_chunk *chunk = ets_const_state_of(recorder)->chunk;
    ets_cursor cursor;
    ets_record record;
    ets_cursor_init(&cursor, chunk, ETS_FILL_BYTES(chunk->fill));
    assert_true(ets_cursor_next(&cursor, &record));
    assert_int_equal(record.kind, ETS_KIND_INPUTS);
    return record;
}

static void inputs_are_stored_as_the_format_says(void **unused) {
    (void)unused;
    rig test;
    ets_recorder *recorder = start_rig(&test, ETS_POLICY_STOP, 1024);
    const int64_t sizes[] = {1, 300};
    const ets_input_sizes inputs[] = {{sizes, 2}, {sizes, 2}, {NULL, ETS_NOT_A_TENSOR}, {NULL, 0}};
    ets_run_set_inputs(recorder, inputs, 4, 127);
    ets_record record = only_inputs_record(recorder);
    const uint8_t expected[16] = {13 << 2, 2, 0, 0, 0x80, 1, 5, 1, 0xac, 2, 2, 1, 32};
    assert_int_equal(record.size, sizeof expected);
    assert_memory_equal(record.body, expected, sizeof expected);

    ets_input_cursor cursor;
    ets_input_cursor_init(&cursor, &record);
    assert_int_equal(cursor.position, 127);
    for (size_t i = 0; i < 4; i++) {
        assert_true(ets_input_cursor_next(&cursor));
        assert_int_equal(cursor.rank, inputs[i].rank);
        assert_true(cursor.rank < 2 || memcmp(cursor.sizes, sizes, sizeof sizes) == 0);
    }
    assert_false(ets_input_cursor_next(&cursor));
    assert_int_equal(stats_of(recorder).spans, 0);
    free(test.allocation);
}

static void a_decoding_step_takes_8_bytes(void **unused) {
    (void)unused;
    rig test;
    ets_recorder *recorder = start_rig(&test, ETS_POLICY_STOP, 1024);
    const int64_t ones[] = {1, 1};
    ets_run_set_inputs(recorder, (ets_input_sizes[]){{ones, 2}, {ones, 1}}, 2, 16000);
    ets_record record = only_inputs_record(recorder);
    assert_int_equal(record.size, 8);
    ets_input_cursor cursor;
    ets_input_cursor_init(&cursor, &record);
    assert_int_equal(cursor.position, 16000);
    for (int32_t rank = 2; rank > 0; rank--) {
        assert_true(ets_input_cursor_next(&cursor));
        assert_int_equal(cursor.rank, rank);
        assert_memory_equal(cursor.sizes, ones, (size_t)rank * sizeof *ones);
    }
    assert_false(ets_input_cursor_next(&cursor));
    free(test.allocation);
}

static void sizes_that_no_chunk_holds_leave_the_position(void **unused) {
    (void)unused;
    rig test;
    ets_recorder *recorder = start_rig(&test, ETS_POLICY_RING, 1024);
    static const ets_input_sizes inputs[1000];
    ets_run_set_inputs(recorder, inputs, 1000, 0);
    ets_record record = only_inputs_record(recorder);
    ets_input_cursor cursor;
    ets_input_cursor_init(&cursor, &record);
    assert_int_equal(cursor.position, 0);
    assert_false(ets_input_cursor_next(&cursor));
    assert_int_equal(stats_of(recorder).lost_names, 1);
    free(test.allocation);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(attributes_outlast_wrapping_a_reset_and_a_save),
        cmocka_unit_test(a_key_can_change_without_end_and_is_never_stale),
        cmocka_unit_test(a_stream_sends_a_value_that_took_a_vacant_entry),
        cmocka_unit_test(inputs_are_stored_as_the_format_says),
        cmocka_unit_test(a_decoding_step_takes_8_bytes),
        cmocka_unit_test(sizes_that_no_chunk_holds_leave_the_position),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
