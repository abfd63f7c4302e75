/* Switching what a module records, and saving it. */
#include "internal.h"

/* While tracing is off, the runtime need not even call the tracer for each instruction. */
static void apply_profiling_level(ets_module *module) {
    ets_engine_set_method_only(module->engine,
                               module->method_only || !ets_recorder_is_enabled(module->recorder));
}

void ets_module_set_tracing(ets_module *module, bool on) {
    ets_recorder_set_enabled(module->recorder, on);
    apply_profiling_level(module);
}

void ets_module_set_profiling_level(ets_module *module, uint32_t level) {
    module->method_only = level == ETS_PROFILE_METHOD_ONLY;
    apply_profiling_level(module);
}

void ets_module_set_value_logging(ets_module *module, uint32_t level, const ets_value_options *options) {
    ets_value_options settings;
    ets_copy_versioned(&settings, sizeof settings, options);
    ets_engine_set_value_logging(module->engine, level < ETS_LOG_ALL_VALUES ? level : ETS_LOG_ALL_VALUES,
                                 &settings);
}

ets_status ets_module_set_attribute(ets_module *module, const char *key, const char *value,
                                    ets_module_error *error) {
    ets_status status =
        module ? ets_recorder_set_attribute(module->recorder, key, value) : ETS_INVALID_ARGUMENT;
    if (status == ETS_FULL) {
        return ets_refuse(
            error, status, ETS_CODE_NO_MEMORY,
            "the journal's table of names has no room for the attribute. Give a shorter value, or a "
            "larger journal.");
    }
    return status == ETS_OK ? ETS_OK
                            : ets_refuse(error, status, ETS_CODE_INVALID_ARGUMENT,
                                         "an attribute needs a module, and a key that is not empty.");
}

static ets_status save(ets_module *module, const char *path, ets_module_error *error,
                       ets_status (*write)(const ets_recorder *, const char *, ets_error *)) {
    if (!module || !path) {
        return ets_refuse(error, ETS_INVALID_ARGUMENT, ETS_CODE_INVALID_ARGUMENT,
                          "saving needs a module and a path.");
    }
    ets_memory_watch_update(&module->memory_watch);
    ets_error failure;
    ets_status status = write(module->recorder, path, &failure);
    uint32_t code = status == ETS_IO_ERROR ? ETS_CODE_ACCESS_FAILED : ETS_CODE_INVALID_STATE;
    return status == ETS_OK ? ETS_OK : ets_refuse(error, status, code, failure.message);
}

ets_status ets_module_save_journal(ets_module *module, const char *path, ets_module_error *error) {
    return save(module, path, error, ets_recorder_save_file);
}

ets_status ets_module_save_etdump(ets_module *module, const char *path, ets_module_error *error) {
    return save(module, path, error, ets_etdump_save_file);
}

ets_recorder *ets_module_recorder(ets_module *module) {
    return module->recorder;
}

uint32_t ets_module_threads(const ets_module *module) {
    return module->threads;
}

void ets_module_get_pool_use(const ets_module *module, size_t *method_pool, size_t *temporary_pool) {
    if (method_pool) {
        *method_pool = module->method_pool.used;
    }
    if (temporary_pool) {
        *temporary_pool = module->temporary_pool.peak;
    }
}
