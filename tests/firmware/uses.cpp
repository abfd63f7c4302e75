/* All that an app does with each tracer. What these functions reach is the tracer's flash. */
#include "etscope_executorch.hpp"

using executorch::runtime::EventTracer;

extern "C" void use_tracer(void *memory, size_t size, void (*run_model)(EventTracer *)) {
    ets_recorder_config config = {sizeof config, ETS_POLICY_RING, memory, size, etscope::executorch_clock()};
    ets_recorder recorder;
    ets_recorder_init(&recorder, &config);
    etscope::Tracer tracer(&recorder);
    run_model(&tracer);
}

extern "C" void *use_etdump_gen(uint8_t *buffer, size_t size, void (*run_model)(EventTracer *)) {
    etscope::ETDumpGen tracer({buffer, size});
    run_model(&tracer);
    return tracer.get_etdump_data().buf;
}
