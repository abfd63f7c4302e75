#include <executorch/runtime/core/event_tracer_hooks.h>

#include <iterator>

#include "runtime.hpp"

using namespace executorch::runtime;
using namespace executorch::runtime::internal;

namespace {

/* The kernels of a residual network, in the order in which ExecuTorch runs them. */
const char *const kernels[] = {
    "native_call_convolution.out",  "native_call_relu.out",
    "native_call_convolution.out",  "native_call__native_batch_norm_legit_no_training.out",
    "native_call_relu.out",         "native_call_convolution.out",
    "native_call_add.out",          "native_call_cumsum.out",
    "native_call_convolution.out",  "native_call__native_batch_norm_legit_no_training.out",
    "native_call_relu.out",         "native_call_convolution.out",
    "native_call_add.out",          "native_call_mean.out",
    "native_call_permute_copy.out", "native_call_addmm.out",
};
static_assert(2 * std::size(kernels) + 1 == SPANS_A_RUN);

[[gnu::noinline]] void compute(size_t instruction, uint64_t kernel_ticks) {
    platform_ticks = platform_ticks + (instruction + 1) * kernel_ticks;
}

/* In ExecuTorch this is the generated wrapper of a kernel. */
[[gnu::noinline]] void call_kernel(EventTracer *tracer, size_t instruction, uint64_t kernel_ticks) {
    EventTracerProfileOpScope scope(tracer, kernels[instruction]);
    compute(instruction, kernel_ticks);
}

[[gnu::noinline]] void call_kernel_without_hooks(size_t instruction, uint64_t kernel_ticks) {
    compute(instruction, kernel_ticks);
}

} // namespace

void load_method(EventTracer *tracer) {
    event_tracer_create_event_block(tracer, "Default");
    EventTracerProfileMethodScope load(tracer, "Program::load_method");
    EventTracerProfileMethodScope init(tracer, "Method::init");
}

void execute_method(EventTracer *tracer, uint64_t kernel_ticks, int failing) {
    event_tracer_create_event_block(tracer, "Execute");
    EventTracerEntry entry = event_tracer_begin_profiling_event(tracer, "Method::execute");
    for (size_t i = 0; i < std::size(kernels); i++) {
        EventTracerProfileInstructionScope instruction(tracer, 0, i);
        EventTracerProfileOpScope call(tracer, "OPERATOR_CALL");
        call_kernel(tracer, i, kernel_ticks);
        if (static_cast<int>(i) == failing) {
            return;
        }
    }
    event_tracer_end_profiling_event(tracer, entry);
}

void execute_without_hooks(uint64_t kernel_ticks) {
    for (size_t i = 0; i < std::size(kernels); i++) {
        call_kernel_without_hooks(i, kernel_ticks);
    }
}
