#include <etscope/analysis/export.h>

#include "api/call.h"
#include "views/timeline/chrome.h"

static ets_status answer(ets_call *call, void *context) {
    (void)context;
    ETS_TRY(ets_require_trace(call->profile, call->error));
    const ets_analysis *analysis = ets_analyse(call->arena, call->inputs);
    ETS_TRY(ets_require_chosen_runs(call->inputs, analysis->runs.count, call->error));
    ets_call_warn(call, analysis->warnings);
    ets_texts warnings = {0};
    ets_view_chrome(call->out, ets_make_timeline(call->arena, analysis), &warnings);
    ets_call_warn(call, warnings);
    return ETS_OK;
}

ets_status ets_export_chrome(const ets_profile *profile, const ets_output *output, ets_error *error) {
    return ets_answer(profile, output, error, answer, NULL);
}
