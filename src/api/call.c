#include "api/call.h"

#include <string.h>

#include "base/new_file.h"

typedef struct answering {
    ets_call call;
    ets_status (*answer)(ets_call *call, void *context);
    void *context;
} answering;

void ets_copy_sized(void *copy, size_t size, const void *given) {
    memset(copy, 0, size);
    if (given) {
        memcpy(copy, given, ETS_MIN(size, *(const size_t *)given));
    }
}

ets_status ets_open_guarded(ets_arena **arena, ets_status (*work)(void *context), void *context,
                            ets_error *error) {
    *arena = ets_arena_open();
    if (!*arena) {
        return ets_fail(error, ETS_OUT_OF_MEMORY, "out of memory");
    }
    ets_status status = ets_arena_guard(*arena, work, context, error);
    if (status != ETS_OK) {
        ets_arena_close(*arena);
        *arena = NULL;
    }
    return status;
}

static ets_status answer_and_commit(void *context) {
    answering *work = context;
    ets_call *call = &work->call;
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
    ets_copy_sized(copy, sizeof *copy, output);
    if (!profile) {
        return ets_fail(error, ETS_INVALID_ARGUMENT, "no profile was given");
    }
    if ((!copy->path && !copy->write) || (uint32_t)copy->format > ETS_FORMAT_MARKDOWN) {
        return ets_fail(error, ETS_INVALID_ARGUMENT,
                        "an output needs its size, a known format, and a path or a callback");
    }
    ETS_TRY(ets_require_unchanged(profile, error));
    work.call.inputs = &profile->inputs;
    ETS_TRY(ets_open_guarded(&work.call.arena, answer_and_commit, &work, error));
    ets_arena_close(work.call.arena);
    return ETS_OK;
}

void ets_call_warn(const ets_call *call, ets_texts warnings) {
    for (size_t i = 0; call->output.warn && i < warnings.count; i++) {
        call->output.warn(call->output.context, warnings.items[i]);
    }
}
