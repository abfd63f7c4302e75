/* Handing inputs to a method. ExecuTorch trusts their sizes and ignores their strides, so both are checked
 * here. Type and shape are left for it to judge, so that the code and the log line are its own. */
#include "internal.h"

#include <string.h>

#include "layout.h"

static const char *const scalar_names[] = {
    [0] = "uint8",   [1] = "int8",    [2] = "int16",   [3] = "int32", [4] = "int64",
    [5] = "float16", [6] = "float32", [7] = "float64", [11] = "bool", [15] = "bfloat16",
    [27] = "uint16", [28] = "uint32", [29] = "uint64",
};

static void describe(ets_message *message, const ets_module_value *value) {
    const ets_tensor_view *tensor = &value->tensor;
    switch (value->type) {
    case ETS_MODULE_INT:
        ets_message_add(message, "the int %lld", (long long)value->integer);
        return;
    case ETS_MODULE_BOOL:
        ets_message_add(message, "the bool %s", value->integer ? "true" : "false");
        return;
    case ETS_MODULE_DOUBLE:
        ets_message_add(message, "the double %g", value->real);
        return;
    case ETS_MODULE_TENSOR:
        break;
    default:
        ets_message_add(message, "neither a tensor nor a number");
        return;
    }
    uint32_t type = (uint32_t)tensor->scalar_type;
    if (type < sizeof scalar_names / sizeof scalar_names[0] && scalar_names[type]) {
        ets_message_add(message, "%s[", scalar_names[type]);
    } else {
        ets_message_add(message, "scalar type %u[", type);
    }
    for (uint32_t i = 0; i < tensor->rank; i++) {
        ets_message_add(message, "%s%lld", i ? ", " : "", (long long)tensor->sizes[i]);
    }
    ets_message_add(message, "]");
}

static void advise_on_shape(ets_message *advice, const ets_tensor_view *given, const ets_tensor_view *wanted,
                            bool is_dynamic) {
    if (given->rank != wanted->rank) {
        ets_message_add(advice, "Give it %u dimension%s.", wanted->rank, wanted->rank == 1 ? "" : "s");
        return;
    }
    for (uint32_t i = 0; is_dynamic && i < given->rank; i++) {
        if (given->sizes[i] > wanted->sizes[i]) {
            ets_message_add(
                advice,
                "The input is dynamic, and dimension %u is at most %lld. Give a smaller input, or "
                "export with a higher bound in dynamic_shapes.",
                i, (long long)wanted->sizes[i]);
            return;
        }
    }
    ets_message_add(advice, "Give that shape. A size may be smaller only if it was exported as dynamic, with "
                            "dynamic_shapes.");
}

static ets_status fail_for_mismatch(ets_module *module, const ets_module_entry *entry, size_t index,
                                    const ets_module_value *given, uint32_t code) {
    const ets_module_value *wanted = &entry->inputs[index];
    ets_module_call_state *call = &module->call;
    ets_message_add(&call->cause, "input %zu is ", index);
    describe(&call->cause, given);
    ets_message_add(&call->cause, ", but %s takes ", call->method);
    describe(&call->cause, wanted);
    bool same_kind = given->type == wanted->type;
    if (same_kind && given->type != ETS_MODULE_TENSOR) {
        ets_message_add(&call->advice, "Export fixed this value. To vary it, export it as a tensor.");
    } else if (same_kind && given->tensor.scalar_type == wanted->tensor.scalar_type) {
        advise_on_shape(&call->advice, &given->tensor, &wanted->tensor,
                        ets_engine_is_dynamic_input(entry->loaded, index));
    } else {
        ets_message_add(&call->advice, "Convert it to that type, and check the order of the inputs.");
    }
    call->code = code;
    return ETS_INVALID_ARGUMENT;
}

static ets_status fail_for_malformed(ets_module *module, size_t index, const char *fault) {
    ets_message_add(&module->call.advice, "Correct the ets_module_value that describes it.");
    return ets_call_fail(module, ETS_INVALID_ARGUMENT, ETS_CODE_INVALID_ARGUMENT, "input %zu %s", index,
                         fault);
}

/* Gives NULL if every element lies within the data, or else what is wrong. Sets the true strides. */
static const char *check_tensor(const ets_module_value *value, int64_t *strides) {
    const ets_tensor_view *tensor = &value->tensor;
    size_t element_size = ets_engine_element_size(tensor->scalar_type);
    if (element_size == 0) {
        return "has an unknown scalar type";
    }
    if (tensor->rank > ETS_MAX_TENSOR_RANK || (tensor->rank && !tensor->sizes) ||
        !ets_set_strides(strides, tensor->sizes, ets_row_major, tensor->rank)) {
        return "has impossible sizes";
    }
    uint64_t count = 1;
    for (uint32_t i = 0; i < tensor->rank; i++) {
        count *= (uint64_t)tensor->sizes[i];
    }
    if (value->data_size % element_size || value->data_size / element_size != count ||
        (count && !tensor->data)) {
        return "does not have as much data as its type and sizes need";
    }
    uint64_t room = count - 1;
    for (uint32_t i = 0; tensor->strides && count && i < tensor->rank; i++) {
        uint64_t steps = (uint64_t)tensor->sizes[i] - 1;
        if (steps && (uint64_t)tensor->strides[i] > room / steps) {
            return "has strides that lead outside its data";
        }
        strides[i] = steps ? tensor->strides[i] : 0;
        room -= steps * (uint64_t)strides[i];
    }
    return NULL;
}

/* What ExecuTorch asks of a dynamic input: it bounds the number of elements, and not each size. */
static bool may_fit(const ets_module_value *given, const ets_module_value *wanted) {
    return wanted->type == ETS_MODULE_TENSOR && given->tensor.scalar_type == wanted->tensor.scalar_type &&
           given->tensor.rank == wanted->tensor.rank && given->data_size <= wanted->data_size;
}

/* Points `value` at a copy of its data in two cases. The caller's strides may differ from the method's, which
 * `value` has. Or the input may have no planned memory, so that the method would keep the caller's pointer
 * and might write through it. False if there is no memory for the copy. */
static bool copy_if_needed(ets_module *module, ets_module_entry *entry, size_t index, ets_module_value *value,
                           const int64_t *given_strides) {
    const ets_layout *layout = &entry->input_layouts[index];
    bool in_order = ets_has_strides(&value->tensor, given_strides);
    if (in_order && layout->planned) {
        return true;
    }
    void **copy = &entry->copies[index];
    *copy = *copy ? *copy
                  : ets_pool_allocate_array(&module->heap, entry->inputs[index].data_size + ETS_OVERREAD, 1);
    if (!*copy) {
        return false;
    }
    if (!in_order) {
        ets_rearrange(value, given_strides, layout->order, *copy);
    } else if (value->data_size > 0) {
        memmove(*copy, value->tensor.data, value->data_size);
    }
    value->tensor.data = *copy;
    return true;
}

static ets_status set_tensor(ets_module *module, ets_module_entry *entry, size_t index,
                             const ets_module_value *given) {
    const ets_module_value *wanted = &entry->inputs[index];
    int64_t given_strides[ETS_MAX_TENSOR_RANK], strides[ETS_MAX_TENSOR_RANK];
    const char *fault = check_tensor(given, given_strides);
    if (fault) {
        return fail_for_malformed(module, index, fault);
    }
    bool suits = may_fit(given, wanted);
    const uint8_t *order = suits ? entry->input_layouts[index].order : ets_row_major;
    ets_module_value value = *given;
    value.tensor.strides = strides;
    ets_set_strides(strides, value.tensor.sizes, order, value.tensor.rank);
    if (suits && !copy_if_needed(module, entry, index, &value, given_strides)) {
        return ets_call_fail(module, ETS_OUT_OF_MEMORY, ETS_CODE_NO_MEMORY, "no memory to copy input %zu",
                             index);
    }
    uint32_t code = ets_engine_set_input(entry->loaded, index, &value, order);
    return code ? fail_for_mismatch(module, entry, index, given, code) : ETS_OK;
}

static ets_status set_input(ets_module *module, ets_module_entry *entry, size_t index,
                            const ets_module_value *given) {
    const ets_module_value *wanted = &entry->inputs[index];
    if (given->type == ETS_MODULE_TENSOR) {
        return set_tensor(module, entry, index, given);
    }
    if (given->type != ETS_MODULE_OTHER && given->type != ETS_MODULE_INT && given->type != ETS_MODULE_BOOL &&
        given->type != ETS_MODULE_DOUBLE) {
        return fail_for_malformed(module, index, "has an unknown type");
    }
    uint32_t code = wanted->type == ETS_MODULE_TENSOR
                        ? ETS_CODE_INVALID_ARGUMENT
                        : ets_engine_set_input(entry->loaded, index, given, NULL);
    return code ? fail_for_mismatch(module, entry, index, given, code) : ETS_OK;
}

ets_status ets_set_inputs(ets_module *module, ets_module_entry *entry, const ets_module_value *inputs,
                          size_t count) {
    size_t wanted = entry->method.input_count;
    count = inputs ? count : 0;
    if (count != wanted) {
        ets_message_add(&module->call.advice, "Give");
        for (size_t i = 0; i < wanted; i++) {
            ets_message_add(&module->call.advice, "%s", i ? ", then " : " ");
            describe(&module->call.advice, &entry->inputs[i]);
        }
        ets_message_add(&module->call.advice, "%s", wanted ? "." : " none.");
        return ets_call_fail(module, ETS_INVALID_ARGUMENT, ETS_CODE_INVALID_ARGUMENT,
                             "%s takes %zu input%s, but was given %zu", entry->method.name, wanted,
                             wanted == 1 ? "" : "s", count);
    }
    ets_status status = ETS_OK;
    for (size_t i = 0; i < count && status == ETS_OK; i++) {
        status = set_input(module, entry, i, &inputs[i]);
    }
    return status;
}
