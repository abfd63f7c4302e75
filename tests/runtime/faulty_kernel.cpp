/* Registers test::cumsum.out, which misbehaves as the environment variable FAULT says. Tests put it in the
 * demo's model by renaming aten::cumsum. */
#include <executorch/runtime/kernel/kernel_runtime_context.h>
#include <executorch/runtime/kernel/operator_registry.h>

#include <csignal>
#include <cstdio>
#include <string_view>
#include <thread>
#include <unistd.h>

using namespace executorch::runtime;

namespace {

void misbehave(KernelRuntimeContext &context, Span<EValue *> /*arguments*/) {
    const char *chosen = getenv("FAULT");
    std::string_view fault = chosen ? chosen : "";
    ET_CHECK_MSG(fault != "abort", "the kernel gave up");
    if (fault == "kill") {
        raise(SIGKILL);
    } else if (fault == "exit") {
        _exit(0);
    } else if (fault == "hang" || fault == "slow") {
        printf("inside %d\n", getpid());
        fflush(stdout);
        std::this_thread::sleep_for(std::chrono::milliseconds(fault == "hang" ? 60000 : 50));
    } else if (fault == "silent") {
        context.fail(Error::OutOfResources);
    } else if (fault == "chatter") {
        std::thread([] { ET_LOG(Error, "from a worker"); }).join();
        ET_LOG(Error, "the cause");
        for (int i = 0; i < 40; i++) {
            ET_LOG(Info, "routine %d", i);
        }
        context.fail(Error::Internal);
    }
}

// NOLINTNEXTLINE(bugprone-throwing-static-initialization): how kernels register
const Error registered = register_kernel(Kernel("test::cumsum.out", misbehave));

} // namespace
