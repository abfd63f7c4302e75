/* Definitions that take the place of ExecuTorch's. They never look inside an argument or a result, since
 * those may belong to any version. C++17 has the real function build its result in the caller's own memory.
 */
#include "binding.h"
#include "hooks.hpp"

namespace {

using namespace etscope::preload;

template <typename Returned, typename... Arguments> struct Call {
    using Real = Returned (*)(Arguments...);

    Returned operator()(Arguments... arguments) const {
        auto real = reinterpret_cast<Real>(binding.real);
        const auto *hooks = static_cast<const Hooks *>(binding.hooks);
        return hooks ? (hooks->*hook)(real, arguments...) : real(arguments...);
    }

    Returned (*Hooks::*hook)(Real, Arguments...);
    ets_binding binding;
};

template <typename Returned, typename... Arguments>
Call<Returned, Arguments...> bind(Returned (*Hooks::*hook)(Returned (*)(Arguments...), Arguments...),
                                  ets_binding binding) {
    return {hook, binding};
}

} // namespace

/* A macro, since the return address must be that of the interposed function itself. */
#define INTERPOSED(hook, symbol) bind(&Hooks::hook, ets_preload_bind(symbol, __builtin_return_address(0)))

namespace executorch::runtime {

Result<Program> Program::load(DataLoader *loader, Verification verification) {
    return INTERPOSED(load_program,
                      "_ZN10executorch7runtime7Program4loadEPNS0_10DataLoaderENS1_12VerificationE")(
        loader, verification);
}

Result<Method> Program::load_method(const char *method_name, MemoryManager *memory_manager,
                                    EventTracer *event_tracer, const NamedDataMap *named_data_map,
                                    const LoadBackendOptionsMap *backend_options,
                                    Span<const Kernel> kernel_registry) const {
    return INTERPOSED(
        load_method,
        "_ZNK10executorch7runtime7Program11load_methodEPKcPNS0_13MemoryManagerEPNS0_11EventTracerE"
        "PKNS0_12NamedDataMapEPKNS0_21LoadBackendOptionsMapENS0_4SpanIKNS0_6KernelEEE")(
        this, method_name, memory_manager, event_tracer, named_data_map, backend_options, kernel_registry);
}

Result<FreeableBuffer> Program::LoadSegment(const DataLoader::SegmentInfo &segment_info) const {
    return INTERPOSED(load_segment,
                      "_ZNK10executorch7runtime7Program11LoadSegmentERKNS0_10DataLoader11SegmentInfoE")(
        this, segment_info);
}

Error Method::set_input(const EValue &input_evalue, size_t input_idx) {
    return INTERPOSED(set_input, "_ZN10executorch7runtime6Method9set_inputERKNS0_6EValueEm")(
        this, input_evalue, input_idx);
}

Error Method::execute() {
    return INTERPOSED(execute, ETS_EXECUTE_SYMBOL)(this);
}

Method::~Method() {
    INTERPOSED(destroy, "_ZN10executorch7runtime6MethodD1Ev")(this);
}

} // namespace executorch::runtime
