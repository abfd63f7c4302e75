#include <etscope/analysis/diff.h>

#include "api/call.h"
#include "base/file.h"
#include "views/diff.h"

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
    for (size_t i = 0; i < request->baseline->paths.count && call->output.path; i++) {
        if (ets_same_file(call->output.path, request->baseline->paths.items[i])) {
            return ets_fail(call->error, ETS_INVALID_ARGUMENT,
                            "%s: the output is one of the baseline's files", call->output.path);
        }
    }
    ets_diff diff;
    ETS_TRY(ets_make_diff(call->arena, ets_analyse(call->arena, baseline, call->inputs),
                          ets_analyse(call->arena, call->inputs, baseline), &request->options, &diff,
                          call->error));
    ets_call_warn(call, diff.warnings);
    ets_view_diff(call->out, &diff);
    request->gate = diff.gate;
    return ETS_OK;
}

ets_status ets_write_diff(const ets_profile *profile, const ets_profile *baseline,
                          const ets_diff_options *options, const ets_output *output, ets_gate *gate,
                          ets_error *error) {
    diff_request request = {baseline, .gate = ETS_GATE_UNDECIDED};
    ets_copy_sized(&request.options, sizeof request.options, options);
    ets_status status = baseline ? ets_answer(profile, output, error, answer, &request)
                                 : ets_fail(error, ETS_INVALID_ARGUMENT, "a diff needs a baseline");
    if (gate) {
        *gate = request.gate;
    }
    return status;
}
