#include <etscope/analysis/check.h>

#include "api/call.h"
#include "views/check/check.h"

static ets_status refuse_inputs(const ets_inputs *inputs, ets_error *error) {
    const char *file = inputs->etrecord             ? inputs->etrecord->file
                       : inputs->data_files.count   ? inputs->data_files.items[0].file
                       : inputs->trace.tracks.count ? inputs->trace.tracks.items[0].file
                                                    : "the input";
    return ets_fail(error, ETS_NOT_FOUND, "%s: has no program in it; add the .pte", file);
}

static ets_status check_profile(ets_call *call, const ets_profile *profile, const char *method,
                                ets_check *check) {
    const ets_inputs *inputs = &profile->inputs;
    if (!inputs->program) {
        return refuse_inputs(inputs, call->error);
    }
    ETS_TRY(ets_require_one_model(inputs, call->error));
    /* A trace has nothing to add, and one of another model must not rule the program out. */
    ets_inputs *companions = ETS_NEW(call->arena, ets_inputs, 1);
    *companions = *inputs;
    companions->trace = (ets_trace){0};
    *check = ets_check_program(call->arena, ets_analyse(call->arena, companions), inputs->data_files, method);
    ets_call_warn(call, check->warnings);
    return method && !check->methods.count
               ? ets_refuse_absent_plan(call->arena, inputs->program, method, call->error)
               : ETS_OK;
}

static ets_status write_check(ets_call *call, void *context) {
    const ets_check_options *options = context;
    size_t top = options->top ? options->top : SIZE_MAX;
    ets_check check;
    ETS_TRY(check_profile(call, call->profile, options->method, &check));
    if (!options->baseline) {
        ets_view_check(call->out, &check, NULL, top);
        return ETS_OK;
    }
    ets_check old;
    ETS_TRY(ets_require_unchanged(options->baseline, call->error));
    ETS_TRY(ets_spare_inputs(options->baseline, call->output.path, call->error));
    ETS_TRY(check_profile(call, options->baseline, options->method, &old));
    ETS_APPEND(call->arena, check.warnings, old.warnings);
    ets_program_changes changes = ets_compare_programs(call->arena, &old, &check);
    ets_view_check(call->out, &check, &changes, top);
    return ETS_OK;
}

ets_status ets_write_check(const ets_profile *profile, const ets_check_options *options,
                           const ets_output *output, ets_error *error) {
    ets_check_options copy;
    ETS_COPY_SIZED(&copy, options, top);
    return ets_answer(profile, output, error, write_check, &copy);
}
