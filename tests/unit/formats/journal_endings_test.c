/* What the reader makes of runs that failed, died or met a full journal. */
#include "journal_known_runs.h"

static void expect_open_spans(const ets_trace *trace, uint32_t flags) {
    const ets_block *block = &ETS_LAST(trace->blocks);
    const ets_event *outer = &ETS_LAST(events_of(trace)), *inner = outer - 1;
    assert_int_equal(block->flags, flags);
    assert_string_equal(ets_trace_name(trace, block->method), "last");
    assert_true(outer->flags == ETS_EVENT_OPEN && outer->chain == -1 && outer->end == inner->start);
    assert_true(inner->flags == ETS_EVENT_OPEN && inner->delegate_id == 0 && inner->instruction == 9);
}

static void test_open_spans_and_errors_outlast_any_amount_of_recording(void **unused) {
    (void)unused;
    for (uint32_t i = 0; i < 6; i++) {
        rig test;
        byte_buffer sent = {0};
        ets_recorder *recorder = &test.recorder;
        prepare_rig(&test, i % 3, 1024, 64);
        assert_int_equal(i % 3 == ETS_POLICY_STREAM
                             ? ets_recorder_init_stream(recorder, &test.config, append_bytes, &sent)
                             : ets_recorder_init(recorder, &test.config),
                         ETS_OK);
        record_runs(&test, i < 3 ? 1 : 50);
        ets_run_begin(recorder, ETS_NO_NAME, ets_name_intern(recorder, "last"), 0);
        (void)ets_span_begin(recorder, ETS_NO_NAME, ETS_NO_CHAIN, 0);
        test.time += 5;
        (void)ets_delegate_begin(recorder, NULL, 0, 0, 9);
        uint32_t flags = ETS_BLOCK_UNFINISHED | (i == 3 ? ETS_BLOCK_CUT : 0);
        reading read;
        expect_open_spans(read_memory(&read, &test), flags);
        close_reading(&read);

        ets_record_error(recorder, 0x12, ETS_NO_NAME, 0, 9);
        ets_run_end(recorder);
        assert_int_equal(i % 3 == ETS_POLICY_STREAM ? ets_recorder_flush(recorder)
                                                    : ets_recorder_save(recorder, append_bytes, &sent),
                         ETS_OK);
        const ets_trace *trace = read_bytes(&read, sent.data, sent.size);
        expect_open_spans(trace, flags ^ ETS_BLOCK_UNFINISHED ^ ETS_BLOCK_FAILED);
        assert_true(ETS_LAST(trace->blocks).failure.code == 0x12 &&
                    ETS_LAST(trace->blocks).failure.instruction == 9);
        close_reading(&read);
        free(sent.data);
        free(test.allocation);
    }
}

static void test_a_full_journal_flags_only_the_run_that_it_cut(void **unused) {
    (void)unused;
    for (size_t size = 640; size < 1000; size += 8) {
        rig test;
        start_rig(&test, ETS_POLICY_STOP, size);
        record_runs(&test, 20);
        reading read;
        const ets_trace *trace = read_memory(&read, &test);
        expect_true_spans(trace);
        const ets_block *last = &ETS_LAST(trace->blocks);
        assert_int_equal(last->flags, last->event_count == RUN_SPANS ? 0 : ETS_BLOCK_CUT);
        assert_int_equal(events_of(trace).count + trace->tracks.items[0].dropped.spans, 20 * RUN_SPANS);
        close_reading(&read);
        free(test.allocation);
    }
}

static void test_how_runs_end(void **unused) {
    (void)unused;
    rig test;
    ets_recorder *recorder = start_rig(&test, ETS_POLICY_STOP, 4096);
    reading read;
    assert_int_equal(read_memory(&read, &test)->blocks.count, 0);
    close_reading(&read);
    static const uint32_t given[] = {0, ETS_RUN_WARMUP | ETS_RUN_OPEN_ENDED, 0};
    static const uint32_t while_last[] = {ETS_BLOCK_UNFINISHED, ETS_BLOCK_WARMUP, ETS_BLOCK_UNFINISHED};
    for (size_t i = 0; i < 3; i++) {
        ets_run_begin(recorder, ETS_NO_NAME, ETS_NO_NAME, given[i]);
        const ets_trace *trace = read_memory(&read, &test);
        assert_int_equal(trace->blocks.items[i].flags, while_last[i]);
        assert_true(i != 2 || trace->blocks.items[0].flags == 0);
        assert_true(i != 2 || trace->blocks.items[1].flags == (ETS_BLOCK_WARMUP | ETS_BLOCK_CUT));
        close_reading(&read);
        if (i == 1) {
            (void)ets_span_begin(recorder, ETS_NO_NAME, 0, 0);
        }
    }
    free(test.allocation);
}

static uint32_t flags_of_last_run(const rig *test) {
    reading read;
    const ets_trace *trace = read_memory(&read, test);
    uint32_t flags = ETS_LAST(trace->blocks).flags;
    close_reading(&read);
    return flags;
}

static void test_a_full_journal_tells_of_a_death_between_spans(void **unused) {
    (void)unused;
    rig test;
    ets_recorder *recorder = start_rig(&test, ETS_POLICY_STOP, 1024);
    record_runs(&test, 20);
    ets_run_begin(recorder, ETS_NO_NAME, ETS_NO_NAME, 0);
    assert_int_equal(flags_of_last_run(&test), ETS_BLOCK_CUT | ETS_BLOCK_UNFINISHED);
    ets_run_end(recorder);
    assert_int_equal(flags_of_last_run(&test) & ETS_BLOCK_UNFINISHED, 0);
    ets_run_begin(recorder, ETS_NO_NAME, ETS_NO_NAME, ETS_RUN_OPEN_ENDED);
    assert_int_equal(flags_of_last_run(&test) & ETS_BLOCK_UNFINISHED, 0);
    free(test.allocation);
}

static void test_a_full_journal_keeps_the_first_error_of_the_last_run_that_failed(void **unused) {
    (void)unused;
    rig test;
    ets_recorder *recorder = start_rig(&test, ETS_POLICY_STOP, 1024);
    record_runs(&test, 20);
    for (uint32_t code = 1; code <= 4; code++) {
        if (code % 2 == 1) {
            ets_run_begin(recorder, ETS_NO_NAME, ETS_NO_NAME, 0);
        }
        ets_record_error(recorder, code, ETS_NO_NAME, 0, (int32_t)code);
    }
    reading read;
    const ets_trace *trace = read_memory(&read, &test);
    assert_int_equal(ETS_LAST(trace->blocks).failure.code, 3);
    assert_int_equal(ETS_LAST(trace->blocks).failure.instruction, 3);
    close_reading(&read);
    free(test.allocation);
}

static void test_nesting_too_deep_is_told_with_its_cure(void **unused) {
    (void)unused;
    rig test;
    ets_recorder *recorder = start_rig(&test, ETS_POLICY_RING, 1024);
    for (int32_t depth = 0; depth < 6; depth++) {
        (void)ets_span_begin(recorder, ETS_NO_NAME, 0, depth);
    }
    reading read;
    read_memory(&read, &test);
    assert_int_equal(read.warnings.count, 1);
    assert_string_equal(
        read.warnings.items[0],
        "trace: 2 open spans gave way to later ones, so runs may look short: raise max_depth");
    close_reading(&read);
    free(test.allocation);
}

/* The header has only the low 16 bits of the number of the run that ended. */
static void test_a_death_is_seen_however_long_ago_a_run_was_ended(void **unused) {
    (void)unused;
    rig test;
    ets_recorder *recorder = start_rig(&test, ETS_POLICY_RING, 1024);
    record_runs(&test, 1);
    for (int run = 0; run < 1 << 16; run++) {
        ets_run_begin(recorder, ETS_NO_NAME, ETS_NO_NAME, ETS_RUN_OPEN_ENDED);
    }
    (void)ets_span_begin(recorder, ETS_NO_NAME, 0, 0);
    assert_int_equal(flags_of_last_run(&test), ETS_BLOCK_UNFINISHED);
    free(test.allocation);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_open_spans_and_errors_outlast_any_amount_of_recording),
        cmocka_unit_test(test_a_full_journal_flags_only_the_run_that_it_cut),
        cmocka_unit_test(test_how_runs_end),
        cmocka_unit_test(test_a_full_journal_tells_of_a_death_between_spans),
        cmocka_unit_test(test_a_full_journal_keeps_the_first_error_of_the_last_run_that_failed),
        cmocka_unit_test(test_nesting_too_deep_is_told_with_its_cure),
        cmocka_unit_test(test_a_death_is_seen_however_long_ago_a_run_was_ended),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
