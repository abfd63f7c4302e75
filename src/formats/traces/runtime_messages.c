#include "formats/traces/runtime_messages.h"

#include <ctype.h>
#include <etscope/runtime.h>

/* A pattern is a message as ExecuTorch's source formats it, or a part of one. It begins with plain text, and
 * may have these fields:
 *
 *     %c  the chain         %m  the method       %e  the error code, in hexadecimal
 *     %i  the instruction   %n  a name           %d  another number
 *                           %s  text that is not kept
 *
 * A field of text runs to the plain text after it or, at the end of a pattern, to the next space. */
typedef struct pattern {
    ets_message_kind kind;
    const char *text;
    uint32_t implied_code; /* 0 if there is none. */
    bool is_from_load;
} pattern;

enum {
    LONGEST_FIELD = 256,
    TOO_MANY_KERNELS = 0x15,
    ALREADY_REGISTERED = 0x16,
};

#define LOAD .is_from_load = true

/* The first that matches is taken. Spellings that differ between versions each have an entry. */
static const pattern patterns[] = {
    /* Android, where the exception's text may quote any of the messages below. */
    {ETS_MESSAGE_CALL_FAILED, "[Execu%sorch Error 0x%e] %s: Execution failed for method: %m"},
    {ETS_MESSAGE_CALL_FAILED, "[Execu%sorch Error 0x%e]"},
    {ETS_MESSAGE_CALL_FAILED, "[Native Error: 0x%e]"},
    /* ExecuTorch's runners. */
    {ETS_MESSAGE_CALL_FAILED, "Loading of method %m failed with status 0x%e", LOAD},
    {ETS_MESSAGE_CALL_FAILED, "Execution of method %m failed with status 0x%e"},
    {ETS_MESSAGE_CALL_FAILED, "Could not prepare inputs: 0x%e"},
    /* Python. */
    {ETS_MESSAGE_CALL_FAILED, "Failed to load program, error: 0x%e", LOAD},
    {ETS_MESSAGE_CALL_FAILED, "loading program failed with error: 0x%e", LOAD},
    {ETS_MESSAGE_CALL_FAILED, "Failed to load data map from %s, error: 0x%e", LOAD},
    {ETS_MESSAGE_CALL_FAILED, "Failed to load method %m, error: 0x%e", LOAD},
    {ETS_MESSAGE_CALL_FAILED, "loading method %m failed with error 0x%e", LOAD},
    {ETS_MESSAGE_CALL_FAILED, "Failed to get method_meta for %m, error: 0x%e", LOAD},
    {ETS_MESSAGE_CALL_FAILED, "Failed to execute method %m, error: 0x%e"},
    {ETS_MESSAGE_CALL_FAILED, "executing execution plan for method '%m' failed with error: 0x%e"},
    {ETS_MESSAGE_CALL_FAILED, "method->set_inputs() for method '%m' failed with error 0x%e"},
    {ETS_MESSAGE_CALL_FAILED, "method->execute() failed with error 0x%e"},
    {ETS_MESSAGE_CALL_FAILED, "Method execution failed with status 0x%e"},

    {ETS_MESSAGE_KERNEL_FAILED, "KernelCall failed at instruction %c:%i in operator %n: 0x%e"},
    {ETS_MESSAGE_DELEGATE_FAILED, "CALL_DELEGATE execute failed at instruction %i: 0x%e"},
    {ETS_MESSAGE_DELEGATE_NOT_LOADED, "Init failed for backend %n: 0x%e", LOAD},
    {ETS_MESSAGE_OPERATORS_MISSING, "There are %d instructions don't have corresponding operator",
     ETS_CODE_OPERATOR_MISSING, LOAD},
    {ETS_MESSAGE_INPUT_REFUSED, "Error resizing tensor at input %d", ETS_CODE_NOT_SUPPORTED},
    {ETS_MESSAGE_INPUT_REFUSED, "Error setting input %d: 0x%e"},

    {ETS_MESSAGE_MISSING_OPERATOR, "Missing operator: [%d] %n", ETS_CODE_OPERATOR_MISSING, LOAD},
    {ETS_MESSAGE_MISSING_OPERATOR, "kernel '%n' not found", ETS_CODE_OPERATOR_MISSING, LOAD},
    {ETS_MESSAGE_MISSING_BACKEND, "Backend %n is not registered", ETS_CODE_NOT_FOUND, LOAD},
    {ETS_MESSAGE_UNAVAILABLE_BACKEND, "Backend %n is not available", ETS_CODE_NOT_FOUND, LOAD},
    {ETS_MESSAGE_MISSING_METHOD, "No method named '%m' in program", ETS_CODE_INVALID_ARGUMENT, LOAD},
    {ETS_MESSAGE_MISSING_WEIGHT, "Failed to get metadata for key %n", ETS_CODE_NOT_FOUND, LOAD},
    {ETS_MESSAGE_MISSING_WEIGHT, "Failed to get constant data for key %n from named_data_map", LOAD},
    {ETS_MESSAGE_MISSING_WEIGHT, "Failed to load constant data for key %n", LOAD},
    {ETS_MESSAGE_NO_WEIGHTS, "external_data_map is null", ETS_CODE_INVALID_STATE, LOAD},
    {ETS_MESSAGE_NO_WEIGHTS, "Cannot retrieve external tensor with fqn", ETS_CODE_INVALID_EXTERNAL_DATA,
     LOAD},
    {ETS_MESSAGE_WEIGHT_DIFFERS, "Sizes mismatch. Expected %d, got %d", ETS_CODE_INVALID_EXTERNAL_DATA, LOAD},
    {ETS_MESSAGE_WEIGHT_DIFFERS, "Scalar type mismatch. Expected %d", ETS_CODE_INVALID_EXTERNAL_DATA, LOAD},
    {ETS_MESSAGE_WEIGHT_DIFFERS, "Dim order size mismatch. Expected %d", ETS_CODE_INVALID_EXTERNAL_DATA,
     LOAD},
    {ETS_MESSAGE_WEIGHTS_DAMAGED, "Segment index %d for key %n is out of bounds",
     ETS_CODE_INVALID_EXTERNAL_DATA, LOAD},
    {ETS_MESSAGE_WEIGHTS_DAMAGED, "malformed PTD file", ETS_CODE_INVALID_EXTERNAL_DATA, LOAD},
    {ETS_MESSAGE_OVER_BOUND, "Attempted to resize a bounded tensor with %s of %d elements to %d elements"},
    {ETS_MESSAGE_STATIC_SHAPE, "Attempted to resize a static tensor"},
    {ETS_MESSAGE_WRONG_RANK, "Attempted to change the tensor rank which is immutable: old=%d, new=%d"},
    {ETS_MESSAGE_WRONG_INPUT_TYPE, "Input %d has unexpected scalar type", ETS_CODE_INVALID_ARGUMENT},
    {ETS_MESSAGE_WRONG_INPUT_TYPE, "Input %d was expected to have type", ETS_CODE_INVALID_ARGUMENT},
    {ETS_MESSAGE_WRONG_INPUT_TYPE, "The %d-th input tensor's scalartype", ETS_CODE_INVALID_ARGUMENT},
    {ETS_MESSAGE_WRONG_INPUT_COUNT, "Invalid number of inputs provided", ETS_CODE_INVALID_ARGUMENT},
    {ETS_MESSAGE_WRONG_INPUT_COUNT, "The length of given input array (%d)", ETS_CODE_INVALID_ARGUMENT},
    {ETS_MESSAGE_WRONG_INPUT_COUNT, "Input index (%d) must be less than", ETS_CODE_INVALID_ARGUMENT},
    {ETS_MESSAGE_WRONG_INPUT_COUNT, "Input %d has not been set", ETS_CODE_INVALID_ARGUMENT},
    {ETS_MESSAGE_MIXED_DIM_ORDERS, "input tensors have different dim orders"},
    {ETS_MESSAGE_UNSUPPORTED_DIM_ORDER, "Expected tensor to have default"},
    {ETS_MESSAGE_BAD_INDEX, "indices_ptr[%d] %s >= weight.size(0)"},
    {ETS_MESSAGE_BAD_INDEX, "indices_ptr[%d] %s < 0"},
    {ETS_MESSAGE_BAD_INDEX, "Index out of bounds for weight"},
    {ETS_MESSAGE_BAD_INDEX, " is out of bounds for input dimension %d"},
    {ETS_MESSAGE_BAD_INDEX, "Index is out of bounds for dimension %d"},
    {ETS_MESSAGE_BAD_INDEX, "index[%d] = %s is out of range [0, %d)"},
    {ETS_MESSAGE_DIVISION_BY_ZERO, "operation encountered integer division by zero"},
    {ETS_MESSAGE_UNHANDLED_TYPE, "Unhandled dtype %n for "},
    {ETS_MESSAGE_TYPE_NOT_SELECTED, "dtype '%d' not selected for operator"},
    {ETS_MESSAGE_POOL_EXHAUSTED, "Memory allocation failed: %dB requested%s, %dB available",
     ETS_CODE_NO_MEMORY},
    {ETS_MESSAGE_HEAP_EXHAUSTED, "Malloc failed to allocate %d bytes", ETS_CODE_NO_MEMORY},
    {ETS_MESSAGE_HEAP_EXHAUSTED, "MemoryError: std::bad_alloc"},
    {ETS_MESSAGE_OLD_PROGRAM, "PTE file relies on the constant_buffer path", ETS_CODE_INVALID_PROGRAM, LOAD},
    {ETS_MESSAGE_OLD_PROGRAM, "Program identifier 'ET0%d' != expected", ETS_CODE_INVALID_PROGRAM, LOAD},
    {ETS_MESSAGE_NOT_A_PROGRAM, "Program identifier '", ETS_CODE_INVALID_PROGRAM, LOAD},
    {ETS_MESSAGE_FILE_CUT_SHORT,
     "File size is too small. Expected file size from extended header is %d, actual file size from data "
     "loader is %d",
     ETS_CODE_INVALID_PROGRAM, LOAD},
    {ETS_MESSAGE_FILE_CUT_SHORT,
     "File size is too small; file may be corrupted or truncated. Expected %d from flat_tensor header, "
     "received %d",
     ETS_CODE_INVALID_EXTERNAL_DATA, LOAD},
    {ETS_MESSAGE_KERNEL_REGISTERED_TWICE, "Re-registering %n, from ", ALREADY_REGISTERED, LOAD},
    {ETS_MESSAGE_TOO_MANY_KERNELS, "The total number of kernels to be registered is larger than the limit",
     TOO_MANY_KERNELS, LOAD},
    {ETS_MESSAGE_PARAMETER_REFUSED,
     "XNN Runtime creation failed with code: xnn_status_unsupported_parameter"},
    {ETS_MESSAGE_CHECK_FAILED, "Internal Error: %s with code: xnn_status_"},
    {ETS_MESSAGE_CHECK_FAILED, "Check failed ("},
    {ETS_MESSAGE_CHECK_FAILED, "In function %s(), assert failed"},

    {ETS_MESSAGE_METHOD_CHOSEN, "Using method %m"},
    {ETS_MESSAGE_PAYLOAD_READ, "the last delegate payload read is at byte %d"},
    {ETS_MESSAGE_HARMLESS, "!!DEPRECATED!! This branch is deprecated"},
    {ETS_MESSAGE_HARMLESS, "is memory planned, or is a constant. Cannot override"},
    {ETS_MESSAGE_HARMLESS, "InternalConsistency verification requested but not available"},
    {ETS_MESSAGE_ARGUMENT, "arg %d with type id %d"},
    {ETS_MESSAGE_NOISE, "dtype: %d | dim order: ["},
};

/* Python prints some codes as "0x:14". Returns where the number ends, or NULL if there is none. */
static const char *take_number(const char *at, char field, ets_runtime_message *message, size_t *numbers) {
    at += field == 'e' && *at == ':';
    if (!(field == 'e' ? isxdigit((unsigned char)*at) : isdigit((unsigned char)*at))) {
        return NULL;
    }
    char *end;
    uint64_t number = strtoull(at, &end, field == 'e' ? 16 : 10);
    if (field == 'd') {
        message->numbers[(*numbers)++] = number;
    } else if (number > INT32_MAX) {
        return NULL;
    } else if (field == 'e') {
        message->code = (uint32_t)number;
    } else {
        *(field == 'c' ? &message->chain : &message->instruction) = (int32_t)number;
    }
    return end;
}

/* `rest` is the pattern after the field. Returns where the text ends, or NULL if it does not. */
static const char *find_end_of_text(const char *at, const char *rest) {
    size_t size = strcspn(rest, "%"), longest = strnlen(at, LONGEST_FIELD + size);
    if (size > 0) {
        return memmem(at, longest, rest, size);
    }
    const char *end = at;
    while (end < at + longest && !isspace((unsigned char)*end) && *end != '"') {
        end++;
    }
    return end;
}

/* An operator with no overload is logged as "aten::sym_size.", and a name may end a sentence. */
static const char *copy_name(ets_arena *arena, ets_bytes name) {
    while (name.size > 0 && name.data[name.size - 1] == '.') {
        name.size--;
    }
    return name.size > 0 ? ets_copy_text(arena, name.data, name.size) : NULL;
}

static bool match_at(ets_arena *arena, const char *at, const pattern *wanted, ets_runtime_message *message) {
    *message = (ets_runtime_message){
        wanted->kind,         at, wanted->implied_code ? wanted->implied_code : ETS_NONE,
        wanted->is_from_load, -1, -1};
    ets_bytes method = {0}, name = {0};
    size_t numbers = 0;
    for (const char *next = wanted->text; at && *next; next++) {
        if (*next != '%') {
            at = *at == *next ? at + 1 : NULL;
        } else if (strchr("cide", *++next)) {
            at = take_number(at, *next, message, &numbers);
        } else {
            const char *end = find_end_of_text(at, next + 1);
            ets_bytes text = {(const uint8_t *)at, end ? (size_t)(end - at) : 0};
            method = *next == 'm' ? text : method;
            name = *next == 'n' ? text : name;
            at = end;
        }
    }
    if (at) {
        message->method = copy_name(arena, method);
        message->name = copy_name(arena, name);
        /* A delegate's failure names no chain, and exporters write only one. */
        message->chain = message->instruction >= 0 ? ETS_MAX(message->chain, 0) : -1;
    }
    return at != NULL;
}

static bool find(ets_arena *arena, const char *text, size_t size, const pattern *wanted,
                 ets_runtime_message *message) {
    size_t plain = strcspn(wanted->text, "%");
    for (const char *at = text; (at = memmem(at, size - (size_t)(at - text), wanted->text, plain)); at++) {
        if (match_at(arena, at, wanted, message)) {
            return true;
        }
    }
    return false;
}

/* After the line with a tensor's type, the registry logs "0,", "1," and "]" as lines of their own. */
static bool is_part_of_dim_order(const char *text) {
    const char *after_digits = text + strspn(text, "0123456789");
    return strcmp(after_digits, after_digits > text ? "," : "]") == 0;
}

ets_runtime_message ets_parse_runtime_message(ets_arena *arena, const char *text) {
    ets_runtime_message message;
    size_t size = strlen(text);
    for (size_t i = 0; i < ETS_COUNT(patterns); i++) {
        if (find(arena, text, size, &patterns[i], &message)) {
            /* Many patterns match only the end of a message, after the condition of its check. */
            const char *check = strstr(text, "Check failed (");
            message.start = check && check < message.start ? check : message.start;
            return message;
        }
    }
    ets_message_kind kind = is_part_of_dim_order(text) ? ETS_MESSAGE_NOISE : ETS_MESSAGE_UNKNOWN;
    return (ets_runtime_message){kind, text, ETS_NONE, false, -1, -1};
}
