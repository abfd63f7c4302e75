#include <etscope/record.h>
#include <stdio.h>

static uint64_t read_milliseconds(void *now) {
    return *(uint64_t *)now;
}

int main(int argc, char **argv) {
    static uint8_t memory[1024];
    uint64_t now = 0;
    ets_recorder recorder;
    ets_recorder_config config = {
        .size = sizeof config,
        .memory = memory,
        .memory_size = sizeof memory,
        .clock = {.read = read_milliseconds, .context = &now, .ticks_per_second = 1000},
    };
    if (argc != 2 || ets_recorder_init(&recorder, &config) != ETS_OK) {
        return 1;
    }
    ets_run_begin(&recorder, ETS_NO_NAME, ETS_NO_NAME, 0);
    ets_span span = ets_span_begin(&recorder, ets_name_add(&recorder, "layer"), 0, 0);
    now++;
    ets_span_end(&recorder, span);
    ets_run_end(&recorder);

    FILE *file = fopen(argv[1], "wb");
    if (!file) {
        return 1;
    }
    size_t written = fwrite(memory, sizeof memory, 1, file);
    return fclose(file) != 0 || written != 1;
}
