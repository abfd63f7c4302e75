#include "analysis/explain/explain.h"

#include "analysis/explain/log_failures.h"
#include "analysis/explain/trace_failures.h"

ets_explanation ets_explain(ets_arena *arena, const ets_analysis *analysis, const ets_other_evidence *other) {
    static const ets_other_evidence nothing;
    other = other ? other : &nothing;
    const ets_explain_options *options = &other->options;
    const ets_trace *trace = analysis->trace;
    ets_explanation explanation = {.death = options->death,
                                   .has_trace = trace->tracks.count > 0,
                                   .file_count = other->log_count,
                                   .dropped_spans = analysis->dropped.spans};
    ETS_APPEND(arena, explanation.warnings, analysis->warnings);
    for (size_t i = 0; i < trace->tracks.count; i++) {
        explanation.file_count += i == 0 || ets_track_at(trace, i)->file != ets_track_at(trace, i - 1)->file;
    }
    ets_failure_grouper grouper = {arena, &explanation};
    /* A log comes first, since beside an ETDump it is the one that has the code and the cause. */
    for (size_t i = other->log_count; i-- > 0;) {
        ets_explain_log(&grouper, &other->logs[i], analysis, options);
    }
    ets_explain_trace(&grouper, analysis, options);
    ets_rank_failure_groups(&explanation);
    explanation.outcome = explanation.incidents.count > 0 ? explanation.incidents.items[0].outcome
                          : options->death                ? ETS_OUTCOME_UNFINISHED
                                                          : ETS_OUTCOME_OK;
    return explanation;
}
