/* Why a method did not load or run. Advice is given only where the evidence supports it. */
#include "internal.h"

#include <inttypes.h>
#include <string.h>

ets_status ets_fail_for_method(ets_module *module) {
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
static void list_backends(const ets_module_method *method, bool only_missing, ets_message *names) {
    for (size_t i = 0; i < method->backend_count; i++) {
        const char *name = method->backends[i];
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

ets_status ets_fail_to_load(ets_module *module, const ets_module_method *method, uint32_t code) {
    ets_module_call_state *call = &module->call;
    if (code == ETS_CODE_OPERATOR_MISSING && call->operators.length > 0) {
        ets_message_add(&call->advice,
                        "Link a kernel library that has it, whole (--whole-archive), or add it to "
                        "the selective build. If ExecuTorch has none, change the model.");
        return ets_call_fail(module, ETS_MODEL_FAILED, code, "%s needs %s, for which no kernel is registered",
                             call->method, call->operators.text);
    }
    ets_message_clear(&call->operators);
    list_backends(method, true, &call->operators);
    if (code == ETS_CODE_NOT_FOUND && call->operators.length > 0) {
        ets_message_add(&call->advice, "Link that backend's library, whole (--whole-archive), or export the "
                                       "model for a backend that this build has.");
        return ets_call_fail(module, ETS_MODEL_FAILED, code,
                             "%s needs the backend %s, which is not registered", call->method,
                             call->operators.text);
    }
    ets_message_clear(&call->operators);
    ets_message_add(&call->cause, "%s did not load", call->method);
    if (code == ETS_CODE_NO_MEMORY && module->heap.refused > 0) {
        ets_message_add(&call->advice,
                        "The plan is made for the largest inputs, so export with lower bounds in "
                        "dynamic_shapes, or with smaller inputs.");
        return ets_call_fail(module, ETS_MODEL_FAILED, code,
                             ": there is no room for its %" PRIu64 " bytes of planned memory",
                             ets_engine_planned_size(module->engine, call->method));
    }
    ets_log_entry storage;
    const char *weight = ets_call_find_in_log(module, "Failed to get metadata for key ", &storage);
    if (weight && code == ETS_CODE_NOT_FOUND) {
        ets_message_add(&call->advice, "%s", ets_describe_code(ETS_CODE_INVALID_EXTERNAL_DATA)->advice);
        return ets_call_fail(module, ETS_MODEL_FAILED, code, ": the .ptd files that were given have no %s",
                             weight);
    }
    const char *first_error = ets_call_first_error(module, code, &storage);
    if (strstr(first_error, "external_data_map") || strstr(first_error, "named data")) {
        ets_message_add(&call->advice, "%s", ets_describe_code(ETS_CODE_INVALID_EXTERNAL_DATA)->advice);
        ets_message_add(&call->cause, ", for want of weights that are kept in a .ptd file");
    }
    return add_reason(module, code);
}

ets_status ets_fail_to_execute(ets_module *module, const ets_module_method *method, uint32_t code) {
    ets_module_call_state *call = &module->call;
    ets_message_add(&call->cause, "%s failed", call->method);
    if (call->chain != ETS_NO_CHAIN) {
        ets_message_add(&call->cause, " at instruction %d", call->instruction);
    }
    if (call->delegate_failed) {
        /* Which delegate an instruction calls is not public, but most methods have one backend. */
        list_backends(method, false, &call->operators);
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
