/* The public API, as a C program uses it and misuses it. */
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>
#include <etscope/analysis.h>
#include <stdio.h>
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

static void a_size_of_0_is_the_first_releases(void **state) {
    ets_report *report = NULL;
    assert_int_equal(
        ets_report_open(&report, *state, &(ets_report_options){.method = "no such method"}, NULL),
        ETS_NOT_FOUND);
    /* A filter that matches nothing would fail, but it came after the first release. */
    assert_int_equal(ets_report_open(&report, *state, &(ets_report_options){.op = "no such operator"}, NULL),
                     ETS_OK);
    ets_report_close(report);
}

static void a_gate_with_no_size_is_still_a_gate(void **state) {
    ets_data_table *table = NULL;
    ets_output output = {sizeof output, .table = &table};
    ets_gate gate = ETS_GATE_PASSED;
    ets_diff_options options = {.gate = true, .fail_over = 5};
    assert_int_equal(ets_write_diff(*state, *state, &options, &output, &gate, NULL), ETS_OK);
    assert_int_equal(gate, ETS_GATE_UNDECIDED); /* Two runs are too few to tell. */
    ets_data_table_close(table);
}

static void any_question_gives_a_table_that_outlives_it(void **state) {
    ets_report *report = NULL;
    ets_data_table *table = NULL;
    ets_report_options options = {sizeof options, ETS_BY_INSTRUCTION, "forward", .op = "addmm"};
    assert_int_equal(ets_report_open(&report, *state, &options, NULL), ETS_OK);
    assert_int_equal(ets_report_write(report, &(ets_output){sizeof(ets_output), .table = &table}, NULL),
                     ETS_OK);
    ets_report_close(report);
    assert_int_equal(ets_data_table_row_count(table), 1);
    assert_string_equal(ets_data_table_find(table, "modules")->texts[0], "fc");
    assert_true(ets_data_table_find(table, "flops")->numbers[0] == 2 * 4 * 4);
    assert_false(ets_data_table_find(table, "backend")->known[0]);
    assert_null(ets_data_table_find(table, "no such column"));
    ets_data_table_close(table);
}

static void a_profile_has_its_methods_and_warnings(void **state) {
    assert_string_equal(ets_profile_method_at(*state, 0), "forward");
    assert_null(ets_profile_method_at(*state, 1));
    assert_null(ets_profile_warning_at(*state, 0));

    ets_profile *profile = NULL;
    ets_input inputs[] = {{ETS_SOURCE_DIR "/tests/data/lookup.failed.etdp"}, {"empty.ets", "", 0}};
    assert_int_equal(ets_profile_open(&profile, &(ets_profile_config){.inputs = inputs, 2}, NULL), ETS_OK);
    assert_null(ets_profile_method_at(profile, 0)); /* An ETDump names none. */
    assert_non_null(strstr(ets_profile_warning_at(profile, 0), "empty.ets"));
    ets_profile_close(profile);
}

static void the_library_gives_its_version_and_names_its_statuses(void **state) {
    (void)state;
    unsigned version = ets_version_number();
    char text[32];
    (void)snprintf(text, sizeof text, "%u.%u.%u", version / 1000000, version / 1000 % 1000, version % 1000);
    assert_string_equal(text, ETS_VERSION);
    assert_string_equal(ets_status_name(ETS_OVER_LIMIT), "ETS_OVER_LIMIT");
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
        cmocka_unit_test(a_size_of_0_is_the_first_releases),
        cmocka_unit_test(a_gate_with_no_size_is_still_a_gate),
        cmocka_unit_test(any_question_gives_a_table_that_outlives_it),
        cmocka_unit_test(a_profile_has_its_methods_and_warnings),
        cmocka_unit_test(the_library_gives_its_version_and_names_its_statuses),
        cmocka_unit_test(misuse_is_a_status),
    };
    return cmocka_run_group_tests(tests, open_lookup, close_lookup);
}
