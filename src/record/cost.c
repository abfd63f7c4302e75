/* The recorder's measure of its own cost. */
#include "record/state.h"

/* Each batch fits in one chunk of the scratch journal. The fastest batch was the least disturbed. */
enum {
    BATCH_SPANS = 32,
    BATCHES = 16,
    SCRATCH_SIZE = 640,
    COST_UNITS_PER_TICK = 256
};

void ets_recorder_measure_cost(ets_recorder *recorder) {
    const ets_state *state = ets_state_of(recorder);
    if (state->header == NULL) {
        return;
    }
    uint64_t memory[SCRATCH_SIZE / sizeof(uint64_t)];
    ets_recorder_config config;
    ets_clear_words(&config, sizeof config);
    config.size = sizeof config;
    config.memory = memory;
    config.memory_size = sizeof memory;
    config.clock.read = state->read_clock;
    config.clock.context = state->clock_context;
    config.names_size = 8;
    config.max_depth = 1;

    uint64_t least = UINT32_MAX / (COST_UNITS_PER_TICK / BATCH_SPANS);
    for (int batch = 0; batch < BATCHES; batch++) {
        ets_recorder scratch;
        (void)ets_recorder_init(&scratch, &config);
        ets_state_of(&scratch)->clock_mask = state->clock_mask;
        uint64_t start = ets_recorder_now(recorder);
        for (int32_t i = 0; i < BATCH_SPANS; i++) {
            ets_span_end(&scratch, ets_span_begin(&scratch, ETS_NO_NAME, 0, i));
        }
        uint64_t ticks = ets_recorder_now(recorder) - start;
        least = ticks < least ? ticks : least;
    }
    /* Wipe the scratch journal's header. In a dump of all memory it would otherwise be read as a trace. */
    ets_clear_words(memory, sizeof(ets_journal_header));
    state->header->span_cost = (uint32_t)least * (COST_UNITS_PER_TICK / BATCH_SPANS);
}
