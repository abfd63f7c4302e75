/* A module's insides. */
#ifndef ETS_MODULE_INTERNAL_H
#define ETS_MODULE_INTERNAL_H

#include "engine.h"
#include "log_hook.h"
#include "message.h"
#include "versions.h"

typedef struct ets_module_entry {
    ets_module_method method;
    ets_module_value *inputs, *outputs;
    ets_layout *input_layouts, *output_layouts;
    void **copies;             /* For each input, room to convert it in; allocated when first needed. */
    ets_engine_method *loaded; /* NULL until the method is loaded. */
    bool is_constant, takes_position, has_run;
} ets_module_entry;

typedef struct ets_mapped_file {
    void *data;
    size_t size;
} ets_mapped_file;

/* The public call in progress, from ets_call_begin() to ets_call_end(). */
typedef struct ets_module_call_state {
    ets_log_listener listener;
    const char *block; /* What its run is called in the journal. NULL if it is to have none. */
    const char *method;
    const ets_module_call *request; /* NULL unless the call runs a method. */
    bool run_begun, delegate_failed;
    size_t method_pool_before;
    uint32_t delegates_begun;
    size_t last_payload_offset;

    uint32_t code;
    int32_t chain, instruction;
    ets_message operators; /* Those that the log named as failed or missing, separated by ", ". */
    ets_message cause, advice;
} ets_module_call_state;

struct ets_module {
    const char *path;
    ets_recorder *recorder;
    ets_engine *engine;
    ets_memory_watch memory_watch;
    uint32_t threads;
    uint64_t flags;
    ets_pool heap; /* Holds everything that lives as long as the module. */
    ets_pool method_pool, temporary_pool;
    ets_pool output_copies; /* Of the last run. */
    ets_mapped_file *files;
    size_t file_count;
    ets_module_entry *entries;
    size_t entry_count;
    const ets_module_entry *last_run; /* NULL if it failed. */
    bool quiet, method_only, on_executorch_clock, holds_thread_pool;

    ets_module_call_state call;
    /* The call's own lines. In the process's buffer, other threads could push them out. */
    ets_log_buffer log;
    ets_log_entry log_entries[ETS_MODULE_ERROR_LOGS];
};

/* ---- call.c ---- */

void ets_call_begin(ets_module *module, const char *block, const char *method);

/* Begins the call's run in the journal, if it has not begun. */
void ets_call_begin_run(void *module);

/* Notes that the call has reached the next delegate of the method that it loads. */
void ets_call_begin_delegate(void *module, size_t payload_offset);

/* Notes what went wrong and returns `status`. */
ETS_MESSAGE_FORMAT(4)
ets_status ets_call_fail(ets_module *module, ets_status status, uint32_t code, const char *format, ...);

/* The text of the first error that the call logged, or else what `code` means. */
const char *ets_call_first_error(ets_module *module, uint32_t code, ets_log_entry *storage);

/* What follows `phrase` in the first of the call's lines that has it, or NULL. */
const char *ets_call_find_in_log(ets_module *module, const char *phrase, ets_log_entry *storage);

/* Ends the run, and on failure puts the report in the journal and in `error`. Returns `status`. */
ets_status ets_call_end(ets_module *module, ets_status status, ets_module_error *error);

/* ---- report.c ---- */

/* Never NULL. */
const ets_error_code *ets_describe_code(uint32_t code);

/* Fills `error` from what the module's call has noted. */
void ets_report_failure(ets_module *module, ets_status status, ets_module_error *error);

/* Fills `error` for a failure with no module to hold it. */
ets_status ets_refuse(ets_module_error *error, ets_status status, uint32_t code, const char *message);

/* ---- diagnose.c ---- */

/* Each notes why the call in progress failed, and returns the status for it. */
ets_status ets_fail_for_method(ets_module *module);
ets_status ets_fail_to_load(ets_module *module, const ets_module_method *method, uint32_t code);
ets_status ets_fail_to_execute(ets_module *module, const ets_module_method *method, uint32_t code);

/* ---- inputs.c ---- */

ets_status ets_set_inputs(ets_module *module, ets_module_entry *entry, const ets_module_value *inputs,
                          size_t count);

#endif
