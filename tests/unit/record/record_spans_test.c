/* Setting up, names, spans and the three policies. */
#include "record_support.h"

static void test_bad_settings_leave_a_recorder_that_does_nothing(void **unused) {
    (void)unused;
    for (int fault = 0; fault < 10; fault++) {
        rig test;
        ets_recorder_config *config = prepare_rig(&test, ETS_POLICY_STOP, fault == 0 ? 200 : 4096, 64);
        config->size -= fault == 1;
        config->policy = fault == 2 ? ETS_POLICY_STREAM : fault == 3 ? 99 : config->policy;
        config->memory = fault == 4 ? NULL : config->memory;
        config->clock.read = fault == 5 ? NULL : config->clock.read;
        config->clock.bits += fault == 6;
        config->max_depth = fault == 7 ? ETS_MAX_DEPTH + 1 : 0;
        config->names_size = fault == 8 ? UINT32_MAX : 0;
        config->track = fault == 9 ? 65536 : 65535;
        ets_recorder *recorder = &test.recorder;
        assert_int_equal(ets_recorder_init(recorder, config), fault == 0 ? ETS_FULL : ETS_INVALID_ARGUMENT);

        ets_recorder_set_enabled(recorder, true);
        ets_run_begin(recorder, ets_name_add(recorder, "a"), ets_name_intern(recorder, "b"), 0);
        assert_int_equal(ets_span_begin(recorder, 1, 0, 0), ETS_NO_SPAN);
        ets_span_end(recorder, 5);
        ets_delegate_end(recorder, ets_delegate_begin(recorder, "d", 0, 0, 0), "m", 1);
        ets_span_log(recorder, &(ets_timed_span){.size = sizeof(ets_timed_span)});
        ets_record_allocation(recorder, ets_record_allocator(recorder, 1), 1);
        ets_record_log(recorder, &(ets_log_message){.size = sizeof(ets_log_message)});
        ets_record_error(recorder, 1, 0, 0, 0);
        ets_run_end(recorder);
        ets_recorder_set_fingerprint(recorder, 1);
        ets_recorder_mark_attached(recorder);
        ets_recorder_measure_cost(recorder);
        ets_recorder_reset(recorder);
        assert_int_equal(ets_recorder_now(recorder), 0);
        assert_int_equal(ets_recorder_flush(recorder), ETS_OK);
        assert_int_equal(stats_of(recorder).bytes, 0);
        assert_int_equal(ets_recorder_save(recorder, append_bytes, NULL), ETS_FULL);
        free(test.allocation);
    }
}

static void test_the_promised_least_memory_is_enough(void **unused) {
    (void)unused;
    for (uint32_t policy = ETS_POLICY_STOP; policy <= ETS_POLICY_RING; policy++) {
        rig test;
        start_rig(&test, policy, 640);
        free(test.allocation);
    }
}

static void test_names_go_by_content(void **unused) {
    (void)unused;
    static const size_t sizes[] = {4096, 1 << 20}; /* Without the index, and with it. */
    for (size_t i = 0; i < 2; i++) {
        rig test;
        ets_recorder *recorder = start_rig(&test, ETS_POLICY_STOP, sizes[i]);
        char text[64] = "";
        ets_name empty = ets_name_intern(recorder, text);
        assert_int_not_equal(empty, ETS_NO_NAME);
        assert_int_equal(ets_name_intern(recorder, NULL), ETS_NO_NAME);
        for (size_t length = 1; length < (i == 0 ? 8U : sizeof text); length++) {
            memset(text, 'a', length);
            ets_name plain = ets_name_intern(recorder, text);
            for (size_t at = 0; at < length; at += i == 0 ? 1 : 3) {
                text[at] = 'b';
                assert_true(ets_name_intern(recorder, text) > plain);
                text[at] = 'a';
                assert_int_equal(ets_name_intern(recorder, text), plain);
            }
        }
        assert_int_equal(ets_name_intern(recorder, ""), empty);
        assert_int_equal(stats_of(recorder).lost_names, 0);
        free(test.allocation);
    }
}

static void test_a_full_table_keeps_its_names_and_logged_spans_keep_theirs(void **unused) {
    (void)unused;
    rig test;
    prepare_rig(&test, ETS_POLICY_STOP, 8192, 64)->names_size = 1024;
    ets_recorder *recorder = &test.recorder;
    assert_int_equal(ets_recorder_init(recorder, &test.config), ETS_OK);
    for (int pass = 0; pass < 2; pass++) {
        for (unsigned i = 0; i < 130; i++) { /* 8 bytes each, which is more names than the index has slots. */
            char text[8];
            (void)snprintf(text, sizeof text, "%u", i);
            assert_int_equal(ets_name_intern(recorder, text), i < 128 ? 2 * i + 1 : ETS_NO_NAME);
        }
    }
    ets_span_log(recorder, &(ets_timed_span){sizeof(ets_timed_span), ETS_SPAN_DELEGATED, .name = "late"});
    ets_record span;
    assert_int_equal(spans_of(recorder, &span, 1), 1);
    assert_string_equal(span.name, "late");
    assert_int_equal(stats_of(recorder).lost_names, 4);
    free(test.allocation);
}

static void test_spans_end_by_handle_in_any_order(void **unused) {
    (void)unused;
    rig test;
    ets_recorder *recorder = start_rig(&test, ETS_POLICY_STOP, 4096);
    ets_span open[3];
    for (int32_t i = 0; i < 3; i++, test.time += 10) {
        open[i] = ets_delegate_begin(recorder, NULL, i, 0, 0);
    }
    static const uint32_t order[] = {0, 2, 1};
    for (size_t i = 0; i < 3; i++, test.time += 100) {
        ets_span_end(recorder, open[order[i]]);
        ets_span_end(recorder, open[order[i]]);
        ets_span_end(recorder, ETS_NO_SPAN);
    }
    ets_record spans[3];
    assert_int_equal(spans_of(recorder, spans, 3), 3);
    for (size_t i = 0; i < 3; i++) {
        assert_int_equal(spans[i].kind, ETS_KIND_DELEGATE_ID);
        assert_int_equal(spans[i].identity, order[i]);
        assert_int_equal(spans[i].start, 10 * order[i]);
        assert_int_equal(spans[i].end, 30 + 100 * i);
    }
    assert_int_equal(stats_of(recorder).open_spans, 0);
    free(test.allocation);
}

static void test_leaked_spans_are_evicted_or_abandoned(void **unused) {
    (void)unused;
    rig test;
    ets_recorder *recorder = start_rig(&test, ETS_POLICY_STOP, 4096);
    ets_span leaked = ETS_NO_SPAN;
    for (int32_t i = 0; i < 10; i++) {
        leaked = ets_span_begin(recorder, 1, 0, i);
    }
    timed_span(&test, 2, 10, 7);
    assert_int_equal(stats_of(recorder).lost_spans, 7); /* Of 11, in a stack of 4. */
    assert_int_equal(stats_of(recorder).open_spans, 3);

    ets_run_begin(recorder, ETS_NO_NAME, ETS_NO_NAME, 0);
    ets_span fresh = ets_span_begin(recorder, 3, 0, 0);
    ets_span_end(recorder, leaked);
    assert_int_equal(stats_of(recorder).open_spans, 1);
    ets_span_end(recorder, fresh);
    ets_record spans[2];
    assert_int_equal(spans_of(recorder, spans, 2), 2);
    assert_true(spans[0].identity == 2 && spans[0].instruction == 10 && spans[1].identity == 3);
    free(test.allocation);
}

static void test_every_field_survives_the_edge_of_the_short_form(void **unused) {
    (void)unused;
    static const uint64_t times[] = {0,        1,          32767,           32768, (1U << 29) - 1,
                                     1U << 29, 1ULL << 32, (1ULL << 32) + 5};
    static const int32_t identities[] = {0, 16383, 16384, -1}, steps[] = {0, 3, 4, -1};
    for (size_t i = 0; i < (size_t)8 * 8 * 4 * 4 * 3; i++) {
        uint64_t gap = times[i % 8], duration = times[i / 8 % 8];
        int32_t id = identities[i / 64 % 4], instruction = steps[i / 256 % 4],
                chain = (int32_t)(i / 1024) - 1;
        rig test;
        ets_recorder *recorder = start_rig(&test, ETS_POLICY_STOP, 1024);
        ets_span outer = ets_span_begin(recorder, 1, 0, 0);
        test.time = gap;
        ets_span inner = ets_delegate_begin(recorder, NULL, id, chain, instruction);
        test.time += duration;
        ets_span_end(recorder, inner);
        test.time += gap;
        ets_span_end(recorder, outer);
        ets_record spans[2];
        assert_int_equal(spans_of(recorder, spans, 2), 2);
        assert_true(spans[0].start == gap && spans[0].end == gap + duration);
        assert_true((int32_t)spans[0].identity == id && spans[0].chain == chain);
        assert_int_equal(spans[0].instruction, instruction);
        assert_true(spans[1].start == 0 && spans[1].end == test.time);
        assert_true(spans[1].chain == 0 && spans[1].instruction == 0);
        free(test.allocation);
    }
}

static void test_durations_are_right_across_wraps(void **unused) {
    (void)unused;
    static const uint32_t widths[] = {1, 16, 24, 32, 33, 48};
    for (size_t i = 0; i < sizeof widths / sizeof *widths; i++) {
        rig test;
        ets_recorder *recorder = &test.recorder;
        assert_int_equal(ets_recorder_init(recorder, prepare_rig(&test, ETS_POLICY_STOP, 4096, widths[i])),
                         ETS_OK);
        ets_span outer = ets_span_begin(recorder, 1, 0, 0);
        for (int j = 0; j < 5; j++) {
            timed_span(&test, 2, 0, test.mask);
        }
        ets_span_log(recorder, &(ets_timed_span){sizeof(ets_timed_span), .start = (test.time - 1) & test.mask,
                                                 .end = test.time & test.mask});
        ets_span_log(recorder,
                     &(ets_timed_span){sizeof(ets_timed_span), ETS_SPAN_OTHER_CLOCK, .start = 9, .end = 3});
        ets_span_end(recorder, outer);
        ets_record spans[8];
        assert_int_equal(spans_of(recorder, spans, 8), 8);
        assert_true(spans[4].start == 4 * test.mask && spans[4].end == 5 * test.mask);
        assert_true(spans[5].start == test.time - 1 && spans[5].end == test.time);
        assert_true(spans[6].start == 9 && spans[6].end == 3);
        assert_true(spans[7].start == 0 && spans[7].end == 5 * test.mask);
        free(test.allocation);
    }
}

static void test_stop_keeps_the_first_and_ring_the_latest(void **unused) {
    (void)unused;
    for (uint32_t policy = ETS_POLICY_STOP; policy <= ETS_POLICY_RING; policy++) {
        rig test;
        ets_recorder *recorder = start_rig(&test, policy, 1024 - sizeof *recorder);
        for (int round = 0; round < 2; round++, ets_recorder_reset(recorder)) {
            for (int32_t i = 0; i < 100000; i++) {
                timed_span(&test, 1, i, i % 11 == 0 ? 1U << 30 : 5);
            }
            ets_record spans[128];
            size_t count = spans_of(recorder, spans, 128);
            assert_in_range(count, 8, 128);
            for (size_t i = 0; i < count; i++) {
                assert_int_equal(spans[i].instruction, policy == ETS_POLICY_STOP ? i : 100000 - count + i);
            }
            assert_int_equal(stats_of(recorder).spans, count);
            assert_int_equal(stats_of(recorder).lost_spans, 100000 - count);
        }
        free(test.allocation);
    }
}

static void test_a_stream_counts_what_its_callback_refuses(void **unused) {
    (void)unused;
    rig test;
    byte_buffer sent = {0};
    ets_recorder *recorder = &test.recorder;
    prepare_rig(&test, ETS_POLICY_STOP, 1024, 32);
    assert_int_equal(ets_recorder_init_stream(recorder, &test.config, NULL, NULL), ETS_INVALID_ARGUMENT);
    assert_int_equal(ets_recorder_init_stream(recorder, &test.config, append_bytes, &sent), ETS_OK);
    for (int32_t part = 0; part < 3; part++) {
        sent.refuses = part == 1;
        for (int32_t i = 0; i < 1000; i++) {
            timed_span(&test, 1, i, 5);
        }
        assert_int_equal(ets_recorder_flush(recorder), sent.refuses ? ETS_IO_ERROR : ETS_OK);
    }
    assert_int_equal(stats_of(recorder).spans, 2000);
    assert_int_equal(stats_of(recorder).lost_spans, 1000);
    assert_in_range(sent.size, 2000 * 8, 2000 * 11);
    free(sent.data);
    free(test.allocation);
}

static void test_metadata_larger_than_a_chunk_does_not_cost_the_span(void **unused) {
    (void)unused;
    static const char metadata[4096] = "m";
    for (uint32_t policy = ETS_POLICY_STOP; policy <= ETS_POLICY_RING; policy++) {
        rig test;
        ets_recorder *recorder = start_rig(&test, policy, 1 << 16);
        ets_delegate_end(recorder, ets_delegate_begin(recorder, "d", 0, 0, 0), metadata, sizeof metadata);
        ets_record span;
        assert_int_equal(spans_of(recorder, &span, 1), 1);
        assert_int_equal(span.metadata_size, policy == ETS_POLICY_STOP ? sizeof metadata : 0);
        assert_int_equal(stats_of(recorder).lost_names, policy == ETS_POLICY_RING);
        free(test.allocation);
    }
}

static void test_nothing_is_recorded_or_counted_while_off(void **unused) {
    (void)unused;
    rig test;
    ets_recorder *recorder = start_rig(&test, ETS_POLICY_STOP, 4096);
    for (int32_t run = 0; run < 5; run++) {
        ets_recorder_set_enabled(recorder, run % 2 == 1);
        assert_int_equal(ets_recorder_is_enabled(recorder), run % 2);
        ets_run_begin(recorder, ETS_NO_NAME, ETS_NO_NAME, 0);
        timed_span(&test, 1, run, 5);
        assert_int_equal(ets_record_allocator(recorder, 1), run % 2);
        ets_run_end(recorder);
    }
    ets_record spans[2];
    assert_int_equal(spans_of(recorder, spans, 2), 2);
    assert_true(spans[0].instruction == 1 && spans[1].instruction == 3);
    assert_true(stats_of(recorder).runs == 2 && stats_of(recorder).lost_spans == 0);
    free(test.allocation);
}

static uint64_t tick_three(void *time) {
    return *(uint64_t *)time += 3;
}

static void test_the_cost_of_a_span_is_measured(void **unused) {
    (void)unused;
    rig test;
    prepare_rig(&test, ETS_POLICY_STOP, 1024, 64)->clock = (ets_clock){tick_three, &test.time};
    assert_int_equal(ets_recorder_init(&test.recorder, &test.config), ETS_OK);
    ets_recorder_measure_cost(&test.recorder);
    assert_int_equal(ets_state_of(&test.recorder)->header->span_cost / 256, 6);
    assert_int_equal(stats_of(&test.recorder).spans, 0);
    free(test.allocation);
}

static void test_events_leave_room_for_the_name_of_a_later_method(void **unused) {
    (void)unused;
    rig test;
    ets_recorder *recorder = start_rig(&test, ETS_POLICY_RING, 1 << 16);
    for (int i = 0; i < 2000; i++) {
        char name[16];
        (void)snprintf(name, sizeof name, "#%d", i);
        ets_span_end(recorder, ets_delegate_begin(recorder, name, 0, 0, 0));
    }
    assert_int_not_equal(stats_of(recorder).lost_names, 0);
    assert_int_not_equal(ets_name_intern(recorder, "decode"), ETS_NO_NAME);
    free(test.allocation);
}

/* In a script, ( and ) begin and end a run, s is a span, and - and + switch recording off and on. The records
 * come back as R for a run, s for a span and ! for the mark of a cut run. */
static void test_a_switch_cuts_just_the_runs_that_lose_events(void **unused) {
    (void)unused;
    static const char *const cases[][2] = {
        {"(s)-(s)+(s)", "RsRs"}, {"(s-(s+(s", "RsRs"},       {"(s-s)+(s)", "Rs!Rs"},
        {"(s-s+s)", "Rs!s"},     {"(s)-(s+ss)", "RsR!ss"},   {"(s-+s)", "Rss"},
        {"(s)-(s)+s", "Rss"},    {"-(s+s-s(s+s", "R!s!R!s"}, {"s-s+s", "ss"},
    };
    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++) {
        rig test;
        ets_recorder *recorder = start_rig(&test, ETS_POLICY_STOP, 4096);
        for (const char *step = cases[i][0]; *step != '\0'; step++) {
            if (*step == '(') {
                ets_run_begin(recorder, ETS_NO_NAME, ETS_NO_NAME, 0);
            } else if (*step == ')') {
                ets_run_end(recorder);
            } else if (*step == 's') {
                timed_span(&test, ETS_NO_NAME, 0, 1);
            } else {
                ets_recorder_set_enabled(recorder, *step == '+');
            }
        }
        ets_record records[15];
        char letters[16] = "";
        size_t count = records_of(recorder, ETS_KIND_SPAN, ETS_KIND_CUT, records, 15);
        for (size_t j = 0; j < count; j++) {
            letters[j] = (char)(records[j].kind == ETS_KIND_RUN   ? 'R'
                                : records[j].kind == ETS_KIND_CUT ? '!'
                                                                  : 's');
        }
        assert_string_equal(letters, cases[i][1]);
        free(test.allocation);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_events_leave_room_for_the_name_of_a_later_method),
        cmocka_unit_test(test_a_switch_cuts_just_the_runs_that_lose_events),
        cmocka_unit_test(test_bad_settings_leave_a_recorder_that_does_nothing),
        cmocka_unit_test(test_the_promised_least_memory_is_enough),
        cmocka_unit_test(test_names_go_by_content),
        cmocka_unit_test(test_a_full_table_keeps_its_names_and_logged_spans_keep_theirs),
        cmocka_unit_test(test_spans_end_by_handle_in_any_order),
        cmocka_unit_test(test_leaked_spans_are_evicted_or_abandoned),
        cmocka_unit_test(test_every_field_survives_the_edge_of_the_short_form),
        cmocka_unit_test(test_durations_are_right_across_wraps),
        cmocka_unit_test(test_stop_keeps_the_first_and_ring_the_latest),
        cmocka_unit_test(test_a_stream_counts_what_its_callback_refuses),
        cmocka_unit_test(test_metadata_larger_than_a_chunk_does_not_cost_the_span),
        cmocka_unit_test(test_nothing_is_recorded_or_counted_while_off),
        cmocka_unit_test(test_the_cost_of_a_span_is_measured),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
