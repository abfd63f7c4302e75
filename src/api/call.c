#include "api/call.h"

#include <string.h>

#include "base/new_file.h"
#include "views/output/data_table.h"

typedef struct answering {
    ets_call call;
    ets_status (*answer)(ets_call *call, void *context);
    void *context;
} answering;

/* The table outlives the call, so it moves out of the call's arena once it is whole. */
static ets_status answer_as_table(void *context) {
    answering *work = context;
    ets_call *call = &work->call;
    ets_arena *arena = ets_arena_open_child(call->arena);
    ets_data_table *table = ETS_NEW(arena, ets_data_table, 1);
    table->arena = arena;
    call->out = ets_open_capture(call->arena);
    call->out->format = call->output.format = ETS_FORMAT_CSV;
    call->out->table = table;
    ETS_TRY(work->answer(call, work->context));
    if (!table->fields) {
        return ets_fail(call->error, ETS_INVALID_ARGUMENT, "the answer to this question is not a table");
    }
    ets_arena_detach(arena);
    *call->output.table = table;
    return ETS_OK;
}

static ets_status answer_and_commit(void *context) {
    answering *work = context;
    ets_call *call = &work->call;
    ets_arena_set_spilling(call->arena, call->inputs->trace.spilling_arena != NULL);
    ets_new_file *file = NULL;
    if (call->output.path) {
        ETS_TRY(ets_spare_inputs(call->profile, call->output.path, call->error));
        ETS_TRY(ets_new_file_open(call->arena, call->output.path, &file, call->error));
    }
    ets_writer *out = call->out = ETS_NEW(call->arena, ets_writer, 1);
    out->arena = call->arena;
    out->format = call->output.format;
    out->width = call->output.width;
    out->write = file ? ets_new_file_write : call->output.write;
    out->context = file ? file : call->output.context;

    ets_status status = work->answer(call, work->context);
    if (status != ETS_OK && !out->failed) {
        return status;
    }
    ets_flush(out);
    if (file) {
        return ets_new_file_commit(file, call->error);
    }
    return out->failed ? ets_fail(call->error, ETS_IO_ERROR, "the output could not be written") : ETS_OK;
}

ets_status ets_answer(const ets_profile *profile, const ets_output *output, ets_error *error,
                      ets_status (*answer)(ets_call *call, void *context), void *context) {
    answering work = {.call = {.profile = profile, .error = error}, .answer = answer, .context = context};
    ets_output *copy = &work.call.output;
    ETS_COPY_SIZED(copy, output, context);
    if (copy->table) {
        *copy->table = NULL;
    }
    if (!profile) {
        return ets_fail(error, ETS_INVALID_ARGUMENT, "no profile was given");
    }
    if ((!copy->path && !copy->write && !copy->table) || (uint32_t)copy->format > ETS_FORMAT_MARKDOWN) {
        return ets_fail(error, ETS_INVALID_ARGUMENT,
                        "an output needs its size, a known format, and a path, a callback or a table");
    }
    ETS_TRY(ets_require_unchanged(profile, error));
    work.call.inputs = &profile->inputs;
    ETS_TRY(
        ets_open_guarded(&work.call.arena, copy->table ? answer_as_table : answer_and_commit, &work, error));
    ets_arena_close(work.call.arena);
    return ETS_OK;
}

void ets_call_warn(const ets_call *call, ets_texts warnings) {
    for (size_t i = 0; call->output.warn && i < warnings.count; i++) {
        call->output.warn(call->output.context, warnings.items[i]);
    }
}
