/* Loading and running a method, and finding out why that failed. */
#include "internal.h"

#include <string.h>

#include "layout.h"

#include "record/attached.h"

static ets_module_entry *find_entry(const ets_module *module, const char *name) {
    for (size_t i = 0; i < module->entry_count; i++) {
        if (strcmp(module->entries[i].method.name, name ? name : "forward") == 0) {
            return &module->entries[i];
        }
    }
    return NULL;
}

const ets_module_method *ets_module_method_at(const ets_module *module, size_t index) {
    return index < module->entry_count ? &module->entries[index].method : NULL;
}

const ets_module_method *ets_module_find_method(const ets_module *module, const char *name) {
    const ets_module_entry *entry = find_entry(module, name);
    return entry ? &entry->method : NULL;
}

const ets_module_value *ets_module_output_at(const ets_module *module, size_t index) {
    const ets_module_entry *entry = module->last_run;
    return entry && index < entry->method.output_count ? &entry->outputs[index] : NULL;
}

static ets_status fail_for_method(ets_module *module) {
    ets_message *advice = &module->call.advice;
    ets_message_add(advice, "Its methods are:");
    for (size_t i = 0; i < module->entry_count; i++) {
        ets_message_add(advice, " %s%c", module->entries[i].method.name,
                        i + 1 < module->entry_count ? ',' : '.');
    }
    return ets_call_fail(module, ETS_NOT_FOUND, ETS_CODE_INVALID_ARGUMENT, "%s has no method \"%s\"",
                         module->path, module->call.method);
}

/* Lists the method's backends in `names`, or only those that are not registered. */
static void list_backends(const ets_module *module, bool only_missing, ets_message *names) {
    const char *name = NULL;
    for (size_t i = 0; (name = ets_engine_backend_at(module->engine, module->call.method, i)); i++) {
        if (!only_missing || !ets_engine_has_backend(name)) {
            ets_message_add_item(names, name, strlen(name));
        }
    }
}

/* Ends a cause that has been begun: with the pool that ran out, or else with the runtime's first error. */
static ets_status add_reason(ets_module *module, uint32_t code) {
    bool is_method_pool = module->method_pool.refused > 0;
    const ets_pool *pool = is_method_pool ? &module->method_pool : &module->temporary_pool;
    if (pool->refused > 0 && pool->memory) {
        ets_message_clear(&module->call.advice);
        ets_message_add(&module->call.advice, "%s", ets_describe_code(ETS_CODE_NO_MEMORY)->advice);
        return ets_call_fail(module, ETS_MODEL_FAILED, code,
                             ": the %s pool has %zu bytes, and needs at least %zu",
                             is_method_pool ? "method" : "temporary", pool->capacity, pool->refused);
    }
    ets_log_entry storage;
    return ets_call_fail(module, ETS_MODEL_FAILED, code, ": %s",
                         ets_call_first_error(module, code, &storage));
}

static ets_status fail_to_load(ets_module *module, uint32_t code) {
    ets_module_call_state *call = &module->call;
    if (code == ETS_CODE_OPERATOR_MISSING && call->operators.length > 0) {
        return ets_call_fail(module, ETS_MODEL_FAILED, code, "%s needs %s, for which no kernel is registered",
                             call->method, call->operators.text);
    }
    ets_message_clear(&call->operators);
    list_backends(module, true, &call->operators);
    if (code == ETS_CODE_NOT_FOUND && call->operators.length > 0) {
        ets_message_add(&call->advice, "Link that backend's library, whole (--whole-archive), or export the "
                                       "model for a backend that this build has.");
        return ets_call_fail(module, ETS_MODEL_FAILED, code,
                             "%s needs the backend %s, which is not registered", call->method,
                             call->operators.text);
    }
    ets_message_clear(&call->operators);
    ets_message_add(&call->cause, "%s did not load", call->method);
    ets_log_entry storage;
    const char *first_error = ets_call_first_error(module, code, &storage);
    if (strstr(first_error, "external_data_map") || strstr(first_error, "named data")) {
        ets_message_add(&call->advice, "%s", ets_describe_code(ETS_CODE_INVALID_EXTERNAL_DATA)->advice);
        ets_message_add(&call->cause, ", for want of weights that are kept in a .ptd file");
    }
    return add_reason(module, code);
}

static ets_status fail_to_execute(ets_module *module, uint32_t code) {
    ets_module_call_state *call = &module->call;
    ets_message_add(&call->cause, "%s failed", call->method);
    if (call->chain != ETS_NO_CHAIN) {
        ets_message_add(&call->cause, " at instruction %d", call->instruction);
    }
    if (call->delegate_failed) {
        /* Which delegate an instruction calls is not public, but most methods have one backend. */
        list_backends(module, false, &call->operators);
        if (strchr(call->operators.text, ',')) {
            ets_message_clear(&call->operators);
            ets_message_add(&call->operators, "DELEGATE_CALL");
        }
    }
    if (call->operators.length > 0) {
        ets_message_add(&call->cause, " (%s)", call->operators.text);
    }
    return add_reason(module, code);
}

static ets_status load(ets_module *module, ets_module_entry *entry) {
    ets_recorder_mark_attached(module->recorder);
    ets_pool_mark heap = ets_pool_get_mark(&module->heap);
    ets_pool_mark method_pool = ets_pool_get_mark(&module->method_pool);
    uint32_t code = ets_engine_load_method(module->engine, entry->method.name, &entry->loaded);
    ets_pool_reset(&module->temporary_pool);
    if (code) {
        /* An application may try again for every frame, and each try takes the whole memory plan. */
        ets_pool_rewind(&module->heap, heap);
        ets_pool_rewind(&module->method_pool, method_pool);
        return fail_to_load(module, code);
    }
    for (size_t i = 0; i < entry->method.input_count; i++) {
        ets_engine_get_exported_input(entry->loaded, i, &entry->inputs[i]);
    }
    return ETS_OK;
}

ets_status ets_module_load(ets_module *module, const char *method, ets_module_error *error) {
    if (!module) {
        return ets_refuse(error, ETS_INVALID_ARGUMENT, ETS_CODE_INVALID_ARGUMENT, "there is no module.");
    }
    ets_module_entry *entry = find_entry(module, method);
    if (entry && entry->loaded) {
        return ETS_OK;
    }
    ets_call_begin(module, ETS_LOAD_BLOCK, method ? method : "forward");
    return ets_call_end(module, entry ? load(module, entry) : fail_for_method(module), error);
}

/* Points an output at a row-major copy, unless that is how it lies. False if there is no memory. */
static bool make_row_major(ets_module *module, ets_module_value *output, ets_layout *layout) {
    int64_t strides[ETS_MAX_TENSOR_RANK] = {0};
    if (!ets_set_strides(strides, layout->sizes, ets_row_major, output->tensor.rank)) {
        return false;
    }
    if (!ets_has_strides(&output->tensor, strides)) {
        char *copy = ets_pool_allocate_array(&module->output_copies, output->data_size, 1);
        if (!copy) {
            return false;
        }
        ets_rearrange(output, layout->strides, ets_row_major, copy);
        output->tensor.data = copy;
    }
    memcpy(layout->strides, strides, sizeof strides);
    return true;
}

static ets_status take_outputs(ets_module *module, ets_module_entry *entry, bool row_major) {
    ets_pool_reset(&module->output_copies);
    for (size_t i = 0; i < entry->method.output_count; i++) {
        ets_engine_get_output(entry->loaded, i, &entry->outputs[i], &entry->output_layouts[i]);
        if (row_major && !make_row_major(module, &entry->outputs[i], &entry->output_layouts[i])) {
            return ets_call_fail(module, ETS_OUT_OF_MEMORY, ETS_CODE_NO_MEMORY,
                                 "no memory to copy output %zu", i);
        }
    }
    module->last_run = entry;
    return ETS_OK;
}

static ets_status execute(ets_module *module, ets_module_entry *entry, const ets_module_call *call) {
    ets_status status = ets_set_inputs(module, entry, call->inputs, call->input_count);
    if (status != ETS_OK) {
        return status;
    }
    uint32_t code =
        ets_engine_execute(module->engine, entry->loaded, &module->call.chain, &module->call.instruction);
    return code ? fail_to_execute(module, code) : take_outputs(module, entry, call->row_major_outputs);
}

ets_status ets_module_run(ets_module *module, const ets_module_call *call, ets_module_error *error) {
    ets_module_call settings;
    ets_copy_versioned(&settings, sizeof settings, call);
    if (module) {
        module->last_run = NULL;
    }
    if (call && call->size == 0) {
        return ets_refuse(error, ETS_INVALID_ARGUMENT, ETS_CODE_INVALID_ARGUMENT,
                          "the call's size is 0. Set it to sizeof(ets_module_call).");
    }
    ets_status status = ets_module_load(module, settings.method, error);
    if (status != ETS_OK) {
        return status;
    }
    ets_module_entry *entry = find_entry(module, settings.method);
    ets_call_begin(module, ETS_EXECUTE_BLOCK, entry->method.name);
    module->call.run_flags = settings.warmup ? ETS_RUN_WARMUP : 0;
    module->call.bundled_input = settings.has_bundled_input ? settings.bundled_input : -1;
    return ets_call_end(module, execute(module, entry, &settings), error);
}
