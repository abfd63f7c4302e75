/* Runs a model on ones, twice, under either ETDumpGen. Only the type's name differs between the two.
 *
 *     trace_model etscope|upstream MODEL.pte OUT.etdp STATIC_BUFFER_SIZE [DEBUG_BUFFER_OUT] */
#include <etscope/executorch.hpp>

#include <executorch/extension/module/module.h>
#include <executorch/extension/tensor/tensor_ptr_maker.h>

#include <fstream>

using namespace executorch::runtime;
using executorch::extension::Module;

namespace {

void save(const char *path, const void *data, size_t size) {
    std::ofstream(path, std::ios::binary).write(static_cast<const char *>(data), static_cast<long>(size));
}

template <typename Generator>
void trace(const char *model, const char *output, size_t buffer_size, const char *debug_output) {
    std::vector<uint8_t> buffer(buffer_size), debug_buffer(debug_output ? 16 << 20 : 0);
    Module module(model, Module::LoadMode::File,
                  std::make_unique<Generator>(Span<uint8_t>(buffer.data(), buffer.size())));
    auto *generator = static_cast<Generator *>(module.event_tracer());
    if (debug_output) {
        ET_CHECK(generator->set_debug_buffer({debug_buffer.data(), debug_buffer.size()}).ok());
        generator->set_event_tracer_debug_level(EventTracerDebugLogLevel::kIntermediateOutputs);
    }
    auto input = module.method_meta("forward")->input_tensor_meta(0);
    auto ones = executorch::extension::ones({input->sizes().begin(), input->sizes().end()});
    const char *runs = getenv("RUNS");
    for (long run = runs ? strtol(runs, nullptr, 10) : 2; run > 0; run--) {
        ET_CHECK(module.forward(ones).ok());
    }
    executorch::etdump::ETDumpResult dump = generator->get_etdump_data();
    save(output, dump.buf, dump.size);
    if (!generator->is_static_etdump()) {
        free(dump.buf);
    }
    if (debug_output) {
        save(debug_output, debug_buffer.data(), generator->get_data_sink()->get_used_bytes());
    }
}

} // namespace

int main(int count, char **words) {
    if (count < 5) {
        return 2;
    }
    auto *run =
        std::string(words[1]) == "etscope" ? trace<etscope::ETDumpGen> : trace<executorch::etdump::ETDumpGen>;
    run(words[2], words[3], strtoul(words[4], nullptr, 10), words[5]);
    return 0;
}
