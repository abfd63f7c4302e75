/* The reader on journals that are cut, damaged or among other bytes. */
#include "journal_known_runs.h"

static void make_file(byte_buffer *file, uint32_t policy, int runs) {
    rig test;
    prepare_rig(&test, policy, policy == ETS_POLICY_STOP ? 4096 : 1024, 24)->chunk_size = 160;
    assert_int_equal(policy == ETS_POLICY_STREAM
                         ? ets_recorder_init_stream(&test.recorder, &test.config, append_bytes, file)
                         : ets_recorder_init(&test.recorder, &test.config),
                     ETS_OK);
    record_runs(&test, runs);
    assert_int_equal(ets_recorder_flush(&test.recorder), ETS_OK);
    if (policy == ETS_POLICY_STOP) {
        assert_int_equal(ets_recorder_save(&test.recorder, append_bytes, file), ETS_OK);
    } else if (policy == ETS_POLICY_RING) {
        append_bytes(file, ets_state_of(&test.recorder)->header, 1016);
    }
    free(test.allocation);
}

static void test_a_cut_at_any_byte_loses_only_what_follows(void **unused) {
    (void)unused;
    for (uint32_t policy = ETS_POLICY_STOP; policy <= ETS_POLICY_STREAM; policy++) {
        byte_buffer file = {0};
        make_file(&file, policy, 12);
        size_t spans = 0;
        for (size_t size = 4; size <= file.size; size++) {
            reading read;
            const ets_trace *trace = read_bytes(&read, file.data, size);
            assert_true(ets_is_journal(read.source.bytes));
            if (read.status == ETS_OK) {
                size_t finished = expect_true_spans(trace);
                assert_true(finished >= spans);
                spans = finished;
                assert_true(policy != ETS_POLICY_STOP || (read.warnings.count == 0) == (size == file.size));
            } else {
                assert_true(read.status == ETS_DAMAGED && spans == 0 && size < 480);
                assert_true(read.error.position == (int64_t)size);
            }
            if (size == file.size) {
                assert_int_equal(spans + trace->tracks.items[0].dropped.spans, 12 * RUN_SPANS);
                assert_int_equal(ETS_LAST(trace->blocks).flags, 0);
            }
            close_reading(&read);
        }
        free(file.data);
    }
}

static void test_damage_to_any_byte_is_survived_and_in_a_stream_is_detected(void **unused) {
    (void)unused;
    for (uint32_t policy = ETS_POLICY_STOP; policy <= ETS_POLICY_STREAM; policy++) {
        byte_buffer file = {0};
        make_file(&file, policy, 8);
        uint64_t seed = policy;
        for (size_t i = 0; i < 2 * file.size; i++) {
            uint8_t change = (uint8_t)(i % 2 == 0 ? 1U << next_random(&seed) % 8 : 0xff);
            file.data[i / 2] ^= change;
            reading read;
            const ets_trace *trace = read_bytes(&read, file.data, file.size);
            assert_true(read.status == ETS_OK || strncmp(read.error.message, "trace: ", 7) == 0);
            if (policy == ETS_POLICY_STREAM) {
                assert_int_equal(read.status, ETS_OK);
                expect_true_spans(trace);
                assert_true(events_of(trace).count >= 8 * RUN_SPANS - 12); /* A chunk holds up to 12. */
                assert_int_equal(events_of(trace).count + trace->tracks.items[0].dropped.spans,
                                 8 * RUN_SPANS);
            }
            close_reading(&read);
            file.data[i / 2] ^= change;
        }
        free(file.data);
    }
}

static void test_a_stream_may_start_late_and_restart(void **unused) {
    (void)unused;
    byte_buffer file = {0};
    make_file(&file, ETS_POLICY_STREAM, 12);
    reading read;
    for (size_t start = 0; start < file.size - 400; start++) {
        const ets_trace *trace = read_bytes(&read, file.data + start, file.size - start);
        assert_true(ets_is_journal(read.source.bytes) && read.status == ETS_OK);
        expect_true_spans(trace);
        assert_string_equal(ets_trace_name(trace, events_of(trace).items[0].name), "layer");
        assert_int_equal(events_of(trace).count + trace->tracks.items[0].dropped.spans, 12 * RUN_SPANS);
        close_reading(&read);
    }
    make_file(&file, ETS_POLICY_STREAM, 3);
    const ets_trace *trace = read_bytes(&read, file.data, file.size);
    assert_true(trace->tracks.count == 2 && trace->blocks.count == 15 && read.warnings.count == 0);
    close_reading(&read);
    free(file.data);
}

static void test_false_packets_cannot_cause_long_work(void **unused) {
    (void)unused;
    enum {
        WORDS = 1 << 18
    };
    uint32_t *words = calloc(WORDS, 4);
    for (size_t i = 0; i < WORDS; i += 4) {
        words[i] = ETS_CHUNK_MAGIC;
        words[i + 3] = ETS_FILL_OF_BYTES(WORDS * 2);
    }
    reading read;
    read_bytes(&read, words, (size_t)WORDS * 4);
    assert_non_null(strstr(read.error.message, "too many damaged chunks"));
    close_reading(&read);
    free(words);
}

static void test_journals_are_found_in_a_dump_of_memory(void **unused) {
    (void)unused;
    byte_buffer dump = {0}, stray = {0};
    make_file(&stray, ETS_POLICY_STOP, 1);
    append_bytes(&dump, "junk \x89", 6);
    append_bytes(&dump, stray.data,
                 sizeof(ets_journal_header)); /* As ets_recorder_save() leaves on the stack. */
    append_bytes(&dump, stray.data, 8);       /* As the code holds it. */
    append_bytes(&dump, (uint8_t[100]){0}, 100);
    assert_false(ets_is_journal((ets_bytes){dump.data, dump.size}));
    make_file(&dump, ETS_POLICY_RING, 30);
    append_bytes(&dump, "odd", 3);
    make_file(&dump, ETS_POLICY_STOP, 2);
    append_bytes(&dump, "tail", 4);
    reading read;
    const ets_trace *trace = read_bytes(&read, dump.data, dump.size);
    assert_true(ets_is_journal(read.source.bytes) && read.warnings.count == 0 && trace->tracks.count == 2);
    assert_int_equal(events_of(trace).count + trace->tracks.items[0].dropped.spans, 32 * RUN_SPANS);
    assert_int_equal(trace->blocks.items[0].flags, ETS_BLOCK_CUT);
    assert_string_equal(ets_trace_name(trace, trace->blocks.items[0].method), "forward");
    close_reading(&read);
    free(dump.data);
    free(stray.data);
}

static uint64_t note_stack_depth(void *context) {
    uintptr_t *deepest = context;
    *deepest = ETS_MIN(*deepest, (uintptr_t)__builtin_frame_address(0));
    return 0;
}

/* It reads the stack below its own frame, as a debugger would. */
__attribute__((no_sanitize_address)) static void
test_measuring_the_cost_leaves_no_journal_on_the_stack(void **unused) {
    (void)unused;
    rig test;
    uintptr_t deepest = UINTPTR_MAX;
    static uint8_t dump[4096];
    prepare_rig(&test, ETS_POLICY_STOP, 1024, 64)->clock = (ets_clock){note_stack_depth, &deepest};
    assert_int_equal(ets_recorder_init(&test.recorder, &test.config), ETS_OK);
    ets_recorder_measure_cost(&test.recorder);
    size_t size = ETS_MIN((uintptr_t)__builtin_frame_address(0) - deepest, sizeof dump);
    for (size_t i = 0; i < size; i++) {
        dump[i] = ((const volatile uint8_t *)deepest)[i]; // NOLINT(performance-no-int-to-ptr)
    }
    assert_false(ets_is_journal((ets_bytes){dump, size}));
    free(test.allocation);
}

static void test_unknown_kinds_are_skipped_and_unknown_versions_refused(void **unused) {
    (void)unused;
    rig test;
    ets_state *state = ets_state_of(start_rig(&test, ETS_POLICY_STOP, 4096));
    timed_span(&test, ETS_NO_NAME, 0, 5);
    assert_non_null(ets_reserve(state, 63, 40));
    ets_commit(state, 40, 0);
    timed_span(&test, ETS_NO_NAME, 1, 6);
    reading read;
    const ets_trace *trace = read_memory(&read, &test);
    assert_true(events_of(trace).count == 2 && events_of(trace).items[1].end == 11 &&
                read.warnings.count == 0);
    close_reading(&read);

    state->header->version = 2;
    read_bytes(&read, state->header, 4000);
    assert_int_equal(read.status, ETS_UNSUPPORTED);
    assert_string_equal(read.error.message,
                        "trace: a journal of format version 2, but this etscope reads version 1");
    close_reading(&read);
    free(test.allocation);
}

static void test_an_etdump_leaves_out_the_run_that_a_ring_cut(void **unused) {
    (void)unused;
    for (int runs = 30; runs < 40; runs++) {
        rig test;
        byte_buffer dump = {0};
        start_rig(&test, ETS_POLICY_RING, 1024);
        record_runs(&test, runs);
        assert_int_equal(ets_etdump_write(&test.recorder, append_bytes, &dump), ETS_OK);
        reading read;
        const ets_trace *trace = read_bytes(&read, dump.data, dump.size);
        expect_true_spans(trace);
        assert_in_range(stats_of(&test.recorder).spans - events_of(trace).count, 0, RUN_SPANS);
        close_reading(&read);
        free(dump.data);
        free(test.allocation);
    }
}

/* Such a name may point into the middle of one of this recorder's. */
static void test_a_name_from_another_recorder_spoils_no_file(void **unused) {
    (void)unused;
    for (ets_name name = 2; name < 8; name++) {
        rig test;
        byte_buffer files[2] = {{0}};
        assert_int_equal(ets_name_add(start_rig(&test, ETS_POLICY_STOP, 1024), "convolution1"), 1);
        timed_span(&test, name, 0, 5);
        assert_int_equal(ets_recorder_save(&test.recorder, append_bytes, &files[0]), ETS_OK);
        assert_int_equal(ets_etdump_write(&test.recorder, append_bytes, &files[1]), ETS_OK);
        for (size_t i = 0; i < 2; i++) {
            reading read;
            const ets_trace *trace = read_bytes(&read, files[i].data, files[i].size);
            assert_int_equal(read.status, ETS_OK);
            assert_string_equal(ets_trace_name(trace, events_of(trace).items[0].name), "(name lost)");
            close_reading(&read);
            free(files[i].data);
        }
        free(test.allocation);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_a_cut_at_any_byte_loses_only_what_follows),
        cmocka_unit_test(test_damage_to_any_byte_is_survived_and_in_a_stream_is_detected),
        cmocka_unit_test(test_a_stream_may_start_late_and_restart),
        cmocka_unit_test(test_false_packets_cannot_cause_long_work),
        cmocka_unit_test(test_journals_are_found_in_a_dump_of_memory),
        cmocka_unit_test(test_measuring_the_cost_leaves_no_journal_on_the_stack),
        cmocka_unit_test(test_unknown_kinds_are_skipped_and_unknown_versions_refused),
        cmocka_unit_test(test_an_etdump_leaves_out_the_run_that_a_ring_cut),
        cmocka_unit_test(test_a_name_from_another_recorder_spoils_no_file),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
