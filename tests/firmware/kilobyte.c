/* Firmware that puts 100,000 spans through 1 KB of RAM under POLICY, on a clock of CLOCK_BITS, and prints
 * its trace. test_kilobyte.py works out the same durations. */
#include "board.h"

enum {
    RUNS = 4000,
    LAYERS = 24 /* Within one more span, which lasts for longer than a wrap of the clock. */
};

static struct {
    ets_recorder recorder;
    ets_console console;
    uint8_t memory[1024 - sizeof(ets_recorder) - sizeof(ets_console)];
} ram;

_Static_assert(sizeof ram <= 1024, "all of the tracer's RAM is counted");

static const uint32_t clock_mask = UINT32_MAX >> (32 - CLOCK_BITS);
static uint32_t counter;

/* The bits above the counter's width are set, as when a counter that goes down is inverted. */
static uint64_t read_counter(void *context) {
    (void)context;
    return counter | ~(uint64_t)clock_mask;
}

/* Of every size up to one tick short of a whole wrap, which the first layer of each run takes. */
static uint32_t duration(uint32_t run, uint32_t layer) {
    uint32_t scrambled = (run * LAYERS + layer) * 2654435761U;
    return layer == 0 ? clock_mask : (scrambled & clock_mask) >> (run + layer) % CLOCK_BITS;
}

int main(void) {
    ets_recorder *recorder = &ram.recorder;
    ets_recorder_config config = {
        .size = sizeof config,
        .policy = POLICY,
        .memory = ram.memory,
        .memory_size = sizeof ram.memory,
        .clock = {.read = read_counter, .bits = CLOCK_BITS, .id = ETS_CLOCK_CYCLES},
    };
    ets_console_init(&ram.console, 0, board_write, NULL);
    bool streams = config.policy == ETS_POLICY_STREAM;
    if (streams ? ets_recorder_init_stream(recorder, &config, ets_console_stream, &ram.console)
                : ets_recorder_init(recorder, &config)) {
        return 1;
    }

    ets_name whole = ets_name_add(recorder, "network");
    ets_name name = ets_name_add(recorder, "layer");
    for (uint32_t run = 0; run < RUNS; run++) {
        ets_run_begin(recorder, ETS_NO_NAME, whole, 0);
        ets_span outer = ets_span_begin(recorder, whole, ETS_NO_CHAIN, 0);
        for (uint32_t layer = 0; layer < LAYERS; layer++) {
            counter += 50;
            ets_span span = ets_span_begin(recorder, name, 0, (int32_t)layer);
            counter += duration(run, layer);
            ets_span_end(recorder, span);
        }
        ets_span_end(recorder, outer);
        ets_run_end(recorder);
    }

    if (streams) {
        return ets_recorder_flush(recorder) != ETS_OK;
    }
    return ets_console_write(&ram.console, ram.memory, sizeof ram.memory) || ets_console_end(&ram.console);
}
