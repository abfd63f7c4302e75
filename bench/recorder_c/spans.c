/* Times spans through the C API beside two bare reads of the same clock, and prints nanoseconds for each.
 * The cases take turns, and each keeps its fastest round, which is the one least disturbed. */
#include <etscope/host.h>

#include <stdio.h>

enum {
    ROUNDS = 2000,
    SPANS = 4000,
    RUN_SPANS = 200,
    CASES = 4
};

typedef struct bench {
    ets_clock clock;
    ets_recorder *recorder;
    ets_name name;
} bench;

static volatile uint64_t kept;

static void read_twice(const bench *given) {
    for (int i = 0; i < SPANS; i++) {
        kept = given->clock.read(given->clock.context);
        kept = given->clock.read(given->clock.context);
    }
}

static void record_spans(const bench *given) {
    for (int run = 0; run < SPANS / RUN_SPANS; run++) {
        ets_run_begin(given->recorder, ETS_NO_NAME, ETS_NO_NAME, 0);
        for (int32_t i = 0; i < RUN_SPANS; i++) {
            ets_span_end(given->recorder, ets_span_begin(given->recorder, given->name, 0, i));
        }
        ets_run_end(given->recorder);
    }
}

static double time_a_span(void (*work)(const bench *), const bench *given) {
    ets_clock wall = ets_clock_monotonic();
    uint64_t start = wall.read(NULL);
    work(given);
    return (double)(wall.read(NULL) - start) / (double)SPANS;
}

int main(void) {
    static const char *const labels[CASES] = {"clock", "stop", "ring", "off"};
    bench cases[CASES] = {{ets_clock_cpu_counter()}};
    double best[CASES] = {1e9, 1e9, 1e9, 1e9};
    for (size_t i = 1; i < CASES; i++) {
        ets_recorder_config config = {.size = sizeof config,
                                      .policy = i == 2 ? ETS_POLICY_RING : ETS_POLICY_STOP,
                                      .memory_size = 1 << 20,
                                      .clock = cases[0].clock};
        if (ets_recorder_open(&cases[i].recorder, &config, NULL, NULL) != ETS_OK) {
            return 1;
        }
        cases[i].name = ets_name_add(cases[i].recorder, "convolution");
        ets_recorder_set_enabled(cases[i].recorder, i != 3);
    }
    for (int round = 0; round < ROUNDS; round++) {
        ets_recorder_reset(cases[1].recorder);
        for (size_t i = 0; i < CASES; i++) {
            double ns = time_a_span(i == 0 ? read_twice : record_spans, &cases[i]);
            best[i] = ns < best[i] ? ns : best[i];
        }
    }
    /* A recorder that had stopped would be fast for the wrong reason. */
    ets_recorder_stats stats = {.size = sizeof stats};
    ets_recorder_get_stats(cases[1].recorder, &stats);
    for (size_t i = 0; i < CASES; i++) {
        printf("%s %.2f\n", labels[i], best[i]);
        (void)ets_recorder_close(cases[i].recorder, NULL);
    }
    printf("cpu_counter %d\n", cases[0].clock.id == ETS_CLOCK_CPU_COUNTER);
    return stats.spans != SPANS;
}
