/* One public call: its run in the journal, and its log lines. */
#include "internal.h"

#include <string.h>

#include "record/attached.h"
#include "record/error_codes.h"

/* The log lines that name an operator. It comes after `marker`, and then after `skip`. */
static const struct {
    const char *marker, *skip;
} operator_lines[] = {
    {"KernelCall failed at instruction ", " in operator "},
    {"Missing operator: [", "] "},
};

/* The inputs have not been checked yet, since the sizes of one that is refused are worth having too. */
static int32_t sizes_of_input(const void *inputs, size_t index, int64_t *sizes) {
    const ets_module_value *input = (const ets_module_value *)inputs + index;
    const ets_tensor_view *tensor = &input->tensor;
    if (input->type != ETS_MODULE_TENSOR || tensor->rank > ETS_MAX_INPUT_RANK ||
        (tensor->rank && !tensor->sizes)) {
        return ETS_NOT_A_TENSOR;
    }
    for (uint32_t i = 0; i < tensor->rank; i++) {
        if (tensor->sizes[i] < 0) {
            return ETS_NOT_A_TENSOR;
        }
        sizes[i] = tensor->sizes[i];
    }
    return (int32_t)tensor->rank;
}

/* The runtime's first hook begins the run, or else the first error does. So a runtime with no hooks
 * leaves the journal empty, which lets the ETDump writer say why. */
void ets_call_begin_run(void *module) {
    ets_recorder *recorder = ((ets_module *)module)->recorder;
    ets_module_call_state *call = &((ets_module *)module)->call;
    if (call->run_begun || !call->block || !recorder) {
        return;
    }
    call->run_begun = true;
    const ets_module_call *request = call->request;
    ets_run_begin(recorder, ets_name_intern(recorder, call->block), ets_name_intern(recorder, call->method),
                  request && request->warmup ? ETS_RUN_WARMUP : 0);
    if (request && request->has_bundled_input && request->bundled_input >= 0) {
        ets_run_set_bundled_input(recorder, request->bundled_input);
    }
    if (request && request->inputs && request->input_count > 0) {
        ets_run_set_inputs_from(recorder, sizes_of_input, request->inputs, request->input_count,
                                request->has_position ? request->position : ETS_NO_POSITION);
    }
}

void ets_call_begin_delegate(void *module, size_t payload_offset) {
    ets_module_call_state *call = &((ets_module *)module)->call;
    call->last_payload_offset = payload_offset;
    ets_memory_watch_enter_delegate(&((ets_module *)module)->memory_watch, call->delegates_begun++);
}

static bool is_error(char level) {
    return level == 'E' || level == 'F';
}

static void note_operator(ets_message *operators, const char *text) {
    for (size_t i = 0; text && i < sizeof operator_lines / sizeof operator_lines[0]; i++) {
        const char *at = strstr(text, operator_lines[i].marker);
        at = at ? strstr(at, operator_lines[i].skip) : NULL;
        if (at) {
            at += strlen(operator_lines[i].skip);
            size_t length = strcspn(at, " ");
            while (length > 0 && strchr(":.", at[length - 1])) {
                length--;
            }
            ets_message_add_item(operators, at, length);
        }
    }
}

static void add_to_journal(ets_module *module, ets_log_message message) {
    if (is_error(message.level)) {
        ets_call_begin_run(module);
    }
    if (module->call.run_begun) {
        message.ticks =
            module->on_executorch_clock && message.ticks ? message.ticks : ets_recorder_now(module->recorder);
        ets_record_log(module->recorder, &message);
    }
}

static void take_log_line(void *context, const ets_log_message *message) {
    ets_module *module = context;
    ets_log_buffer_add(&module->log, module->call.listener.call, message);
    note_operator(&module->call.operators, message->text);
    module->call.delegate_failed |= message->text && strstr(message->text, "CALL_DELEGATE execute failed");
    add_to_journal(module, *message);
}

void ets_call_begin(ets_module *module, const char *block, const char *method) {
    ets_module_call_state *call = &module->call;
    call->block = block;
    call->method = method;
    call->request = NULL;
    call->delegates_begun = 0;
    call->run_begun = call->delegate_failed = false;
    call->method_pool_before = module->method_pool.used;
    call->chain = ETS_NO_CHAIN;
    call->instruction = -1;
    ets_message_clear(&call->operators);
    ets_message_clear(&call->cause);
    ets_message_clear(&call->advice);
    module->heap.refused = module->method_pool.refused = module->temporary_pool.refused = 0;
    module->temporary_pool.call_peak = 0;
    call->listener = (ets_log_listener){.take = take_log_line, .context = module, .quiet = module->quiet};
    ets_log_listen(&call->listener);
}

ets_status ets_call_fail(ets_module *module, ets_status status, uint32_t code, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    ets_message_add_list(&module->call.cause, format, arguments);
    va_end(arguments);
    module->call.code = code;
    return status;
}

const char *ets_call_first_error(ets_module *module, uint32_t code, ets_log_entry *storage) {
    /* With room for one line, the buffer gives the pinned one: the call's first error. */
    bool found =
        ets_log_buffer_read(&module->log, module->call.listener.call, storage, 1) && is_error(storage->level);
    return found ? storage->text : ets_describe_code(code)->meaning;
}

const char *ets_call_find_in_log(ets_module *module, const char *phrase, ets_log_entry *storage) {
    ets_log_entry lines[ETS_MODULE_ERROR_LOGS];
    size_t count =
        ets_log_buffer_read(&module->log, module->call.listener.call, lines, ETS_MODULE_ERROR_LOGS);
    for (size_t i = 0; i < count; i++) {
        if (strstr(lines[i].text, phrase)) {
            *storage = lines[i];
            return strstr(storage->text, phrase) + strlen(phrase);
        }
    }
    return NULL;
}

static void record_diagnosis(ets_module *module, char level, const ets_message *text) {
    ets_log_message line = {
        .size = sizeof line, .level = level, .file = ETS_DIAGNOSIS_FILE, .text = text->text};
    if (text->length > 0) {
        add_to_journal(module, line);
    }
}

static void record_failure(ets_module *module) {
    const ets_module_call_state *call = &module->call;
    ets_log_entry storage;
    if (call->delegates_begun > 0 && ets_call_find_in_log(module, "Init failed for backend", &storage)) {
        /* ExecuTorch does not say which delegate it was, but the analyser can tell from this. */
        ets_message place = {0};
        ets_message_add(&place, "the last delegate payload read is at byte %zu", call->last_payload_offset);
        record_diagnosis(module, 'D', &place);
    }
    record_diagnosis(module, 'E', &call->cause);
    record_diagnosis(module, 'I', &call->advice);
    if (call->run_begun) {
        ets_record_error(module->recorder, call->code, ETS_NO_NAME, call->chain,
                         call->chain == ETS_NO_CHAIN ? 0 : call->instruction);
    }
}

static void record_pool(ets_recorder *recorder, const char *name, size_t bytes) {
    if (bytes > 0) {
        ets_record_pool_use(recorder, ets_name_intern(recorder, name), bytes);
    }
}

ets_status ets_call_end(ets_module *module, ets_status status, ets_module_error *error) {
    ets_module_call_state *call = &module->call;
    if (status != ETS_OK) {
        ets_report_failure(module, status, error);
        record_failure(module);
    }
    if (call->run_begun) {
        record_pool(module->recorder, "method_pool", module->method_pool.used - call->method_pool_before);
        record_pool(module->recorder, "temporary_pool", module->temporary_pool.call_peak);
        ets_run_end(module->recorder);
    }
    if (call->listener.heard) {
        ets_log_buffer_end_call(&module->log, call->listener.call);
    }
    ets_log_stop_listening(&call->listener);
    return status;
}
