/* Loads and runs an ExecuTorch program, from C, with a recorder attached and failures that explain
 * themselves. Link etscope::executorch, and the kernels and backends that the program needs.
 *
 * A struct that begins with its `size` may gain fields at its end, and one from an older header still works.
 *
 * A module belongs to one thread at a time. Different modules may be used on different threads at once. */
#ifndef ETSCOPE_MODULE_H
#define ETSCOPE_MODULE_H

#include <etscope/host.h>
#include <etscope/record_attributes.h>
#include <etscope/record_log.h>
#include <etscope/record_values.h>
#include <etscope/runtime.h>

#ifdef __cplusplus
extern "C" {
#endif

typedef struct ets_module ets_module;

/* ---- Failures ---- */

#define ETS_MODULE_ERROR_LOGS 16

/* Filled by a call that fails, and untouched otherwise. It is a copy, which later calls do not change and
 * which outlives the module. Wherever a function takes one, NULL is allowed. */
typedef struct ets_module_error {
    uint32_t size; /* Set it to sizeof(ets_module_error). */
    ets_status status;
    uint32_t code;           /* ExecuTorch's, or the nearest one if etscope itself refused. Never 0. */
    const char *name;        /* Of the code, as in runtime.h. Constant, and never NULL. */
    const char *meaning;     /* Likewise. */
    int32_t chain;           /* ETS_NO_CHAIN unless an instruction failed. */
    int32_t instruction;     /* -1 unless an instruction failed. */
    char method[128];        /* These two are empty if there is none. */
    char operator_name[128]; /* The one that failed or is missing, or the backend that did or is. */
    char message[1024];      /* What went wrong, and what to do about it. It may quote the program. */
    /* The lines that this call logged, oldest first: the first error, and the latest. */
    uint32_t log_count;
    ets_log_entry logs[ETS_MODULE_ERROR_LOGS];
} ets_module_error;

/* Writes the whole report as text: code, message, and a line for each log entry, with control characters
 * spelled out. Like snprintf, it cuts the text to fit, ends it with NUL, and returns the length that all of
 * it needs. */
ETS_API size_t ets_module_error_format(const ets_module_error *error, char *text, size_t capacity);

#define ETS_MODULE_LOG_CAPACITY 64

/* Copies the latest lines that ExecuTorch logged since a module was first opened, from every module and
 * thread, oldest first, and returns how many. Any thread may call it. */
ETS_API size_t ets_module_read_log(ets_log_entry *entries, size_t capacity);

/* ---- Opening ---- */

#define ETS_MODULE_MAX_THREADS 1024

enum {
    /* Keep the mapped files in memory with mlock(), so that no run waits for a page of them. */
    ETS_MODULE_LOCK_FILES = 1,
    /* The same, but go on with the files unlocked if the system refuses. */
    ETS_MODULE_TRY_TO_LOCK_FILES = 2,
    /* If the thread pool cannot be given `threads`, run on it as it is. */
    ETS_MODULE_TRY_THREADS = 4
};

typedef struct ets_module_config {
    uint32_t size; /* sizeof(ets_module_config) */
    /* The .pte, which is mapped until the module closes. With `program`, only its name in messages. */
    const char *path;
    const void *program; /* NULL to read `path`. Otherwise aligned to 16, and it must outlive the module. */
    size_t program_size;
    const char *const *data_paths; /* .ptd files with its weights. */
    size_t data_path_count;
    /* The size of ExecuTorch's thread pool, which the whole process shares. 0 leaves it as it is. Loaded
     * methods point into the pool, so a change is refused while another module is open, and must not be
     * asked for while other code has a method loaded. */
    uint32_t threads;
    /* The journal's policy, size and place, as for ets_recorder_open(). NULL for both gives one that grows
     * on the heap. The clock, unless one is given, is ExecuTorch's. */
    const ets_recorder_config *recorder;
    const ets_host_config *storage;
    /* Fixed pools for ExecuTorch's method and temporary allocators, as firmware has. 0 uses the heap. */
    size_t method_pool_size;
    size_t temporary_pool_size;
    /* Do not pass the lines that this module's calls log on to ExecuTorch's own handler (stderr, logcat). */
    bool quiet;
    uint64_t flags; /* ETS_MODULE_LOCK_FILES and the like. */
} ets_module_config;

/* Checks the program and reads its list of methods. Tracing starts on. On failure `*module` is NULL. */
ETS_API ets_status ets_module_open(ets_module **module, const ets_module_config *config,
                                   ets_module_error *error);

/* Frees the module even if closing its journal's file fails. Takes NULL. */
ETS_API ets_status ets_module_close(ets_module *module, ets_module_error *error);

/* ---- Methods and values ---- */

enum {
    /* None, a string or a list. As an input of any type but a tensor: the value it was exported with. */
    ETS_MODULE_OTHER = 0,
    ETS_MODULE_INT = 1,
    ETS_MODULE_BOOL = 2,
    ETS_MODULE_DOUBLE = 4,
    ETS_MODULE_TENSOR = 5
};

/* It is used in arrays, so its size will not change. */
typedef struct ets_module_value {
    uint32_t type;   /* ETS_MODULE_TENSOR and the like. */
    int64_t integer; /* Of an int or a bool. */
    double real;
    /* An input may have any order of dimensions, and is converted to the method's. An output always has
     * strides, which need not be row-major unless the call asked for that. */
    ets_tensor_view tensor;
    size_t data_size; /* The bytes at `tensor.data`, which must be exactly what its type and sizes need. */
} ets_module_value;

/* The module owns it, and later versions add fields at the end. */
typedef struct ets_module_method {
    uint32_t size;
    const char *name;
    /* Types, and for tensors the sizes, strides and `data_size`, with no data. A dynamic size is given as
     * its upper bound. Once the method is loaded, scalars hold the values that they were exported with. */
    const ets_module_value *inputs;
    size_t input_count;
    size_t output_count;
    const char *const *backends; /* The backends that it delegates to, each once. */
    size_t backend_count;
} ets_module_method;

/* In the program's order; NULL past the end, or if there is none of that name. */
ETS_API const ets_module_method *ets_module_method_at(const ets_module *module, size_t index);
ETS_API const ets_module_method *ets_module_find_method(const ets_module *module, const char *name);

/* ---- Running ---- */

/* Loads a method now, which its first run would otherwise do. NULL means "forward". Returns
 * ETS_NOT_FOUND if there is no such method, and ETS_MODEL_FAILED if ExecuTorch refuses it. */
ETS_API ets_status ets_module_load(ets_module *module, const char *method, ets_module_error *error);

typedef struct ets_module_call {
    uint32_t size;                  /* sizeof(ets_module_call) */
    const char *method;             /* NULL means "forward". */
    const ets_module_value *inputs; /* Copied, and never written to. */
    size_t input_count;
    bool warmup;            /* Record the run, but leave it out of statistics. */
    bool row_major_outputs; /* Copy any output that the model leaves in another order, such as channels-last.
                             */
    bool has_bundled_input;
    int32_t bundled_input; /* Which of a bundled program's test cases the inputs are. */
    /* How many tokens a language model has seen before these inputs, for the trace. It is found without
     * being given if the program follows the convention of ExecuTorch's LLM runner. */
    int64_t position;
    bool has_position;
} ets_module_call;

/* Fails as ets_module_load() does, or with ETS_INVALID_ARGUMENT if the inputs do not suit the method, or
 * with ETS_MODEL_FAILED. The module can run again after any of them. */
ETS_API ets_status ets_module_run(ets_module *module, const ets_module_call *call, ets_module_error *error);

/* An output of the last run, valid until the next run starts: copy it before giving it as an input. NULL
 * past the end, or if that run failed. */
ETS_API const ets_module_value *ets_module_output_at(const ets_module *module, size_t index);

/* The size of the thread pool that the module runs on; 1 if ExecuTorch was built without one. */
ETS_API uint32_t ets_module_threads(const ets_module *module);

/* What fixed pools would need for everything that the module has done so far, with padding, on this ABI,
 * if each starts at a multiple of 64 bytes. The journal has the same figures. Either may be NULL. */
ETS_API void ets_module_get_pool_use(const ets_module *module, size_t *method_pool, size_t *temporary_pool);

/* ---- Tracing ---- */

ETS_API void ets_module_set_tracing(ets_module *module, bool on);

enum {
    ETS_PROFILE_ALL = 0,
    ETS_PROFILE_METHOD_ONLY = 1 /* No span for each instruction. Delegates still log their own. */
};

ETS_API void ets_module_set_profiling_level(ets_module *module, uint32_t level);

enum {
    ETS_LOG_NO_VALUES = 0,
    ETS_LOG_OUTPUTS = 1,
    ETS_LOG_ALL_VALUES = 2
};

/* `options` may be NULL, to store tensors in the journal. It is copied, but what it points to is not. */
ETS_API void ets_module_set_value_logging(ets_module *module, uint32_t level,
                                          const ets_value_options *options);

/* Labels the recording, with "device" or "app_version" say, as ets_recorder_set_attribute() does. The module
 * sets "threads", "processor" and "memory.*" by itself. */
ETS_API ets_status ets_module_set_attribute(ets_module *module, const char *key, const char *value,
                                            ets_module_error *error);

/* These write a file that appears only once it is whole, and leave the journal as it was. An ETDump of
 * nothing fails with one of the statuses in record_etdump.h. */
ETS_API ets_status ets_module_save_journal(ets_module *module, const char *path, ets_module_error *error);
ETS_API ets_status ets_module_save_etdump(ets_module *module, const char *path, ets_module_error *error);

/* The module's own recorder, to reset it or to read its statistics between calls. */
ETS_API ets_recorder *ets_module_recorder(ets_module *module);

#ifdef __cplusplus
}
#endif

#endif
