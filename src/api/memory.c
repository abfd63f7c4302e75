#include <etscope/analysis/memory.h>

#include "api/call.h"
#include "views/memory/memory.h"

static ets_status refuse_inputs(const ets_call *call, const char *method) {
    const ets_inputs *inputs = call->inputs;
    if (inputs->program) {
        return ets_fail(call->error, ETS_NOT_FOUND,
                        "%s: is not the program of this trace; give it alone to see its plan",
                        inputs->program->file);
    }
    if (!inputs->trace.tracks.count) {
        return ets_fail(call->error, ETS_NOT_FOUND, "%s: has no memory plan in it; add the .pte",
                        inputs->etrecord ? inputs->etrecord->file : "the input");
    }
    return ets_fail(call->error, ETS_NOT_FOUND,
                    "%s: has no allocations%s%s in it; add the .pte for its plan, or record them with "
                    "`etscope run`",
                    inputs->trace.tracks.items[0].file, method ? " of " : "", method ? method : "");
}

static ets_status write_memory(ets_call *call, void *context) {
    const ets_memory_options *options = context;
    ETS_TRY(ets_require_one_model(call->inputs, call->error));
    const ets_analysis *analysis =
        ets_analyse_with(call->arena, call->inputs, (ets_hints){.method = options->method});
    ets_memory memory = ets_analyse_memory(call->arena, analysis, options->method);

    ets_texts warnings = {0};
    ETS_APPEND(call->arena, warnings, analysis->warnings);
    ETS_APPEND(call->arena, warnings, memory.warnings);
    memory.warnings = warnings;
    ets_call_warn(call, warnings);

    if (memory.program && options->method && !memory.plans.count) {
        return ets_refuse_absent_plan(call->arena, memory.program, options->method, call->error);
    }
    if (!memory.program && !memory.allocators.count && !memory.process) {
        return refuse_inputs(call, options->method);
    }
    ets_view_memory(call->out, &memory, options->top ? options->top : SIZE_MAX);
    return ETS_OK;
}

ets_status ets_write_memory(const ets_profile *profile, const ets_memory_options *options,
                            const ets_output *output, ets_error *error) {
    ets_memory_options copy;
    ETS_COPY_SIZED(&copy, options, top);
    return ets_answer(profile, output, error, write_memory, &copy);
}
