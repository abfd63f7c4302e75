#include "runner/libraries.h"

#include <dlfcn.h>
#include <glob.h>
#include <limits.h>
#include <stdio.h>
#include <string.h>

#include "base/path.h"
#include "runner/registry.h"
#include "runner/version.h"

#ifdef __APPLE__
#define LIBRARY(name) name ".dylib"
#define LIBPYTHON "libpython3.%ld.dylib"
#else
#define LIBRARY(name) name ".so"
#define LIBPYTHON "libpython3.%ld.so.1.0"
#endif

/* Makes ready what a library of the wheel depends on. Gives NULL, or else what the user must do. */
typedef const char *(*preparation)(ets_arena *arena, const char *wheel);

static bool load(const char *path) {
    return path && dlopen(path, RTLD_NOW | RTLD_GLOBAL);
}

/* The first file in `folder` that matches, or NULL. */
static const char *find_file(ets_arena *arena, const char *folder, const char *pattern) {
    ETS_LIST(char) escaped = {0};
    for (const char *at = folder; *at; at++) {
        if (strchr("*?[\\", *at)) {
            ETS_PUSH(arena, escaped, '\\');
        }
        ETS_PUSH(arena, escaped, *at);
    }
    ETS_PUSH(arena, escaped, '\0');
    glob_t found;
    if (glob(ets_format(arena, "%s/%s", escaped.items, pattern), 0, NULL, &found) != 0) {
        return NULL;
    }
    const char *path = ets_format(arena, "%s", found.gl_pathv[0]);
    globfree(&found);
    return path;
}

/* The folder that a Python is installed in. A virtual environment names its base's, in pyvenv.cfg. */
static const char *find_base_prefix(ets_arena *arena, const char *prefix) {
    char line[4096], home[sizeof line] = "";
    FILE *settings = fopen(ets_format(arena, "%s/pyvenv.cfg", prefix), "r");
    while (settings && !home[0] && fgets(line, sizeof line, settings)) {
        (void)sscanf(line, "home = %[^\r\n]", home);
    }
    if (settings) {
        fclose(settings);
    }
    return home[0] ? ets_format(arena, "%s/..", home) : prefix;
}

/* The wheel links its LLM kernels to its Python bindings, which expect Python's symbols to be in the process.
 * No interpreter is started. The wheel is at PREFIX/lib/python3.X/site-packages/executorch. */
static const char *load_libpython(ets_arena *arena, const char *wheel) {
    const char *bindings = find_file(arena, wheel, "extension/pybindings/*.cpython-3*");
    if (!bindings) {
        return NULL;
    }
    long minor = strtol(strstr(ets_after_last(bindings, '/'), "cpython-3") + strlen("cpython-3"), NULL, 10);
    const char *name = ets_format(arena, LIBPYTHON, minor);
    const char *prefix = find_base_prefix(arena, ets_format(arena, "%s/../../../..", wheel));
    if (load(ets_format(arena, "%s/lib/%s", prefix, name)) || load(name)) {
        return NULL;
    }
    return ets_format(arena, "install %s (on Debian and Ubuntu, the package libpython3.%ld)", name, minor);
}

/* The command has put the SDK's folder on the loader's path. */
static const char *find_qnn(ets_arena *arena, const char *wheel) {
    (void)wheel;
    if (dlopen("libQnnSystem.so", RTLD_NOW)) {
        return NULL;
    }
    const char *sdk = getenv("QNN_SDK_ROOT");
    return sdk && *sdk
               ? ets_format(arena, "check QNN_SDK_ROOT, since the SDK there did not load (%s)", dlerror())
               : "install Qualcomm's AI Engine Direct SDK, and set QNN_SDK_ROOT to its folder";
}

/* The backend looks in OPENVINO_LIB_PATH, and then on the loader's path. PyPI's package is in neither. */
static const char *find_openvino(ets_arena *arena, const char *wheel) {
    if (getenv("OPENVINO_LIB_PATH") || dlopen("libopenvino_c.so", RTLD_NOW)) {
        return NULL;
    }
    const char *library = find_file(arena, wheel, "../openvino/libs/libopenvino_c.so*");
    if (!library) {
        return "install OpenVINO beside ExecuTorch, with `pip install openvino`, or set OPENVINO_LIB_PATH";
    }
    setenv("OPENVINO_LIB_PATH", library, true);
    return NULL;
}

/* What the wheel has beyond the libraries that the runner is linked to. The backends come first, since the
 * LLM kernels' library would register them too, with no SDK prepared. */
static const struct wheel_library {
    const char *provides; /* A backend's name, or the start of its kernels' names. */
    const char *title;
    const char *path;    /* Within the wheel. */
    preparation prepare; /* NULL if it needs none. */
} wheel_libraries[] = {
    {"QnnBackend", "the QNN backend", "lib/libexecutorch_backend_qnn.so", find_qnn},
    {"OpenvinoBackend", "the OpenVINO backend", "lib/libexecutorch_backend_openvino.so", find_openvino},
#ifdef __APPLE__
    {"CoreMLBackend", "the Core ML backend", "lib/libexecutorch_backend_coreml.dylib"},
    {"MLXBackend", "the MLX backend", "lib/libexecutorch_backend_mlx.dylib"},
#endif
    {"torchao::", "TorchAO's kernels, which only the AArch64 wheel has",
     LIBRARY("lib/libexecutorch_kernels_torchao")},
    {"llama::", "ExecuTorch's LLM kernels", LIBRARY("extension/llm/custom_ops/libcustom_ops_aot_lib"),
     load_libpython},
    {"preprocess::", "ExecuTorch's LLM kernels", LIBRARY("extension/llm/custom_ops/libcustom_ops_aot_lib"),
     load_libpython},
};

static bool needs(const ets_plan *plan, const char *provided) {
    for (size_t i = 0; i < plan->chains.count; i++) {
        for (size_t j = 0; j < plan->chains.items[i].count; j++) {
            const ets_instruction *call = &plan->chains.items[i].items[j];
            if (call->kind == ETS_INSTRUCTION_KERNEL && ets_starts_with(call->operator_name, provided) &&
                !runner_has_kernel(call->operator_name)) {
                return true;
            }
            if (call->delegate && ets_same_text(call->delegate->backend, provided) &&
                !runner_has_backend(provided)) {
                return true;
            }
        }
    }
    return false;
}

static void load_if_needed(ets_arena *arena, const ets_program *program, const char *wheel,
                           const struct wheel_library *library) {
    bool needed = false;
    for (size_t i = 0; i < program->plans.count && !needed; i++) {
        needed = needs(&program->plans.items[i], library->provides);
    }
    if (!needed) {
        return;
    }
    const char *path = find_file(arena, wheel, library->path);
    const char *remedy = path ? NULL : "give a build for this machine with --library";
    if (path && library->prepare) {
        remedy = library->prepare(arena, wheel);
    }
    if (!remedy && !load(path)) {
        remedy = ets_format(arena, "install what ExecuTorch's wheel depends on (%s)", dlerror());
    }
    if (remedy) {
        runner_say(RUNNER_WARNED, "%s needs %s: %s", program->file, library->title, remedy);
    }
}

/* The runtime library is WHEEL/lib/libexecutorch.so. */
static const char *find_wheel(ets_arena *arena) {
    const char *runtime = runner_runtime_library();
    char path[PATH_MAX];
    bool found = runtime && realpath(ets_format(arena, "%s/..", ets_folder_of(arena, runtime)), path);
    return found ? ets_format(arena, "%s", path) : NULL;
}

ets_status runner_load_libraries(runner_job *job) {
    const char *wheel = find_wheel(job->arena);
    const char *refusal = wheel ? runner_refuse_wheel(job->arena, ETS_EXECUTORCH_VERSION, wheel) : NULL;
    if (refusal) {
        return ets_fail(&job->error, ETS_UNSUPPORTED, "%s", refusal);
    }
    for (size_t i = 0; i < job->libraries.count; i++) {
        const char *path = job->libraries.items[i];
        /* Without a slash, dlopen would look everywhere but here. */
        if (!load(strchr(path, '/') ? path : ets_format(job->arena, "./%s", path))) {
            return ets_fail(&job->error, ETS_IO_ERROR, "cannot load the library %s: %s", path, dlerror());
        }
    }
    for (size_t i = 0; wheel && i < ETS_COUNT(wheel_libraries); i++) {
        for (size_t j = 0; j < job->model_count; j++) {
            load_if_needed(job->arena, job->models[j].program, wheel, &wheel_libraries[i]);
        }
    }
    return ETS_OK;
}
