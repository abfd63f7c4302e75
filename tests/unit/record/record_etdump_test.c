/* The ETDump writer's contract. What it writes is checked in journal_test.c and test_recorder.py. */
#include "record/dump_trailer.h"
#include "record_support.h"

static void test_an_empty_journal_says_why(void **unused) {
    (void)unused;
    rig test;
    ets_recorder *recorder = start_rig(&test, ETS_POLICY_STOP, 4096);
    size_t size = 1;
    assert_int_equal(ets_etdump_size(recorder, &size), ETS_NEVER_ATTACHED);
    assert_int_equal(size, 0);
    ets_recorder_mark_attached(recorder);
    assert_int_equal(ets_etdump_write(recorder, append_bytes, NULL), ETS_NO_HOOKS);
    ets_recorder_set_enabled(recorder, false);
    assert_int_equal(ets_etdump_write_buffer(recorder, NULL, 0, &size), ETS_NOT_FOUND);
    ets_recorder_set_enabled(recorder, true);
    ets_run_begin(recorder, ETS_NO_NAME, ETS_NO_NAME, 0);
    assert_int_equal(ets_etdump_size(recorder, &size), ETS_OK);
    free(test.allocation);
}

static void test_a_stream_says_whether_it_ever_held_anything(void **unused) {
    (void)unused;
    for (int flushes = 1; flushes <= 3; flushes++) {
        for (int spans = 0; spans <= 1; spans++) {
            rig test;
            byte_buffer sent = {0};
            ets_recorder_config *config = prepare_rig(&test, ETS_POLICY_STREAM, 4096, 64);
            assert_int_equal(ets_recorder_init_stream(&test.recorder, config, append_bytes, &sent), ETS_OK);
            if (spans != 0) {
                timed_span(&test, ETS_NO_NAME, 0, 5);
            }
            for (int i = 0; i < flushes; i++) {
                assert_int_equal(ets_recorder_flush(&test.recorder), ETS_OK);
            }
            size_t size;
            assert_int_equal(ets_etdump_size(&test.recorder, &size),
                             spans != 0 ? ETS_NOT_FOUND : ETS_NEVER_ATTACHED);
            free(sent.data);
            free(test.allocation);
        }
    }
}

static void test_every_way_of_writing_gives_the_same_bytes(void **unused) {
    (void)unused;
    rig test;
    ets_recorder *recorder = start_rig(&test, ETS_POLICY_STOP, 1 << 16);
    for (int32_t i = 0; i < 500; i++) {
        timed_span(&test, ets_name_intern(recorder, i % 2 ? "odd" : "even"), i, 9);
    }
    byte_buffer called = {0};
    assert_int_equal(ets_etdump_write(recorder, append_bytes, &called), ETS_OK);
    assert_memory_equal(called.data + 8, "ED00", 4);
    size_t size;
    uint8_t *buffer = calloc(called.size, 1);
    assert_int_equal(ets_etdump_write_buffer(recorder, buffer, called.size - 1, &size), ETS_FULL);
    assert_true(size == called.size && buffer[8] == 0);
    assert_int_equal(ets_etdump_write_buffer(recorder, buffer, size, &size), ETS_OK);
    assert_memory_equal(buffer, called.data, size);
    void *in_place;
    assert_int_equal(ets_etdump_write_in_place(recorder, &in_place, &size), ETS_OK);
    assert_memory_equal(in_place, called.data, called.size);
    called.refuses = true;
    assert_int_equal(ets_etdump_write(recorder, append_bytes, &called), ETS_IO_ERROR);
    free(buffer);
    free(called.data);
    free(test.allocation);
}

/* Each is the kind of record that grows most, in its own way, on its way into a dump. */
static void record_costly(ets_recorder *recorder, uint64_t kind, size_t serial) {
    static const ets_tensor_view scalars[6] = {{6}, {6}, {6}, {6}, {6}, {6}};
    char name[64];
    (void)snprintf(name, sizeof name, "a name that is new every time, number %zu", serial);
    ets_value_view value = {sizeof value, ETS_RECORD_TENSOR_LIST, ETS_RECORD_OUTPUT, .tensors = scalars};
    switch (kind) {
    case 0:
        ets_span_end(recorder, ets_delegate_begin(recorder, NULL, 1, 1, 0));
        break;
    case 1:
        ets_run_begin(recorder, ETS_NO_NAME, ETS_NO_NAME, 0);
        break;
    case 2:
        ets_span_log(recorder, &(ets_timed_span){sizeof(ets_timed_span), ETS_SPAN_DELEGATED, name,
                                                 .metadata = name, .metadata_size = serial % 40});
        break;
    case 3:
        ets_record_allocation(recorder, ets_record_allocator(recorder, ets_name_intern(recorder, name)), 1);
        break;
    default:
        value.tensor_count = serial % 7;
        (void)ets_record_value(recorder, NULL, &value);
    }
}

static void test_the_dump_always_fits_beside_its_journal(void **unused) {
    (void)unused;
    uint64_t seed = 1;
    for (size_t size = 0; size < 40000; size += 1 + size / 16) {
        rig test;
        ets_recorder *recorder = &test.recorder;
        ets_status status =
            ets_recorder_init_for_etdump(recorder, prepare_rig(&test, ETS_POLICY_RING, size, 64));
        assert_true(status == ETS_OK || (status == ETS_FULL && size < 640));
        for (uint64_t mix = 0; mix < 6; mix++, ets_recorder_reset(recorder)) {
            for (size_t i = 0; i < size / 8 + 1; i++) {
                record_costly(recorder, mix < 5 ? mix : next_random(&seed) % 5, i);
            }
            void *dump;
            size_t dump_size, needed;
            status = ets_etdump_size(recorder, &needed);
            assert_true(status == ETS_OK || size < 2048);
            assert_int_equal(ets_etdump_write_in_place(recorder, &dump, &dump_size), status);
            assert_true(status != ETS_OK || (dump_size == needed && (uintptr_t)dump % 8 == 0));
        }
        free(test.allocation);
    }
}

/* ExecuTorch 1.6's ETDumpGen aborts after these many events of a real model. */
static void test_a_buffer_holds_more_than_etdumpgens(void **unused) {
    (void)unused;
    static const size_t sizes[] = {200000, 1000000}, upstream[] = {2671, 15507};
    for (size_t i = 0; i < 2; i++) {
        rig test;
        ets_recorder *recorder = &test.recorder;
        assert_int_equal(ets_recorder_init_for_etdump(recorder, prepare_rig(&test, 0, sizes[i], 64)), ETS_OK);
        for (int run = 0; run < 1000; run++) {
            ets_run_begin(recorder, ETS_NO_NAME, ETS_NO_NAME, 0);
            for (int32_t instruction = 0; instruction < 10; instruction++) {
                timed_span(&test, ets_name_intern(recorder, "OPERATOR_CALL"), instruction, 5000);
                ets_span_end(recorder, ets_delegate_begin(recorder, "GEMM #1", 0, 0, instruction));
            }
        }
        assert_in_range(stats_of(recorder).spans, upstream[i], 19999);
        free(test.allocation);
    }
}

static void test_a_trailer_names_the_cut_runs_and_counts_lost_names(void **unused) {
    (void)unused;
    rig test;
    ets_recorder *recorder = start_rig(&test, ETS_POLICY_STOP, 1024);
    byte_buffer dump = {0};
    ets_dump_trailer trailer;
    const uint8_t *cut_runs = NULL;
    for (int run = 0; run < 4; run++) {
        ets_run_begin(recorder, ETS_NO_NAME, ETS_NO_NAME, 0);
        timed_span(&test, ETS_NO_NAME, 0, 1);
        ets_recorder_set_enabled(recorder, run % 2 == 0);
        timed_span(&test, ETS_NO_NAME, 1, 1);
        ets_recorder_set_enabled(recorder, true);
        dump.size = 0;
        assert_int_equal(ets_etdump_write(recorder, append_bytes, &dump), ETS_OK);
        assert_int_equal(ets_find_dump_trailer(dump.data, dump.size, &trailer, &cut_runs), run != 0);
    }
    char long_name[200];
    (void)snprintf(long_name, sizeof long_name, "%199d", 0);
    assert_int_equal(ets_name_add(recorder, long_name), ETS_NO_NAME);
    dump.size = 0;
    assert_int_equal(ets_etdump_write(recorder, append_bytes, &dump), ETS_OK);
    assert_true(ets_find_dump_trailer(dump.data, dump.size, &trailer, &cut_runs));
    assert_true(trailer.flags == 0 && trailer.lost_names == 1 && trailer.cut_run_count == 2);
    assert_memory_equal(cut_runs, ((uint32_t[]){1, 3}), 8);
    assert_false(
        ets_find_dump_trailer(dump.data + dump.size - sizeof trailer, sizeof trailer, &trailer, &cut_runs));
    free(dump.data);
    free(test.allocation);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_a_trailer_names_the_cut_runs_and_counts_lost_names),
        cmocka_unit_test(test_an_empty_journal_says_why),
        cmocka_unit_test(test_a_stream_says_whether_it_ever_held_anything),
        cmocka_unit_test(test_every_way_of_writing_gives_the_same_bytes),
        cmocka_unit_test(test_the_dump_always_fits_beside_its_journal),
        cmocka_unit_test(test_a_buffer_holds_more_than_etdumpgens),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
