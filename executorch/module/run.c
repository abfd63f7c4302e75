/* Loading and running a method. */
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

static ets_status load(ets_module *module, ets_module_entry *entry) {
    ets_recorder_mark_attached(module->recorder);
    ets_pool_mark heap = ets_pool_get_mark(&module->heap);
    ets_pool_mark method_pool = ets_pool_get_mark(&module->method_pool);
    entry->is_constant = ets_engine_is_constant_method(module->engine, entry->method.name);
    if (!entry->is_constant) {
        ets_memory_watch_begin(&module->memory_watch);
    }
    uint32_t code = ets_engine_load_method(module->engine, entry->method.name, &entry->loaded);
    ets_memory_watch_end_load(&module->memory_watch, entry->method.name);
    ets_pool_reset(&module->temporary_pool);
    if (code) {
        /* An application may try again for every frame, and each try takes the whole memory plan. */
        ets_pool_rewind(&module->heap, heap);
        ets_pool_rewind(&module->method_pool, method_pool);
        return ets_fail_to_load(module, &entry->method, code);
    }
    for (size_t i = 0; i < entry->method.input_count; i++) {
        ets_engine_get_exported_input(entry->loaded, i, &entry->inputs[i]);
    }
    entry->takes_position = ets_engine_takes_position(module->engine, entry->method.name);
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
    return ets_call_end(module, entry ? load(module, entry) : ets_fail_for_method(module), error);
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
    if (!entry->has_run && !entry->is_constant) {
        ets_memory_watch_begin(&module->memory_watch);
    }
    entry->has_run = true;
    uint32_t code =
        ets_engine_execute(module->engine, entry->loaded, &module->call.chain, &module->call.instruction);
    if (!entry->is_constant) {
        ets_memory_watch_end_run(&module->memory_watch, entry->method.name);
    }
    return code ? ets_fail_to_execute(module, &entry->method, code)
                : take_outputs(module, entry, call->row_major_outputs);
}

/* Reads a language model's position from the first element of input 1. The inputs have not been validated
 * yet, so this checks that input's type, rank and size itself. */
static void find_position(const ets_module_entry *entry, ets_module_call *call) {
    const ets_module_value *input = call->inputs && call->input_count > 1 ? &call->inputs[1] : NULL;
    call->has_position = input && input->type == ETS_MODULE_TENSOR && input->tensor.rank == 1 &&
                         input->tensor.scalar_type == entry->inputs[1].tensor.scalar_type &&
                         input->tensor.data && input->data_size >= sizeof call->position;
    if (call->has_position) {
        memcpy(&call->position, input->tensor.data, sizeof call->position);
    }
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
    if (!settings.has_position && entry->takes_position) {
        find_position(entry, &settings);
    }
    module->call.request = &settings;
    return ets_call_end(module, execute(module, entry, &settings), error);
}
