/* How to see inside a delegate call that logged no events. */
#include "analysis/backends/backends.h"

#define REBUILD_WITH_TRACER \
    "build the backend, as well as the runtime, with EXECUTORCH_ENABLE_EVENT_TRACER=ON"
#define USE_INSTRUMENTS "record the app with Metal System Trace in Xcode's Instruments"

static const struct {
    const char *backend, *advice;
} advice[] = {
    {"XnnpackBackend", "To time its kernels, " REBUILD_WITH_TRACER "."},
    {"VulkanBackend", "To time its shaders, " REBUILD_WITH_TRACER "."},
    {"VgfBackend", "To time its steps, " REBUILD_WITH_TRACER "."},
    {"CoreMLBackend", "To get Core ML's estimate for each operator, " REBUILD_WITH_TRACER
                      ", or make a performance report of the model in Xcode."},
    {"QnnBackend", "To get each node's cycles, export again with profile_level=2 in "
                   "generate_qnn_executorch_compiler_spec()."},
    {"NeutronBackend", "To get each kernel's cycles, export again with use_profiling=True in "
                       "generate_neutron_compile_spec()."},
    {"EthosUBackend", "It never logs single layers; for Vela's estimate of each, export again with the "
                      "compiler flag --verbose-performance."},
    {"OpenvinoBackend", "It has no tracer calls; to time its layers, run the model under OpenVINO's "
                        "benchmark_app with -pc."},
    {"CudaBackend", "It has no tracer calls; to time its kernels, run the app under Nsight Systems."},
    {"MetalBackend", "It has no tracer calls; to time its kernels, " USE_INSTRUMENTS "."},
    {"MPSBackend", "It has no tracer calls; to time its kernels, " USE_INSTRUMENTS "."},
    {"MLXBackend", "It has no tracer calls; to time its kernels, " USE_INSTRUMENTS "."},
    {"NeuropilotBackend", "It has no tracer calls; to time its layers, use MediaTek's NeuroPilot tools."},
    {"EnnBackend", "It has no tracer calls; to time its layers, use Samsung's Exynos AI tools."},
};

const char *ets_profiling_advice(const char *backend) {
    for (size_t i = 0; i < ETS_COUNT(advice); i++) {
        if (ets_same_text(backend, advice[i].backend)) {
            return advice[i].advice;
        }
    }
    return "To see inside, use its vendor's profiler, or have the backend log its work through "
           "<etscope/delegate.h>.";
}
