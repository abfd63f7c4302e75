/* Explaining journals that stop at chosen moments, through the public API. */
#include <etscope/analysis/explain.h>
#include <etscope/record_log.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

#include <cmocka.h>

static uint64_t memory[4096];
static ets_recorder recorder;
static char printed[1 << 14];

static uint64_t read_clock(void *context) {
    static uint64_t now;
    (void)context;
    return now += 100;
}

static int collect(void *context, const void *data, size_t size) {
    (void)context;
    assert_true(strlen(printed) + size < sizeof printed);
    strncat(printed, data, size);
    return 0;
}

static void start(uint32_t policy, size_t size) {
    ets_recorder_config config = {
        .size = sizeof config,
        .policy = policy,
        .memory = memory,
        .memory_size = size,
        .clock = {.read = read_clock},
    };
    memset(memory, 0, sizeof memory);
    assert_int_equal(ets_recorder_init(&recorder, &config), ETS_OK);
}

static ets_span begin(const char *name, int32_t instruction) {
    return ets_span_begin(&recorder, ets_name_intern(&recorder, name), 0, instruction);
}

static void begin_run(void) {
    ets_run_begin(&recorder, ETS_NO_NAME, ets_name_intern(&recorder, "step"), 0);
}

static void run_well(int count) {
    for (int run = 0; run < count; run++) {
        begin_run();
        ets_span_end(&recorder, begin("conv", 0));
        ets_run_end(&recorder);
    }
}

static void log_line(char level, const char *text) {
    ets_record_log(&recorder, &(ets_log_message){sizeof(ets_log_message), level, 0, "op.cpp", "f", 7, text});
}

static ets_outcome explain_as(ets_output_format format, const char *death) {
    ets_input input = {"journal", memory, sizeof memory};
    ets_profile *profile;
    assert_int_equal(
        ets_profile_open(&profile, &(ets_profile_config){sizeof(ets_profile_config), &input, 1}, NULL),
        ETS_OK);
    ets_output output = {.size = sizeof output, .format = format, .write = collect};
    ets_explain_options options = {sizeof options, death};
    ets_outcome outcome;
    printed[0] = '\0';
    assert_int_equal(ets_write_explanation(profile, &options, &output, &outcome, NULL), ETS_OK);
    ets_profile_close(profile);
    return outcome;
}

static ets_outcome explain(void) {
    return explain_as(ETS_FORMAT_TEXT, NULL);
}

#define assert_printed(text)                            \
    if (!strstr(printed, text)) {                       \
        fail_msg("no \"%s\" in:\n%s", (text), printed); \
    }

static void nothing_went_wrong_unless_the_process_died(void **state) {
    (void)state;
    start(ETS_POLICY_STOP, sizeof memory);
    run_well(3);
    assert_int_equal(explain(), ETS_OUTCOME_OK);
    assert_string_equal(printed,
                        "No run failed or was left unfinished. The trace holds 3 complete executions.\n");
    assert_int_equal(explain_as(ETS_FORMAT_CSV, NULL), ETS_OUTCOME_OK);
    assert_printed("\nok,,");
    assert_int_equal(explain_as(ETS_FORMAT_TEXT, "killed by SIGBUS"), ETS_OUTCOME_UNFINISHED);
    assert_printed("died outside any run: killed by SIGBUS");
}

static void a_death_is_placed_as_closely_as_the_trace_allows(void **state) {
    (void)state;
    start(ETS_POLICY_RING, sizeof memory);
    run_well(2);
    begin_run();
    assert_int_equal(explain(), ETS_OUTCOME_UNFINISHED);
    assert_printed("step never finished\n");

    ets_span_end(&recorder, begin("conv", 0));
    explain();
    assert_printed("step never finished: it stopped after instruction 0, conv\n");

    begin("DELEGATE_CALL", 1);
    ets_span_end(&recorder, ets_delegate_begin(&recorder, "copy in", -1, 0, 1));
    ets_delegate_begin(&recorder, "softmax", -1, 0, 1);
    explain_as(ETS_FORMAT_TEXT, "killed by SIGSEGV");
    assert_string_equal(printed, "step never finished: it stopped in instruction 1, softmax\n\n"
                                 "  process    killed by SIGSEGV\n"
                                 "  open spans DELEGATE_CALL > softmax\n"
                                 "  runs       the trace holds 2 complete executions before it\n");
}

static void a_death_has_the_lines_of_earlier_runs_and_an_error_has_not(void **state) {
    (void)state;
    start(ETS_POLICY_STOP, sizeof memory);
    begin_run();
    log_line('I', "memory is low");
    ets_run_end(&recorder);
    begin_run();
    explain();
    assert_printed("I op.cpp:7: memory is low");

    ets_record_error(&recorder, 0x21, ETS_NO_NAME, ETS_NO_CHAIN, 0);
    assert_int_equal(explain(), ETS_OUTCOME_ERROR);
    assert_printed("step failed with MemoryAllocationFailed (0x21)\n");
    assert_null(strstr(printed, "memory is low"));
}

static void later_lines_do_not_push_out_the_cause(void **state) {
    (void)state;
    start(ETS_POLICY_STOP, sizeof memory);
    begin_run();
    log_line('I', "starting");
    log_line('E', "the cause");
    for (int i = 0; i < 40; i++) {
        char text[16];
        (void)snprintf(text, sizeof text, "arg %d", i);
        log_line('E', text);
    }
    ets_record_error(&recorder, 0x77, ETS_NO_NAME, 0, 5);
    ets_run_end(&recorder);
    run_well(1);
    assert_int_equal(explain(), ETS_OUTCOME_ERROR);
    assert_printed("step failed with an unknown error (0x77) in instruction 5\n");
    assert_printed("0 complete executions before it and 1 after");
    assert_printed("less 25 earlier lines:\n  E op.cpp:7: the cause\n  E op.cpp:7: arg 24\n");
}

static void a_code_that_only_the_log_has_is_found(void **state) {
    (void)state;
    start(ETS_POLICY_STOP, sizeof memory);
    begin_run();
    ets_span_begin(&recorder, ets_name_intern(&recorder, "Method::execute"), ETS_NO_CHAIN, 0);
    ets_span call = begin("OPERATOR_CALL", 4);
    log_line('E', "KernelCall failed at instruction 0:4 in operator aten::embedding.out: 0x12");
    ets_span_end(&recorder, call);
    assert_int_equal(explain(), ETS_OUTCOME_ERROR);
    assert_printed("step failed with InvalidArgument (0x12) in instruction 4");
}

static void a_full_journal_is_no_crash_and_still_takes_an_error(void **state) {
    (void)state;
    for (int runs_before = 100; runs_before < 104; runs_before++) {
        start(ETS_POLICY_STOP, 1024 + 8 * (size_t)runs_before);
        run_well(runs_before);
        assert_int_equal(explain(), ETS_OUTCOME_OK);
        assert_printed("The recorder dropped");
        begin_run();
        ets_record_error(&recorder, 0x12, ETS_NO_NAME, 0, 9);
        assert_int_equal(explain(), ETS_OUTCOME_ERROR);
        assert_printed("InvalidArgument (0x12) in instruction 9");
    }
}

static void a_run_longer_than_the_ring_is_still_explained(void **state) {
    (void)state;
    start(ETS_POLICY_RING, 1024);
    begin_run();
    for (int32_t layer = 0; layer < 500; layer++) {
        ets_span_end(&recorder, begin("conv", layer));
    }
    begin("dense", 500);
    assert_int_equal(explain(), ETS_OUTCOME_UNFINISHED);
    assert_printed("step never finished: it stopped in instruction 500, dense\n");
}

static void a_code_needs_no_profile(void **state) {
    (void)state;
    ets_output output = {.size = sizeof output, .write = collect};
    printed[0] = '\0';
    assert_int_equal(ets_write_code_explanation(NULL, &output, NULL), ETS_INVALID_ARGUMENT);
    assert_int_equal(ets_write_code_explanation("0x99", &output, NULL), ETS_NOT_FOUND);
    assert_string_equal(printed, "");
    assert_int_equal(ets_write_code_explanation("35", &output, NULL), ETS_OK);
    assert_printed("InvalidProgram (0x23, 35)");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(nothing_went_wrong_unless_the_process_died),
        cmocka_unit_test(a_death_is_placed_as_closely_as_the_trace_allows),
        cmocka_unit_test(a_death_has_the_lines_of_earlier_runs_and_an_error_has_not),
        cmocka_unit_test(later_lines_do_not_push_out_the_cause),
        cmocka_unit_test(a_code_that_only_the_log_has_is_found),
        cmocka_unit_test(a_full_journal_is_no_crash_and_still_takes_an_error),
        cmocka_unit_test(a_run_longer_than_the_ring_is_still_explained),
        cmocka_unit_test(a_code_needs_no_profile),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
