#include "runner/registry.h"

#include <dlfcn.h>

#include <algorithm>
#include <cstring>

#include <executorch/runtime/backend/interface.h>
#include <executorch/runtime/kernel/operator_registry.h>

bool runner_has_kernel(const char *name) {
    auto kernels = executorch::runtime::get_registered_kernels();
    return std::any_of(kernels.begin(), kernels.end(),
                       [name](const auto &kernel) { return std::strcmp(kernel.name_, name) == 0; });
}

bool runner_has_backend(const char *name) {
    return executorch::runtime::get_backend_class(name) != nullptr;
}

const char *runner_runtime_library() {
    Dl_info place;
    bool found = dladdr(reinterpret_cast<void *>(&executorch::runtime::get_backend_class), &place) != 0;
    return found ? place.dli_fname : nullptr;
}
