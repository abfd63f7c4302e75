/* Writes a recording with every kind of record, into the current folder: as sample.ets, as sample_stream.ets,
 * and as sample.etdp with its debug buffer sample.bin. tests/e2e/record/test_recorder.py says what must be
 * read. */
#include <etscope/host.h>
#include <etscope/record_etdump.h>
#include <etscope/record_log.h>
#include <etscope/record_values.h>

#include <stdio.h>
#include <stdlib.h>

static uint64_t read_time(void *time) {
    return *(uint64_t *)time;
}

static void record_load(ets_recorder *recorder, uint64_t *time) {
    ets_run_begin(recorder, ets_name_intern(recorder, "Default"), ets_name_intern(recorder, "forward"), 0);
    ets_span span = ets_span_begin(recorder, ets_name_intern(recorder, "Method::init"), ETS_NO_CHAIN, 0);
    *time = 2000;
    ets_span_end(recorder, span);
    ets_record_pool_use(recorder, ets_name_intern(recorder, "method"), 4096);
    ets_run_end(recorder);
}

static void record_values(ets_recorder *recorder) {
    static const float numbers[] = {1.5F, -2, 3, 4, 5, 6};
    static const int64_t sizes[] = {2, 3};
    static const ets_tensor_view tensors[] = {{6, 2, sizes, NULL, numbers}, {1, 1, sizes, NULL, "\x07\xf9"}};
    static const ets_value_view values[] = {
        {sizeof *values, ETS_RECORD_TENSOR_LIST, .tensors = tensors, .tensor_count = 2},
        {sizeof *values, ETS_RECORD_INT, ETS_RECORD_DELEGATED, 0, 1, .delegate_name = "count", .integer = -5},
        {sizeof *values, ETS_RECORD_BOOL, ETS_RECORD_DELEGATED, 0, 1, .delegate_id = 0, .integer = 1},
        {sizeof *values, ETS_RECORD_FLOAT, .instruction = 1, .real = 0.25},
        {sizeof *values, ETS_RECORD_DOUBLE, .instruction = 1, .real = 0.1},
        {sizeof *values, ETS_RECORD_TENSOR, ETS_RECORD_OUTPUT, ETS_NO_CHAIN, .tensors = tensors,
         .tensor_count = 1},
    };
    for (size_t i = 0; i < sizeof values / sizeof *values; i++) {
        (void)ets_record_value(recorder, NULL, &values[i]);
    }
    ets_value_view summarised = {sizeof summarised, ETS_RECORD_TENSOR, .instruction = 2, .tensors = tensors,
                                 .tensor_count = 1};
    (void)ets_record_value(recorder, &(ets_value_options){sizeof(ets_value_options), true}, &summarised);
}

static void record_execution(ets_recorder *recorder, uint64_t *time) {
    ets_run_begin(recorder, ETS_NO_NAME, ets_name_intern(recorder, "forward"), 0);
    ets_run_set_bundled_input(recorder, 3);
    ets_span run = ets_span_begin(recorder, ets_name_intern(recorder, "Method::execute"), ETS_NO_CHAIN, 0);
    *time = 2100;
    ets_span kernel = ets_span_begin(recorder, ets_name_intern(recorder, "native_call_add.out"), 0, 0);
    *time = 2400;
    ets_span_end(recorder, kernel);
    ets_span call = ets_span_begin(recorder, ets_name_intern(recorder, "DELEGATE_CALL"), 0, 1);
    ets_span inner = ets_delegate_begin(recorder, NULL, 0, 0, 1);
    *time = 2500;
    ets_delegate_end(recorder, inner, "\x01\xff", 2);
    ets_span_log(recorder, &(ets_timed_span){sizeof(ets_timed_span), ETS_SPAN_DELEGATED, "GEMM #1", 0, 0, 1,
                                             2500, 2900});
    *time = 5000000000;
    ets_span_end(recorder, call);
    ets_span_end(recorder, run);
    record_values(recorder);
    ets_run_end(recorder);
}

static void record_failure(ets_recorder *recorder) {
    ets_run_begin(recorder, ETS_NO_NAME, ets_name_intern(recorder, "forward"), 0);
    (void)ets_span_begin(recorder, ets_name_intern(recorder, "Method::execute"), ETS_NO_CHAIN, 0);
    ets_record_log(recorder,
                   &(ets_log_message){sizeof(ets_log_message), 'E', 5000000001, "kernels/op_index.cpp",
                                      "index_out", 42, "index 9 is out of range"});
    ets_record_error(recorder, 0x12, ETS_NO_NAME, 0, 1);
}

static void record_sample(ets_recorder *recorder, uint64_t *time, bool with_allocation) {
    ets_recorder_set_fingerprint(recorder, 0x1122334455667788);
    record_load(recorder, time);
    if (with_allocation) {
        ets_record_allocation(recorder, ets_record_allocator(recorder, ets_name_intern(recorder, "arena")),
                              64);
    }
    record_execution(recorder, time);
    record_failure(recorder);
}

/* Any argument leaves out the allocation, which ExecuTorch's Inspector would refuse. */
int main(int count, char **arguments) {
    (void)arguments;
    static uint8_t memory[8192];
    uint64_t time = 1000;
    ets_recorder recorder;
    ets_recorder_config config = {
        sizeof config,     ETS_POLICY_STOP,  memory, sizeof memory, {read_time, &time, 1000000000},
        .chunk_size = 256, .recording_id = 7};
    FILE *stream = fopen("sample_stream.ets", "wb"), *debug_buffer = fopen("sample.bin", "wb");
    if (stream == NULL || debug_buffer == NULL || ets_recorder_init(&recorder, &config) != ETS_OK) {
        exit(1);
    }
    record_sample(&recorder, &time, count == 1);
    bool failed = ets_recorder_save_file(&recorder, "sample.ets", NULL) != ETS_OK ||
                  ets_etdump_save_file(&recorder, "sample.etdp", NULL) != ETS_OK ||
                  ets_etdump_write_debug_buffer(&recorder, ets_write_to_file, debug_buffer) != ETS_OK;
    time = 1000;
    failed |= ets_recorder_init_stream(&recorder, &config, ets_write_to_file, stream) != ETS_OK;
    record_sample(&recorder, &time, count == 1);
    failed |= ets_recorder_flush(&recorder) != ETS_OK;
    return fclose(stream) | fclose(debug_buffer) | failed;
}
