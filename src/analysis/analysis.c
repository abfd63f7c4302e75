#include "analysis/analysis.h"

#include <inttypes.h>

#include "analysis/stages.h"

static uint64_t add_saturating(uint64_t a, uint64_t b) {
    return a > INT64_MAX || b > INT64_MAX - a ? INT64_MAX : a + b;
}

static void count_losses(ets_arena *arena, ets_analysis *analysis) {
    ets_dropped *all = &analysis->dropped;
    for (size_t i = 0; i < analysis->trace->tracks.count; i++) {
        const ets_track *track = &analysis->trace->tracks.items[i];
        ets_dropped lost = track->dropped;
        *all = (ets_dropped){add_saturating(all->spans, lost.spans), add_saturating(all->values, lost.values),
                             add_saturating(all->logs, lost.logs)};
        if (lost.spans || lost.values || lost.logs) {
            ets_add_text(arena, &analysis->warnings,
                         "%s: the recorder could not keep %" PRIu64 " spans, %" PRIu64 " values and %" PRIu64
                         " log lines",
                         track->file, lost.spans, lost.values, lost.logs);
        }
    }
}

ets_analysis *ets_analyse(ets_arena *arena, const ets_inputs *inputs, const ets_inputs *lender) {
    bool borrows = lender && !inputs->program && !inputs->etrecord;
    const ets_inputs *owner = borrows ? lender : inputs;
    ets_analysis *analysis = ETS_NEW(arena, ets_analysis, 1);
    analysis->trace = &inputs->trace;
    analysis->program = owner->program;
    /* The reader has already warned of a record whose save failed before any method was in it. */
    analysis->etrecord = owner->etrecord && owner->etrecord->methods.count ? owner->etrecord : NULL;
    ETS_APPEND(arena, analysis->warnings, inputs->warnings);
    count_losses(arena, analysis);

    ets_stage stage = {.arena = arena, .inputs = inputs, .analysis = analysis};
    ets_find_runs(&stage);
    ets_group_runs(&stage);
    ets_find_sites(&stage);
    ets_match_companions(&stage, borrows);
    ets_nest_spans(&stage);
    ets_settle_self_times(&stage);
    return analysis;
}

static const ets_plan *plan_named(const ets_program *program, const char *name) {
    for (size_t i = 0; program && i < program->plans.count; i++) {
        if (ets_same_text(program->plans.items[i].name, name)) {
            return &program->plans.items[i];
        }
    }
    return NULL;
}

static const ets_etrecord_method *record_named(const ets_etrecord *etrecord, const char *name) {
    for (size_t i = 0; etrecord && i < etrecord->methods.count; i++) {
        if (ets_same_text(etrecord->methods.items[i].name, name)) {
            return &etrecord->methods.items[i];
        }
    }
    return NULL;
}

ets_method ets_analysis_method(const ets_analysis *analysis, const char *name) {
    for (size_t i = 0; i < analysis->groups.count; i++) {
        const ets_group *group = &analysis->groups.items[i];
        if (group->phase == ETS_PHASE_EXECUTE && ets_same_text(group->method.name, name)) {
            return group->method;
        }
    }
    return (ets_method){name, plan_named(analysis->program, name), record_named(analysis->etrecord, name)};
}
