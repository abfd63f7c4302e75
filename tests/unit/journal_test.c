/* The reader on journals that are cut, damaged, full, unfinished or among other bytes. */
#include "journal_support.h"

enum {
    RUN_SPANS = 10
};

/* A span's instruction is its place in the run, and its duration its place in the whole recording. */
static void record_runs(rig *test, int runs) {
    ets_recorder *recorder = &test->recorder;
    for (int run = 0; run < runs; run++) {
        ets_run_begin(recorder, ETS_NO_NAME, ets_name_intern(recorder, "forward"), 0);
        for (int32_t i = 0; i < RUN_SPANS; i++) {
            timed_span(test, ets_name_intern(recorder, "layer"), i, (uint64_t)run * RUN_SPANS + (uint64_t)i);
        }
        ets_run_end(recorder);
    }
}

/* Every span is one of those recorded, in order, and every run that is not flagged is whole. Returns the
 * number of finished spans. */
static size_t expect_true_spans(const ets_trace *trace) {
    size_t finished = trace->events.count;
    finished -= finished != 0 && ETS_LAST(trace->events).flags == ETS_EVENT_OPEN;
    for (size_t i = 0; i < finished; i++) {
        const ets_event *span = &trace->events.items[i];
        uint64_t place = span->end - span->start;
        assert_int_equal(span->instruction, place % RUN_SPANS);
        assert_int_equal(span->start, place * (place - 1) / 2);
        assert_true(i == 0 || span->start > span[-1].start || place == 1);
    }
    for (size_t i = 0; i < trace->blocks.count; i++) {
        assert_true(trace->blocks.items[i].flags != 0 || trace->blocks.items[i].event_count == RUN_SPANS);
    }
    return finished;
}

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
                assert_true(trace->events.count >= 8 * RUN_SPANS - 12); /* A chunk holds up to 12. */
                assert_int_equal(trace->events.count + trace->tracks.items[0].dropped.spans, 8 * RUN_SPANS);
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
        assert_string_equal(ets_trace_name(trace, trace->events.items[0].name), "layer");
        assert_int_equal(trace->events.count + trace->tracks.items[0].dropped.spans, 12 * RUN_SPANS);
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
    assert_int_equal(trace->events.count + trace->tracks.items[0].dropped.spans, 32 * RUN_SPANS);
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

static void expect_open_spans(const ets_trace *trace, uint32_t flags) {
    const ets_block *block = &ETS_LAST(trace->blocks);
    const ets_event *outer = &ETS_LAST(trace->events), *inner = outer - 1;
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
        assert_int_equal(trace->events.count + trace->tracks.items[0].dropped.spans, 20 * RUN_SPANS);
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
    uint32_t flags = ETS_LAST(read_memory(&read, test)->blocks).flags;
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
    assert_true(trace->events.count == 2 && trace->events.items[1].end == 11 && read.warnings.count == 0);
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
        assert_in_range(stats_of(&test.recorder).spans - trace->events.count, 0, RUN_SPANS);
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
            assert_string_equal(ets_trace_name(trace, trace->events.items[0].name), "(name lost)");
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
        cmocka_unit_test(test_open_spans_and_errors_outlast_any_amount_of_recording),
        cmocka_unit_test(test_a_full_journal_flags_only_the_run_that_it_cut),
        cmocka_unit_test(test_how_runs_end),
        cmocka_unit_test(test_measuring_the_cost_leaves_no_journal_on_the_stack),
        cmocka_unit_test(test_a_full_journal_tells_of_a_death_between_spans),
        cmocka_unit_test(test_a_full_journal_keeps_the_first_error_of_the_last_run_that_failed),
        cmocka_unit_test(test_a_death_is_seen_however_long_ago_a_run_was_ended),
        cmocka_unit_test(test_unknown_kinds_are_skipped_and_unknown_versions_refused),
        cmocka_unit_test(test_an_etdump_leaves_out_the_run_that_a_ring_cut),
        cmocka_unit_test(test_a_name_from_another_recorder_spoils_no_file),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
