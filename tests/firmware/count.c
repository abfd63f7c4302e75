/* Firmware that counts the instructions that recording adds to a model: those of the calls, their arguments
 * and the clock reads, with each run's start and end and each change of chunk shared among the spans. It
 * prints a line for each case, which ends with the hundredths of an instruction a span, in hexadecimal. */
#include "counting.h"

enum {
    SPANS = 100000,
    SPANS_A_RUN = 40,
    NAMES = 4,
    KILOBYTE = 1024 - sizeof(ets_recorder) - sizeof(ets_console),
};

typedef struct scenario {
    const char *name;
    uint32_t policy;
    uint32_t memory_size;
    uint32_t clock_bits;
    bool nested; /* In pairs, as ExecuTorch puts a kernel's span inside its instruction's. */
    ets_write_fn send;
} scenario;

static uint8_t memory[2 << 20];
static ets_recorder recorder;
static ets_console console;
static ets_name names[NAMES];

/* Stands in for a cycle counter, and is as cheap to read, so that layers can be long and yet take no time. */
static volatile uint32_t cycles;

static uint64_t read_cycles(void *context) {
    (void)context;
    return cycles;
}

static int discard(void *context, const void *data, size_t size) {
    (void)context, (void)data, (void)size;
    return 0;
}

/* Spread evenly over the powers of two from `shortest`. */
__attribute__((noinline)) static void pass_time(uint32_t shortest, uint32_t doublings) {
    static uint32_t random;
    random = random * 1664525 + 1013904223;
    cycles += (shortest + (random >> 8) % shortest) << (random >> 24) % doublings;
}

/* It is compiled with and without the calls, and the difference is their cost. */
__attribute__((always_inline)) static inline void run_model(bool record, bool nested) {
    if (record) {
        ets_run_begin(&recorder, ETS_NO_NAME, names[0], 0);
    }
    for (int32_t layer = 0; layer < (nested ? SPANS_A_RUN / 2 : SPANS_A_RUN); layer++) {
        pass_time(32, 5); /* Up to a thousand cycles between layers. */
        ets_span outer = record && nested ? ets_span_begin(&recorder, names[0], 0, layer) : ETS_NO_SPAN;
        if (nested) {
            pass_time(32, 3);
        }
        ets_span span =
            record ? ets_span_begin(&recorder, names[layer & (NAMES - 1)], 0, layer) : ETS_NO_SPAN;
        pass_time(256, 14); /* Up to four million in a layer. */
        if (record) {
            ets_span_end(&recorder, span);
        }
        if (nested) {
            pass_time(32, 3);
        }
        if (record && nested) {
            ets_span_end(&recorder, outer);
        }
    }
    if (record) {
        ets_run_end(&recorder);
    }
    pass_time(1 << 16, 6); /* Idle until the next input. */
}

__attribute__((always_inline)) static inline uint32_t time_runs(bool record, bool nested) {
    uint32_t start = ticks_since(0);
    for (int run = 0; run < SPANS / SPANS_A_RUN; run++) {
        run_model(record, nested);
    }
    return ticks_since(start);
}

static bool start(const scenario *given) {
    static const char *const texts[NAMES] = {"conv", "depthwise", "pool", "dense"};
    ets_recorder_config config = {
        .size = sizeof config,
        .policy = given->policy,
        .memory = memory,
        .memory_size = given->memory_size,
        .clock = {.read = read_cycles, .bits = given->clock_bits},
    };
    ets_console_init(&console, 0, discard, NULL);
    ets_status status = given->send ? ets_recorder_init_stream(&recorder, &config, given->send, &console)
                                    : ets_recorder_init(&recorder, &config);
    for (int i = 0; i < NAMES; i++) {
        names[i] = ets_name_add(&recorder, texts[i]);
    }
    return status == ETS_OK;
}

/* A recorder that had stopped would be cheap for the wrong reason. */
static bool recorded_all(const scenario *given) {
    ets_recorder_stats stats = {.size = sizeof stats};
    ets_recorder_get_stats(&recorder, &stats);
    return stats.spans + (given->policy == ETS_POLICY_RING ? stats.lost_spans : 0) == SPANS;
}

int main(void) {
    static const scenario scenarios[] = {
        {"stop, with room for all", ETS_POLICY_STOP, sizeof memory, 32, false, NULL},
        {"ring in 1 KB", ETS_POLICY_RING, KILOBYTE, 32, false, NULL},
        {"ring in 1 KB, 24-bit clock", ETS_POLICY_RING, KILOBYTE, 24, false, NULL},
        {"ring in 1 KB, nested spans", ETS_POLICY_RING, KILOBYTE, 32, true, NULL},
        {"ring in 16 KB", ETS_POLICY_RING, 16 << 10, 32, false, NULL},
        {"stream in 1 KB, less the callback", ETS_POLICY_STREAM, KILOBYTE, 32, false, discard},
        {"text stream in 1 KB, less the UART", ETS_POLICY_STREAM, KILOBYTE, 32, false, ets_console_stream},
    };
    uint32_t ratio = instructions_a_tick();
    for (size_t i = 0; i < sizeof scenarios / sizeof scenarios[0]; i++) {
        const scenario *given = &scenarios[i];
        if (!start(given)) {
            return 1;
        }
        uint32_t ticks = given->nested ? time_runs(true, true) - time_runs(false, true)
                                       : time_runs(true, false) - time_runs(false, false);
        if (!recorded_all(given)) {
            return 2;
        }
        print_result(given->name, ticks * ratio / (SPANS / 100));
    }
    return 0;
}
