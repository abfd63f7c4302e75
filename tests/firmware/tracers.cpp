/* The tracers on a board's platform layer. The test defines SCENARIO as one of the calls that this file
 * offers, and reads what it prints. */
#include <cstdlib>

#include "board.h"
#include "etscope_executorch.hpp"
#include "runtime.hpp"

namespace {

constexpr uint64_t KERNEL_TICKS = 1000;
alignas(8) uint8_t memory[64 << 10];

/* These print a file whole, and give main()'s result. */
int print_journal(const ets_recorder *recorder) {
    ets_console console;
    ets_console_init(&console, 0, board_write, nullptr);
    return ets_recorder_save(recorder, ets_console_write, &console) != ETS_OK ||
           ets_console_end(&console) != 0;
}

int save_dump(etscope::ETDumpGen &tracer) {
    executorch::etdump::ETDumpResult dump = tracer.get_etdump_data();
    int file = board_create("dump.etdp");
    board_write_file(&file, dump.buf, dump.size);
    board_close(file);
    return 0;
}

void run(etscope::Tracer &tracer, int runs, uint64_t kernel_ticks = KERNEL_TICKS) {
    load_method(&tracer);
    for (int i = 0; i < runs; i++) {
        execute_method(&tracer, kernel_ticks);
    }
}

[[maybe_unused]] int in_ring(size_t size, int runs, uint64_t kernel_ticks) {
    ets_recorder_config config = {sizeof config, ETS_POLICY_RING, memory, size, etscope::executorch_clock()};
    ets_recorder recorder;
    ets_recorder_init(&recorder, &config);
    etscope::Tracer tracer(&recorder);
    tracer.set_method_name("forward");
    run(tracer, runs, kernel_ticks);
    return print_journal(&recorder);
}

[[maybe_unused]] int on_wide_clock(uint64_t kernel_ticks) {
    use_wide_platform_clock();
    return in_ring(sizeof memory, 3, kernel_ticks);
}

[[maybe_unused]] int streamed_through(size_t size) {
    ets_recorder_config config = {sizeof config, ETS_POLICY_STREAM, memory, size,
                                  etscope::executorch_clock()};
    ets_console console;
    ets_console_init(&console, 0, board_write, nullptr);
    ets_recorder recorder;
    ets_recorder_init_stream(&recorder, &config, ets_console_stream, &console);
    etscope::Tracer tracer(&recorder);
    run(tracer, 5);
    return ets_recorder_flush(&recorder);
}

/* A delegate may build each name in one buffer, and have more of them than the first table holds. */
[[maybe_unused]] int on_heap() {
    etscope::ETDumpGen tracer;
    tracer.set_clock(25000000);
    run(tracer, 100);
    tracer.create_event_block("Names");
    static char name[] = "a name in memory that is used again: ?";
    for (char letter = 'A'; letter <= 'z'; letter++) {
        name[sizeof name - 2] = letter;
        tracer.end_profiling(tracer.start_profiling(name));
    }
    return save_dump(tracer) != 0 || tracer.is_full();
}

[[maybe_unused]] int in_buffer(size_t size, bool with_failure) {
    etscope::ETDumpGen tracer({memory, size});
    run(tracer, 5);
    if (with_failure) {
        execute_method(&tracer, KERNEL_TICKS, 12);
    }
    board_print(tracer.is_full() ? "full\n" : "");
    return save_dump(tracer);
}

/* Switches its recorder off or on at the given one of the spans that it is asked to begin. */
struct SwitchingTracer final : etscope::ETDumpGen {
    int spans_until_switch = -1;

    executorch::runtime::EventTracerEntry start_profiling(const char *name, int32_t chain,
                                                          uint32_t handle) override {
        if (spans_until_switch-- == 0) {
            ets_recorder_set_enabled(recorder(), !ets_recorder_is_enabled(recorder()));
        }
        return ETDumpGen::start_profiling(name, chain, handle);
    }
};

/* Two whole runs; one that loses its end; one unseen; one that loses its start; and a whole one. */
[[maybe_unused]] int switched_in_mid_run() {
    SwitchingTracer tracer;
    run(tracer, 2);
    for (int spans : {9, -1, 9, -1}) {
        tracer.spans_until_switch = spans;
        execute_method(&tracer, KERNEL_TICKS);
    }
    return print_journal(tracer.recorder()) + save_dump(tracer);
}

[[maybe_unused]] int in_the_buffer_that_it_asks_for(int runs) {
    etscope::ETDumpGen small({memory, 4096});
    run(small, runs);
    size_t size = small.needed_buffer_size();
    etscope::ETDumpGen large({static_cast<uint8_t *>(malloc(size)), size});
    etscope::ETDumpGen half({static_cast<uint8_t *>(malloc(size / 2)), size / 2});
    run(large, runs);
    run(half, runs);
    return !small.is_full() || !half.is_full() || large.is_full();
}

} // namespace

int main() {
    return SCENARIO;
}
