#include <etscope/analysis/diff.h>

#include "api/call.h"
#include "views/diff/diff.h"

typedef struct diff_request {
    const ets_profile *baseline;
    ets_diff_options options;
    ets_gate gate;
} diff_request;

static ets_status answer(ets_call *call, void *context) {
    diff_request *request = context;
    const ets_inputs *baseline = &request->baseline->inputs;
    ETS_TRY(ets_require_trace(request->baseline, call->error));
    ETS_TRY(ets_require_trace(call->profile, call->error));
    ETS_TRY(ets_spare_inputs(request->baseline, call->output.path, call->error));
    const char *method = request->options.method;
    ets_diff diff;
    ETS_TRY(ets_make_diff(call->arena,
                          ets_analyse_with(call->arena, baseline, (ets_hints){call->inputs, method}),
                          ets_analyse_with(call->arena, call->inputs, (ets_hints){baseline, method}),
                          &request->options, &diff, call->error));
    ets_call_warn(call, diff.warnings);
    ets_view_diff(call->out, &diff);
    request->gate = diff.gate;
    return ETS_OK;
}

ets_status ets_write_diff(const ets_profile *profile, const ets_profile *baseline,
                          const ets_diff_options *options, const ets_output *output, ets_gate *gate,
                          ets_error *error) {
    diff_request request = {baseline, .gate = ETS_GATE_UNDECIDED};
    ETS_COPY_SIZED(&request.options, options, fail_over);
    ets_status status = baseline ? ets_answer(profile, output, error, answer, &request)
                                 : ets_fail(error, ETS_INVALID_ARGUMENT, "a diff needs a baseline");
    if (gate) {
        *gate = request.gate;
    }
    return status;
}
