/* What the ExecuTorch in this process has registered so far. */
#ifndef ETS_RUNNER_REGISTRY_H
#define ETS_RUNNER_REGISTRY_H

#include <stdbool.h>

#ifdef __cplusplus
extern "C" {
#endif

/* `name` is as in a program: "llama::custom_sdpa.out". */
bool runner_has_kernel(const char *name);

bool runner_has_backend(const char *name);

/* The path by which ExecuTorch's runtime library was loaded, or NULL. */
const char *runner_runtime_library(void);

#ifdef __cplusplus
}
#endif

#endif
