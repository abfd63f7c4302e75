#include <etscope/analysis/events.h>

#include "api/call.h"
#include "views/events/events.h"

static ets_status write_events(ets_call *call, void *context) {
    (void)context;
    ETS_TRY(ets_require_trace(call->profile, call->error));
    ETS_TRY(ets_require_chosen_runs(call->inputs, call->inputs->trace.blocks.count, call->error));
    ets_texts losses = {0};
    ets_count_dropped(call->arena, &call->inputs->trace, &losses);
    ets_call_warn(call, call->inputs->warnings);
    ets_call_warn(call, losses);
    ets_view_events(call->out, call->inputs);
    return ETS_OK;
}

ets_status ets_write_events(const ets_profile *profile, const ets_output *output, ets_error *error) {
    return ets_answer(profile, output, error, write_events, NULL);
}
