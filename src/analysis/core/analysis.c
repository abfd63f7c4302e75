#include "analysis/core/analysis.h"

#include "analysis/core/stages.h"

ets_analysis *ets_analyse(ets_arena *arena, const ets_inputs *inputs) {
    return ets_analyse_with(arena, inputs, (ets_hints){0});
}

ets_analysis *ets_analyse_with(ets_arena *arena, const ets_inputs *inputs, ets_hints hints) {
    bool borrows = hints.lender && !inputs->program && !inputs->etrecord;
    const ets_inputs *owner = borrows ? hints.lender : inputs;
    ets_analysis *analysis = ETS_NEW(arena, ets_analysis, 1);
    analysis->trace = &inputs->trace;
    analysis->program = owner->program;
    /* The reader has already warned of a record whose save failed before any method was in it. */
    analysis->etrecord = owner->etrecord && owner->etrecord->methods.count ? owner->etrecord : NULL;
    ETS_APPEND(arena, analysis->warnings, inputs->warnings);
    analysis->dropped = ets_count_dropped(arena, analysis->trace, &analysis->warnings);

    ets_stage stage = {.arena = arena, .inputs = inputs, .analysis = analysis};
    ets_find_runs(&stage);
    ets_group_runs(&stage);
    ets_find_sites(&stage);
    ets_match_companions(&stage, borrows, hints.method);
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
