#include <etscope/analysis/explain.h>

#include "api/call.h"
#include "views/explain/explain.h"

typedef struct question {
    ets_explain_options options;
    ets_outcome outcome;
} question;

static ets_status explain_trace(ets_call *call, void *context) {
    question *asked = context;
    bool has_log = call->inputs->logs.count > 0;
    ETS_TRY((has_log ? ets_require_unchanged : ets_require_trace)(call->profile, call->error));
    const ets_analysis *analysis = ets_analyse(call->arena, call->inputs);
    ets_other_evidence other = {asked->options, call->inputs->logs.items, call->inputs->logs.count};
    ets_explanation explanation = ets_explain(call->arena, analysis, &other);
    ets_call_warn(call, explanation.warnings);
    ets_view_explanation(call->out, &explanation);
    asked->outcome = explanation.outcome;
    return ETS_OK;
}

ets_status ets_write_explanation(const ets_profile *profile, const ets_explain_options *options,
                                 const ets_output *output, ets_outcome *outcome, ets_error *error) {
    question asked = {.outcome = ETS_OUTCOME_OK};
    ETS_COPY_SIZED(&asked.options, options, death);
    ets_status status = ets_answer(profile, output, error, explain_trace, &asked);
    if (outcome) {
        *outcome = asked.outcome;
    }
    return status;
}

static ets_status explain_code(ets_call *call, void *context) {
    const char *text = *(const char **)context;
    if (!text) {
        return ets_fail(call->error, ETS_INVALID_ARGUMENT, "no error code was given");
    }
    const ets_error_code *code = ets_parse_error_code(call->arena, text);
    if (!code) {
        return ets_fail(call->error, ETS_NOT_FOUND, "%s: is not one of ExecuTorch's error codes", text);
    }
    ets_view_error_code(call->out, code);
    return ETS_OK;
}

ets_status ets_write_code_explanation(const char *code, const ets_output *output, ets_error *error) {
    static const ets_profile no_files;
    return ets_answer(&no_files, output, error, explain_code, (void *)&code);
}
