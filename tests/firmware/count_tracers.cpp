/* Firmware that counts the instructions that tracing adds to ExecuTorch: those of its hooks, the virtual
 * calls, the tracer, the recorder and the platform layer's clock. It prints what count.c prints. */
#include "counting.h"
#include "etscope_executorch.hpp"
#include "runtime.hpp"

namespace {

constexpr int RUNS = 300;
constexpr uint64_t KERNEL_TICKS = 20000;

alignas(8) uint8_t memory[1 << 20];

/* The count includes the first run, which meets each name for the first time. False if a span went missing.
 */
bool count(const char *name, etscope::Tracer &tracer, const ets_recorder *recorder, bool is_ring) {
    load_method(&tracer);
    uint32_t start = ticks_since(0);
    for (int run = 0; run < RUNS; run++) {
        execute_without_hooks(KERNEL_TICKS);
    }
    uint32_t plain = ticks_since(start);
    start = ticks_since(0);
    for (int run = 0; run < RUNS; run++) {
        execute_method(&tracer, KERNEL_TICKS);
    }
    uint32_t ticks = ticks_since(start) - plain;
    print_result(name, ticks * instructions_a_tick() / (RUNS * SPANS_A_RUN / 100));
    ets_recorder_stats stats = {sizeof stats};
    ets_recorder_get_stats(recorder, &stats);
    return stats.lost_names == 0 && stats.spans + (is_ring ? stats.lost_spans : 0) == RUNS * SPANS_A_RUN + 2;
}

bool count_ring(const char *name, size_t size) {
    ets_recorder_config config = {sizeof config, ETS_POLICY_RING, memory, size, etscope::executorch_clock()};
    ets_recorder recorder;
    ets_recorder_init(&recorder, &config);
    etscope::Tracer tracer(&recorder);
    return count(name, tracer, &recorder, true);
}

bool count_etdump_gen(const char *name, uint8_t *buffer) {
    etscope::ETDumpGen tracer({buffer, buffer ? sizeof memory : 0});
    return count(name, tracer, tracer.recorder(), false);
}

} // namespace

int main() {
    bool whole = count_ring("Tracer, ring in 1 KB", 1024) && count_ring("Tracer, ring in 16 KB", 16 << 10) &&
                 count_etdump_gen("ETDumpGen, static buffer", memory) &&
                 count_etdump_gen("ETDumpGen, heap", nullptr);
    return whole ? 0 : 1;
}
