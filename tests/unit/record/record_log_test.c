/* The log buffer, and log lines in the journal. */
#include "record_support.h"

static void add_line(ets_log_buffer *buffer, uint64_t call, char level, const char *text) {
    ets_log_buffer_add(buffer, call,
                       &(ets_log_message){sizeof(ets_log_message), level, 7, "a/b.cpp", "f", 3, text});
}

/* Joins the lines' texts. */
static const char *lines_of(ets_log_buffer *buffer, uint64_t call, size_t capacity) {
    static char joined[64];
    ets_log_entry entries[8];
    size_t count = ets_log_buffer_read(buffer, call, entries, capacity);
    for (size_t i = 0; i < count; i++) {
        joined[i] = entries[i].text[0];
    }
    joined[count] = '\0';
    return joined;
}

static void start_buffer(ets_log_buffer *buffer, ets_log_entry *entries, size_t capacity) {
    ets_log_buffer_config config = {sizeof config, entries, capacity};
    assert_int_equal(ets_log_buffer_init(buffer, &config), capacity != 0 ? ETS_OK : ETS_INVALID_ARGUMENT);
}

static void test_later_lines_never_push_out_a_calls_first_error(void **unused) {
    (void)unused;
    ets_log_entry entries[4];
    ets_log_buffer buffer;
    start_buffer(&buffer, entries, 4);
    add_line(&buffer, 1, 'I', "a");
    add_line(&buffer, 1, 'E', "X");
    add_line(&buffer, 2, 'F', "Y");
    for (int i = 0; i < 100; i++) {
        add_line(&buffer, (uint64_t)i % 3, 'E', "e");
    }
    add_line(&buffer, 1, 'I', "b");
    add_line(&buffer, 0, 'I', "c");
    assert_string_equal(lines_of(&buffer, ETS_EVERY_CALL, 8), "XYbc");
    assert_string_equal(lines_of(&buffer, 1, 8), "Xb");
    assert_string_equal(lines_of(&buffer, ETS_EVERY_CALL, 3), "XYc");
    assert_string_equal(lines_of(&buffer, ETS_EVERY_CALL, 1), "Y");
    assert_string_equal(lines_of(&buffer, ETS_EVERY_CALL, 0), "");
    ets_log_buffer_end_call(&buffer, 1);
    add_line(&buffer, 0, 'I', "d");
    assert_string_equal(lines_of(&buffer, ETS_EVERY_CALL, 8), "Ybcd");
}

static void test_a_buffer_of_first_errors_yields_only_to_another(void **unused) {
    (void)unused;
    ets_log_entry entries[2];
    ets_log_buffer buffer;
    for (size_t capacity = 0; capacity <= 2; capacity += 2) {
        start_buffer(&buffer, entries, capacity);
        add_line(&buffer, 1, 'E', "X");
        add_line(&buffer, 2, 'E', "Y");
        add_line(&buffer, 3, 'I', "a");
        add_line(&buffer, 3, 'E', "Z");
        assert_string_equal(lines_of(&buffer, ETS_EVERY_CALL, 8), capacity == 0 ? "" : "YZ");
    }
}

static void test_texts_are_cut_between_characters(void **unused) {
    (void)unused;
    char text[300] = "";
    memset(text, 'a', 253);
    memcpy(text + 253, "\xe2\x82\xac tail", 9); /* The euro sign would end at byte 256. */
    ets_log_entry entry;
    ets_log_buffer buffer;
    start_buffer(&buffer, &entry, 1);
    add_line(&buffer, 0, 'I', text);
    assert_int_equal(strlen(entry.text), 253);
    assert_string_equal(entry.file, "b.cpp");
    assert_true(entry.ticks == 7 && entry.line == 3 && entry.level == 'I' && entry.sequence == 1);
    ets_log_buffer_add(&buffer, 0, &(ets_log_message){sizeof(ets_log_message), 'D'});
    assert_true(entry.text[0] == '\0' && entry.file[0] == '\0' && entry.function[0] == '\0');
}

static void test_lines_are_cut_to_a_chunk_and_counted_when_lost(void **unused) {
    (void)unused;
    char text[256] = "";
    memset(text, 'a', 255);
    for (uint32_t policy = ETS_POLICY_STOP; policy <= ETS_POLICY_RING; policy++) {
        rig test;
        ets_recorder *recorder = start_rig(&test, policy, 1024);
        for (int i = 0; i < 50; i++) {
            ets_record_log(recorder, &(ets_log_message){sizeof(ets_log_message), 'E', .text = text});
        }
        ets_record line;
        size_t kept = records_of(recorder, ETS_KIND_LOG, ETS_KIND_LOG, &line, 1);
        assert_in_range(kept, 1, 2);
        assert_int_equal(stats_of(recorder).lost_logs, 50 - kept);
        assert_in_range(((const ets_log_record *)line.body)->text_size, 128,
                        policy == ETS_POLICY_STOP ? 255 : 254);
        free(test.allocation);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_later_lines_never_push_out_a_calls_first_error),
        cmocka_unit_test(test_a_buffer_of_first_errors_yields_only_to_another),
        cmocka_unit_test(test_texts_are_cut_between_characters),
        cmocka_unit_test(test_lines_are_cut_to_a_chunk_and_counted_when_lost),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
