/* A whole ExecuTorch firmware, from the tracer to the console. It runs a model five times and prints the
 * trace on the UART, for `etscope report uart.log model.pte model.etrecord`.
 *
 * Link it with an ExecuTorch that was built with EXECUTORCH_ENABLE_EVENT_TRACER, with the model's kernels,
 * and with the bundle's two source files. The model is the array `model_pte`. */
#include "etscope_executorch.hpp"

#include <executorch/runtime/executor/program.h>
#include <executorch/runtime/platform/platform.h>
#include <executorch/runtime/platform/runtime.h>

#include <executorch/extension/data_loader/buffer_data_loader.h>

#include "board.h"

using namespace executorch::runtime;

extern "C" const uint8_t model_pte[];
extern "C" const size_t model_pte_size;

/* The platform layer. ExecuTorch's minimal one supplies the rest, and with it the ratio {1, 1}. */
et_timestamp_t et_pal_current_ticks() {
    return board_cycles();
}

void et_pal_emit_log_message(et_timestamp_t /*timestamp*/, et_pal_log_level_t /*level*/,
                             const char * /*file*/, const char * /*function*/, size_t /*line*/,
                             const char *message, size_t length) {
    board_write(nullptr, message, length);
    board_print("\n");
}

namespace {

/* Runs the model on zeros. `etscope memory` gives the sizes that a model's pools need. */
Error run_model(EventTracer *tracer) {
    alignas(16) static uint8_t method_pool[64 << 10], temporary_pool[16 << 10], planned_pool[512 << 10];
    MemoryAllocator method_allocator(sizeof method_pool, method_pool);
    MemoryAllocator temporary_allocator(sizeof temporary_pool, temporary_pool);
    Span<uint8_t> planned_pools[] = {{planned_pool, sizeof planned_pool}};
    HierarchicalAllocator planned({planned_pools, 1});
    MemoryManager memory(&method_allocator, &planned, &temporary_allocator);

    executorch::extension::BufferDataLoader loader(model_pte, model_pte_size);
    Result<Program> program = Program::load(&loader);
    ET_CHECK_OK_OR_RETURN_ERROR(program.error());
    Result<Method> method = program->load_method("forward", &memory, tracer);
    ET_CHECK_OK_OR_RETURN_ERROR(method.error());
    for (int run = 0; run < 5; run++) {
        EValue input;
#pragma GCC diagnostic ignored "-Wdeprecated-declarations" /* It is the one way to use an input in place. */
        ET_CHECK_OK_OR_RETURN_ERROR(method->get_inputs(&input, 1));
        ET_CHECK_OK_OR_RETURN_ERROR(method->execute());
    }
    return Error::Ok;
}

} // namespace

int main() {
    runtime_init();

    static uint8_t memory[4096];
    ets_recorder_config config = {sizeof config, ETS_POLICY_RING, memory, sizeof memory};
    config.clock = etscope::executorch_clock();
    config.clock.ticks_per_second = 25000000; /* Without this, the report is in ticks. */
    ets_recorder recorder;
    ets_recorder_init(&recorder, &config);
    etscope::Tracer tracer(&recorder);
    tracer.set_method_name("forward");

    Error error = run_model(&tracer);

    ets_console console;
    ets_console_init(&console, 0, board_write, nullptr);
    ets_recorder_save(&recorder, ets_console_write, &console);
    ets_console_end(&console);
    return static_cast<int>(error);
}
