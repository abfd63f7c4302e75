/* The public API, as a C program uses it and misuses it. */
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>
#include <etscope/analysis.h>
#include <string.h>

static int open_lookup(void **state) {
    ets_input inputs[] = {{ETS_SOURCE_DIR "/tests/data/lookup.etrecord"},
                          {ETS_SOURCE_DIR "/tests/data/lookup.failed.etdp"},
                          {ETS_SOURCE_DIR "/tests/data/lookup.pte"}};
    ets_profile_config config = {sizeof config, inputs, 3};
    return ets_profile_open((ets_profile **)state, &config, NULL) != ETS_OK;
}

static int close_lookup(void **state) {
    ets_profile_close(*state);
    return 0;
}

static void rows_carry_their_labels(void **state) {
    ets_report *report = NULL;
    ets_report_options options = {sizeof options, ETS_BY_INSTRUCTION, "forward"};
    assert_int_equal(ets_report_open(&report, *state, &options, NULL), ETS_OK);
    const ets_report_group *group = ets_report_group_at(report, 1);
    assert_int_equal(group->runs, 2);
    const ets_report_row *row = ets_report_row_at(report, 1, 1);
    assert_string_equal(row->name, "aten::addmm.out");
    assert_string_equal(row->module, "fc");
    assert_true(row->flops == 2 * 4 * 4);
    assert_null(ets_report_row_at(report, 1, group->row_count));
    assert_null(ets_report_group_at(report, 2));
    ets_report_close(report);
}

static void fields_past_the_given_size_are_not_read(void **state) {
    ets_report *report = NULL;
    ets_report_options options = {offsetof(ets_report_options, method), .method = "no such method"};
    assert_int_equal(ets_report_open(&report, *state, &options, NULL), ETS_OK);
    ets_report_close(report);
    options.size = sizeof options;
    assert_int_equal(ets_report_open(&report, *state, &options, NULL), ETS_NOT_FOUND);
    assert_null(report);
}

static int refuse(void *context, const void *data, size_t size) {
    (void)context, (void)data, (void)size;
    return 1;
}

static void misuse_is_a_status(void **state) {
    ets_profile *profile = NULL;
    ets_report *report = NULL;
    ets_error error;
    assert_int_equal(ets_profile_open(NULL, NULL, &error), ETS_INVALID_ARGUMENT);
    assert_int_equal(ets_profile_open(&profile, NULL, &error), ETS_INVALID_ARGUMENT);
    ets_input input = {0};
    ets_profile_config config = {sizeof config, &input, 1};
    assert_int_equal(ets_profile_open(&profile, &config, &error), ETS_INVALID_ARGUMENT);
    input = (ets_input){"notes", "some text", 9};
    assert_int_equal(ets_profile_open(&profile, &config, &error), ETS_UNSUPPORTED);
    assert_non_null(strstr(error.message, "notes: is not a journal"));
    assert_null(profile);

    assert_int_equal(ets_report_open(&report, NULL, NULL, &error), ETS_INVALID_ARGUMENT);
    ets_report_options options = {sizeof options, (ets_grouping)99};
    assert_int_equal(ets_report_open(&report, *state, &options, &error), ETS_INVALID_ARGUMENT);
    assert_int_equal(ets_report_write(NULL, NULL, &error), ETS_INVALID_ARGUMENT);
    assert_int_equal(ets_report_open(&report, *state, NULL, &error), ETS_OK);
    assert_int_equal(ets_report_write(report, NULL, &error), ETS_INVALID_ARGUMENT);
    assert_int_equal(ets_report_write(report, &(ets_output){sizeof(ets_output), .write = refuse}, &error),
                     ETS_IO_ERROR);
    ets_report_close(report);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(rows_carry_their_labels),
        cmocka_unit_test(fields_past_the_given_size_are_not_read),
        cmocka_unit_test(misuse_is_a_status),
    };
    return cmocka_run_group_tests(tests, open_lookup, close_lookup);
}
