/* Stands in for ExecuTorch's runtime on a Cortex-M4, for which the wheel has headers and no library. */
#ifndef RUNTIME_HPP
#define RUNTIME_HPP

#include <executorch/runtime/core/event_tracer.h>

#include <cstdint>

/* The platform layer is like that of ExecuTorch's Arm runner: the ratio of its ticks is {1, 1}, it allocates
 * nothing, and its clock has 32 bits unless the firmware switches to the wide one. Time passes only in
 * kernels. */
extern volatile uint64_t platform_ticks;
void use_wide_platform_clock();

/* These call ExecuTorch's own hooks, as Program and Method do, for a small convolutional network. Kernel i
 * takes (i + 1) * `kernel_ticks`. Execution fails in the instruction given, if there is one. `tracer` may be
 * null. */
constexpr int SPANS_A_RUN = 33;
void load_method(executorch::runtime::EventTracer *tracer);
void execute_method(executorch::runtime::EventTracer *tracer, uint64_t kernel_ticks, int failing = -1);

/* The same work, compiled with no hooks. */
void execute_without_hooks(uint64_t kernel_ticks);

#endif
