// delegate_hooks_driver ours|upstream ETDUMP DEBUG_BUFFER: calls the hooks inside one delegate call.
#include <etscope/executorch.hpp>
#include <executorch/devtools/etdump/etdump_flatcc.h>
#include <executorch/runtime/platform/runtime.h>

#include <chrono>
#include <fstream>
#include <string>
#include <thread>
#include <vector>

#include "hooks.h"

namespace {

void save(const char *path, const void *data, size_t size) {
    std::ofstream(path, std::ios::binary)
        .write(static_cast<const char *>(data), static_cast<std::streamsize>(size));
}

template <typename Generator> int drive(const char *etdump, const char *debug_buffer) {
    Generator generator;
    executorch::runtime::EventTracer &base = generator;
    auto *tracer = reinterpret_cast<ets_tracer *>(&base);
    std::vector<uint8_t> tensors(4096);
    int surprises = !generator.set_debug_buffer({tensors.data(), tensors.size()}).ok();

    use_timing_hooks(nullptr);
    surprises += use_value_hooks(nullptr, ETS_NOT_FOUND);

    base.create_event_block("Execute");
    auto method = base.start_profiling("Method::execute");
    // So that the host's clock is past every reading of the delegate's.
    std::this_thread::sleep_for(std::chrono::milliseconds(1));
    base.set_chain_debug_handle(0, 3);
    auto call = base.start_profiling("DELEGATE_CALL");
    use_timing_hooks(tracer);
    surprises += use_value_hooks(tracer, ETS_NOT_FOUND);
    base.set_event_tracer_debug_level(executorch::runtime::EventTracerDebugLogLevel::kIntermediateOutputs);
    surprises += use_value_hooks(tracer, ETS_OK);
    base.end_profiling(call);
    base.set_chain_debug_handle(-1, 0);
    base.end_profiling(method);

    auto dump = generator.get_etdump_data();
    save(etdump, dump.buf, dump.size);
    save(debug_buffer, tensors.data(), tensors.size());
    std::free(dump.buf);
    return surprises;
}

} // namespace

int main(int argc, char **argv) {
    if (argc != 4) {
        return 2;
    }
    executorch::runtime::runtime_init();
    return std::string(argv[1]) == "ours" ? drive<etscope::ETDumpGen>(argv[2], argv[3])
                                          : drive<executorch::etdump::ETDumpGen>(argv[2], argv[3]);
}
