#include "analysis/core/analysis.h"

#include <math.h>

#include "analysis/core/stages.h"

ets_analysis *ets_analyse(ets_arena *arena, const ets_inputs *inputs) {
    return ets_analyse_with(arena, inputs, (ets_hints){0});
}

ets_analysis *ets_analyse_with(ets_arena *arena, const ets_inputs *inputs, ets_hints hints) {
    bool borrows = hints.lender && !inputs->program && !inputs->etrecord;
    const ets_inputs *owner = borrows ? hints.lender : inputs;
    if (inputs->trace.spilling_arena) {
        ets_arena_set_spilling(arena, true);
    }
    ets_analysis *analysis = ETS_NEW(arena, ets_analysis, 1);
    analysis->inputs = inputs;
    analysis->trace = &inputs->trace;
    ETS_APPEND(arena, analysis->warnings, inputs->warnings);
    analysis->dropped = ets_count_dropped(arena, analysis->trace, &analysis->warnings);

    ets_stage stage = {.arena = arena, .scratch = ets_arena_open_child(arena), .analysis = analysis};
    stage.reader = ets_open_block_reader(stage.scratch, analysis->trace, "sorting out runs");
    ets_find_runs(&stage);
    ets_find_switched_runs(&stage);
    ets_group_runs(&stage);
    ets_find_sites(&stage);
    ets_arena_set_task(arena, "labelling %zu sites", analysis->sites.count);
    ets_match_companions(&stage, owner, hints.method);
    ets_settle_sites(&stage);
    ets_arena_close(stage.scratch);
    return analysis;
}

const char *ets_run_state_name(ets_run_state state) {
    static const char *const names[] = {"complete", "warm-up", "cut", "failed", "unfinished"};
    return names[state];
}

/* One run is drawn from each equal stretch. A fixed place in it could fall in step with something periodic,
 * so the place follows the golden ratio, which is in step with no period. */
ets_indices ets_sample_runs(ets_arena *arena, ets_indices runs, size_t most) {
    ets_indices sample = {0};
    size_t count = ETS_MIN(most, runs.count);
    for (size_t i = 0; i < count; i++) {
        size_t first = i * runs.count / count, end = (i + 1) * runs.count / count;
        double place = fmod((double)(i + 1) * 0.6180339887498949, 1);
        ETS_PUSH(arena, sample, runs.items[first + (size_t)(place * (double)(end - first))]);
    }
    return sample;
}

static int compare_runs(const void *a, const void *b) {
    return ETS_COMPARE(*(const uint32_t *)a, *(const uint32_t *)b);
}

void ets_sort_runs(ets_indices *runs) {
    ETS_SORT(*runs, compare_runs);
    size_t kept = 0;
    for (size_t i = 0; i < runs->count; i++) {
        if (kept == 0 || runs->items[i] != runs->items[kept - 1]) {
            runs->items[kept++] = runs->items[i];
        }
    }
    runs->count = kept;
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

ets_method ets_model_method(const ets_analysis *analysis, ets_model model, const char *name) {
    for (size_t i = 0; i < analysis->groups.count; i++) {
        const ets_group *group = &analysis->groups.items[i];
        if (group->phase == ETS_PHASE_EXECUTE && ets_same_text(group->method.name, name) &&
            group->model.program == model.program && group->model.etrecord == model.etrecord) {
            return group->method;
        }
    }
    return (ets_method){name, plan_named(model.program, name), record_named(model.etrecord, name)};
}

ets_method ets_analysis_method(const ets_analysis *analysis, const char *name) {
    return ets_model_method(analysis, (ets_model){analysis->program, analysis->etrecord}, name);
}
