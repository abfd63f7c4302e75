/* Opening and closing a module. */
#include "internal.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include "layout.h"
#include "processor.h"
#include "thread_pool.h"

#define NEW(module, type, count) ((type *)ets_pool_allocate_array(&(module)->heap, count, sizeof(type)))

static ets_status fail_for_memory(ets_module *module) {
    ets_message_add(&module->call.advice, "Free some memory, or ask for smaller pools.");
    return ets_call_fail(module, ETS_OUT_OF_MEMORY, ETS_CODE_NO_MEMORY,
                         "out of memory while opening a module");
}

/* The mapping is private and writable, since training updates weights in place. Returns an errno. */
static int map_descriptor(int descriptor, ets_mapped_file *file) {
    struct stat facts;
    if (fstat(descriptor, &facts) != 0) {
        return errno;
    }
    if (!S_ISREG(facts.st_mode)) {
        return S_ISDIR(facts.st_mode) ? EISDIR : ESPIPE;
    }
    if ((uint64_t)facts.st_size > SIZE_MAX / 2) {
        return EFBIG;
    }
    size_t size = (size_t)facts.st_size;
    void *data = size ? mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE, descriptor, 0) : NULL;
    if (data == MAP_FAILED) {
        return errno;
    }
    *file = (ets_mapped_file){data, size};
    return 0;
}

static ets_status map_file(ets_module *module, const char *path, ets_mapped_file *file) {
    int descriptor = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    int failure = descriptor < 0 ? errno : map_descriptor(descriptor, file);
    if (descriptor >= 0) {
        close(descriptor);
    }
    if (failure) {
        ets_message_add(&module->call.advice, "%s", ets_describe_code(ETS_CODE_ACCESS_FAILED)->advice);
        return ets_call_fail(module, ETS_IO_ERROR, ETS_CODE_ACCESS_FAILED, "%s: %s", path,
                             failure == ESPIPE ? "not a regular file" : strerror(failure));
    }
    module->files[module->file_count++] = *file;
    bool is_locked = !(module->flags & (ETS_MODULE_LOCK_FILES | ETS_MODULE_TRY_TO_LOCK_FILES)) ||
                     file->size == 0 || mlock(file->data, file->size) == 0;
    if (!is_locked && (module->flags & ETS_MODULE_LOCK_FILES)) {
        ets_message_add(&module->call.advice, "Raise the limit on locked memory, or load without locking.");
        return ets_call_fail(module, ETS_IO_ERROR, ETS_CODE_NOT_SUPPORTED,
                             "%s: cannot lock its %zu bytes in memory: %s", path, file->size,
                             strerror(errno));
    }
    return ETS_OK;
}

#define OLD_PROGRAM_ADVICE \
    "The program is from an old ExecuTorch. Export it again with the version that runs it."

/* ExecuTorch's reasons for refusing a file that have advice of their own. */
static const struct {
    const char *phrase, *advice;
} unreadable_files[] = {
    {"constant_buffer path", OLD_PROGRAM_ADVICE},
    {"Program identifier 'ET0", OLD_PROGRAM_ADVICE},
    {"re-export", OLD_PROGRAM_ADVICE},
    {"File size is too small", "Copy the file again."},
};

/* `kind` is the code for a bad program or for bad weights. Its advice is given unless the table has better.
 */
static ets_status fail_to_read(ets_module *module, uint32_t code, const char *path, uint32_t kind) {
    ets_log_entry storage;
    const char *advice = ets_describe_code(kind)->advice;
    for (size_t i = 0; i < sizeof unreadable_files / sizeof unreadable_files[0]; i++) {
        if (ets_call_find_in_log(module, unreadable_files[i].phrase, &storage)) {
            advice = unreadable_files[i].advice;
        }
    }
    ets_message_add(&module->call.advice, "%s", advice);
    return ets_call_fail(module, ETS_DAMAGED, code, "%s: ExecuTorch cannot read it as %s: %s", path,
                         kind == ETS_CODE_INVALID_PROGRAM ? "a program" : "weights",
                         ets_call_first_error(module, code, &storage));
}

static bool list_backends(ets_module *module, ets_module_method *method) {
    size_t delegates = 0;
    while (ets_engine_backend_at(module->engine, method->name, delegates)) {
        delegates++;
    }
    const char **names = NEW(module, const char *, delegates);
    for (size_t i = 0; names && i < delegates; i++) {
        const char *name = ets_engine_backend_at(module->engine, method->name, i);
        size_t place = 0;
        while (place < method->backend_count && strcmp(names[place], name) != 0) {
            place++;
        }
        if (place == method->backend_count) {
            names[method->backend_count++] = name;
        }
    }
    method->backends = names;
    return names != NULL;
}

static ets_status describe_method(ets_module *module, size_t index, ets_module_entry *entry) {
    ets_module_method *method = &entry->method;
    uint32_t code = ets_engine_describe_method(module->engine, index, method);
    if (code) {
        return fail_to_read(module, code, module->path, ETS_CODE_INVALID_PROGRAM);
    }
    method->inputs = entry->inputs = NEW(module, ets_module_value, method->input_count);
    entry->input_layouts = NEW(module, ets_layout, method->input_count);
    entry->copies = NEW(module, void *, method->input_count);
    entry->outputs = NEW(module, ets_module_value, method->output_count);
    entry->output_layouts = NEW(module, ets_layout, method->output_count);
    if (!entry->inputs || !entry->input_layouts || !entry->copies || !entry->outputs ||
        !entry->output_layouts || !list_backends(module, method)) {
        return fail_for_memory(module);
    }
    for (size_t i = 0; i < method->input_count && !code; i++) {
        ets_layout *layout = &entry->input_layouts[i];
        code = ets_engine_describe_input(module->engine, method->name, i, &entry->inputs[i], layout);
        if (!code &&
            !ets_set_strides(layout->strides, layout->sizes, layout->order, entry->inputs[i].tensor.rank)) {
            code = ETS_CODE_INVALID_PROGRAM;
        }
    }
    return code ? fail_to_read(module, code, module->path, ETS_CODE_INVALID_PROGRAM) : ETS_OK;
}

static ets_status read_program(ets_module *module, const ets_module_config *config) {
    ets_mapped_file file = {(void *)config->program, config->program_size};
    ets_status status = config->program ? ETS_OK : map_file(module, module->path, &file);
    if (status != ETS_OK) {
        return status;
    }
    uint32_t code =
        file.size ? ets_engine_load_program(module->engine, file.data, file.size) : ETS_CODE_INVALID_PROGRAM;
    if (code) {
        return fail_to_read(module, code, module->path, ETS_CODE_INVALID_PROGRAM);
    }
    ets_recorder_set_fingerprint(module->recorder, ets_program_fingerprint(file.data, file.size));

    size_t count = ets_engine_method_count(module->engine);
    module->entries = NEW(module, ets_module_entry, count);
    if (!module->entries) {
        return fail_for_memory(module);
    }
    module->entry_count = count;
    for (size_t i = 0; i < count && status == ETS_OK; i++) {
        status = describe_method(module, i, &module->entries[i]);
    }
    return status;
}

static ets_status read_weights(ets_module *module, const char *path) {
    if (!ets_engine_reads_weight_files()) {
        ets_message_add(
            &module->call.advice,
            "Build ExecuTorch with its flat_tensor and named_data_map extensions. If it is installed, "
            "also put its source on etscope_executorch's include path.");
        return ets_call_fail(module, ETS_UNSUPPORTED, ETS_CODE_NOT_SUPPORTED,
                             "%s: this build cannot read .ptd files", path ? path : "");
    }
    ets_mapped_file file = {0};
    ets_status status = map_file(module, path ? path : "", &file);
    if (status != ETS_OK) {
        return status;
    }
    uint32_t code = file.size ? ets_engine_add_weights(module->engine, file.data, file.size)
                              : ETS_CODE_INVALID_EXTERNAL_DATA;
    return code ? fail_to_read(module, code, path, ETS_CODE_INVALID_EXTERNAL_DATA) : ETS_OK;
}

/* Attributes share the journal's table of names with the kernels, whose names matter more in a small one. */
static void describe_process(ets_module *module, const ets_recorder_config *recorder) {
    enum {
        ROOM_FOR_PROCESSOR = 2 << 10,
        ROOM_FOR_MEMORY = 8 << 10
    };
    size_t room = recorder->names_size    ? recorder->names_size
                  : recorder->memory_size ? recorder->memory_size / 8
                                          : SIZE_MAX;
    if (room >= ROOM_FOR_PROCESSOR) {
        ets_record_processor(module->recorder, module->threads);
    }
    if (room >= ROOM_FOR_MEMORY) {
        ets_memory_watch_init(&module->memory_watch, module->recorder, ets_read_process_memory());
    }
}

static ets_status open_recorder(ets_module *module, const ets_module_config *config) {
    ets_recorder_config recorder;
    ets_copy_versioned(&recorder, sizeof recorder, config->recorder);
    if (!recorder.clock.read) {
        recorder.clock = ets_engine_clock();
    }
    module->on_executorch_clock = recorder.clock.id == ETS_CLOCK_EXECUTORCH;
    ets_error error;
    ets_status status = ets_recorder_open(&module->recorder, &recorder, config->storage, &error);
    if (status != ETS_OK) {
        ets_message_add(&module->call.advice, "%s",
                        status == ETS_IO_ERROR
                            ? "Put the trace in a folder that can be written to and has room."
                            : "Check the journal's policy and size.");
        uint32_t code = status == ETS_IO_ERROR        ? ETS_CODE_ACCESS_FAILED
                        : status == ETS_OUT_OF_MEMORY ? ETS_CODE_NO_MEMORY
                                                      : ETS_CODE_INVALID_ARGUMENT;
        return ets_call_fail(module, status, code, "%s", error.message);
    }
    ets_recorder_measure_cost(module->recorder);
    describe_process(module, &recorder);
    return ETS_OK;
}

static ets_status allocate(ets_module *module, const ets_module_config *config) {
    const char *name = config->path ? config->path : "the program";
    char *path = NEW(module, char, strlen(name) + 1);
    module->files = NEW(module, ets_mapped_file, config->data_path_count + 1);
    ets_engine_config engine = {.recorder = module->recorder,
                                .on_executorch_clock = module->on_executorch_clock,
                                .method_pool = &module->method_pool,
                                .temporary_pool = &module->temporary_pool,
                                .heap = &module->heap,
                                .memory_watch = &module->memory_watch,
                                .begin_run = ets_call_begin_run,
                                .begin_delegate = ets_call_begin_delegate,
                                .context = module};
    module->engine = ets_engine_open(&engine);
    if (!path || !module->files || !module->engine ||
        !ets_pool_set_capacity(&module->method_pool, config->method_pool_size) ||
        !ets_pool_set_capacity(&module->temporary_pool, config->temporary_pool_size)) {
        return fail_for_memory(module);
    }
    module->path = memcpy(path, name, strlen(name) + 1);
    return ETS_OK;
}

static ets_status hold_thread_pool(ets_module *module, uint32_t threads) {
    uint32_t code = ets_thread_pool_hold(threads, &module->threads);
    if (code && (module->flags & ETS_MODULE_TRY_THREADS)) {
        code = ets_thread_pool_hold(0, &module->threads);
    }
    module->holds_thread_pool = code == 0;
    if (code == ETS_CODE_INVALID_STATE) {
        ets_message_add(&module->call.advice, "Close the other modules first, or ask for %u threads.",
                        module->threads);
        return ets_call_fail(module, ETS_INVALID_ARGUMENT, code,
                             "cannot change to %u threads while another module uses the thread pool",
                             threads);
    }
    if (code) {
        ets_message_add(&module->call.advice,
                        "Ask for at most %d, and for 1 if ExecuTorch was built without its thread pool.",
                        ETS_MODULE_MAX_THREADS);
        return ets_call_fail(module, ETS_INVALID_ARGUMENT, code, "cannot run on %u threads", threads);
    }
    return ETS_OK;
}

static ets_status set_up(ets_module *module, const ets_module_config *config) {
    ets_status status = hold_thread_pool(module, config->threads);
    status = status == ETS_OK ? open_recorder(module, config) : status;
    status = status == ETS_OK ? allocate(module, config) : status;
    if (status != ETS_OK) {
        return status;
    }
    status = read_program(module, config);
    for (size_t i = 0; i < config->data_path_count && status == ETS_OK; i++) {
        status = read_weights(module, config->data_paths[i]);
    }
    return status;
}

ets_status ets_module_open(ets_module **module, const ets_module_config *config, ets_module_error *error) {
    ets_module_config settings;
    ets_copy_versioned(&settings, sizeof settings, config);
    if (module) {
        *module = NULL;
    }
    if (!module || (!settings.path && !settings.program) ||
        (settings.data_path_count && !settings.data_paths)) {
        return ets_refuse(error, ETS_INVALID_ARGUMENT, ETS_CODE_INVALID_ARGUMENT,
                          "ets_module_open needs a config with its size and a path or a program.");
    }
    ets_module *opened = calloc(1, sizeof *opened);
    if (!opened) {
        return ets_refuse(error, ETS_OUT_OF_MEMORY, ETS_CODE_NO_MEMORY,
                          "out of memory while opening a module.");
    }
    opened->heap.zeroes = true;
    opened->quiet = settings.quiet;
    opened->flags = settings.flags;
    ets_log_buffer_init(&opened->log, &(ets_log_buffer_config){.size = sizeof(ets_log_buffer_config),
                                                               .entries = opened->log_entries,
                                                               .capacity = ETS_MODULE_ERROR_LOGS});
    ets_log_hook_start();
    ets_call_begin(opened, ETS_LOAD_BLOCK, NULL);
    ets_status status = ets_call_end(opened, set_up(opened, &settings), error);
    if (status != ETS_OK) {
        ets_module_close(opened, NULL);
        return status;
    }
    *module = opened;
    return ETS_OK;
}

ets_status ets_module_close(ets_module *module, ets_module_error *error) {
    if (!module) {
        return ETS_OK;
    }
    ets_memory_watch_update(&module->memory_watch);
    ets_engine_close(module->engine);
    if (module->holds_thread_pool) {
        ets_thread_pool_release();
    }
    for (size_t i = 0; i < module->file_count; i++) {
        munmap(module->files[i].data, module->files[i].size);
    }
    ets_error failure;
    ets_status status = ets_recorder_close(module->recorder, &failure);
    ets_pool_deinit(&module->method_pool);
    ets_pool_deinit(&module->temporary_pool);
    ets_pool_deinit(&module->output_copies);
    ets_pool_deinit(&module->heap);
    free(module);
    return status == ETS_OK ? ETS_OK : ets_refuse(error, status, ETS_CODE_ACCESS_FAILED, failure.message);
}
