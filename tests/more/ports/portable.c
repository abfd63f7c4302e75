/* Records one of everything on a clock that is the same on every machine, and saves it in the current
 * folder as a journal, a stream, a copy of the memory and an ETDump. */
#include <etscope/host.h>
#include <etscope/record_log.h>
#include <etscope/record_values.h>
#include <stdio.h>

static uint64_t read_clock(void *context) {
    uint64_t *now = context;
    return *now += 1000;
}

static void record_run(ets_recorder *recorder) {
    static const float elements[] = {0.5F, -1, 2, 3, 4, 1e30F};
    ets_tensor_view tensor = {.scalar_type = 6, .rank = 2, .sizes = (int64_t[]){2, 3}, .data = elements};

    ets_run_begin(recorder, ETS_NO_NAME, ets_name_intern(recorder, "forward"), 0);
    ets_span method = ets_span_begin(recorder, ets_name_intern(recorder, "Method::execute"), ETS_NO_CHAIN, 0);
    ets_span call = ets_span_begin(recorder, ets_name_intern(recorder, "DELEGATE_CALL"), 0, 70000);
    ets_delegate_end(recorder, ets_delegate_begin(recorder, NULL, 7, 0, 70000), "\x01\xff", 2);
    ets_span_log(recorder, &(ets_timed_span){.size = sizeof(ets_timed_span),
                                             .flags = ETS_SPAN_DELEGATED | ETS_SPAN_OTHER_CLOCK,
                                             .name = "npu",
                                             .instruction = 70000,
                                             .start = UINT64_MAX - 9,
                                             .end = UINT64_MAX});
    ets_span_end(recorder, call);
    ets_record_value(recorder, NULL,
                     &(ets_value_view){.size = sizeof(ets_value_view),
                                       .type = ETS_RECORD_TENSOR,
                                       .instruction = 70000,
                                       .tensors = &tensor,
                                       .tensor_count = 1});
    ets_record_allocation(recorder, ets_record_allocator(recorder, ets_name_intern(recorder, "pool")),
                          UINT64_C(5) << 32);
    ets_record_log(recorder, &(ets_log_message){.size = sizeof(ets_log_message), .level = 'I', .text = "hi"});
    ets_span_end(recorder, method);
    ets_run_end(recorder);
}

static bool record(const char *path, bool streams) {
    static uint64_t memory[1024];
    uint64_t now = UINT64_C(1) << 60;
    ets_recorder_config config = {
        .size = sizeof config,
        .memory = memory,
        .memory_size = sizeof memory,
        .clock = {.read = read_clock, .context = &now, .ticks_per_second = 1000000000},
    };
    FILE *file = fopen(path, "wb");
    if (!file) {
        return false;
    }
    ets_recorder recorder;
    bool done = (streams ? ets_recorder_init_stream(&recorder, &config, ets_write_to_file, file)
                         : ets_recorder_init(&recorder, &config)) == ETS_OK;
    for (int run = 0; run < 3; run++) {
        record_run(&recorder);
    }
    if (streams) {
        done = done && ets_recorder_flush(&recorder) == ETS_OK;
    } else {
        done = done && ets_write_to_file(file, memory, sizeof memory) == 0 &&
               ets_recorder_save_file(&recorder, "saved.ets", NULL) == ETS_OK &&
               ets_etdump_save_file(&recorder, "saved.etdp", NULL) == ETS_OK;
    }
    return fclose(file) == 0 && done;
}

int main(void) {
    return record("memory.ets", false) && record("stream.ets", true) ? 0 : 1;
}
