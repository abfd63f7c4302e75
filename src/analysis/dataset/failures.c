#include "analysis/dataset/failures.h"

#include "analysis/tensors/first_nan.h"

static bool has_values(const ets_analysis *analysis) {
    for (uint32_t run = 0; run < analysis->runs.count; run++) {
        if (ets_block_has(ets_block_of_run(analysis, run), ETS_EVENT_VALUE)) {
            return true;
        }
    }
    return false;
}

/* An explanation looks at every track, so asking for one of each would take quadratic time. */
static bool may_have_failed(const ets_analysis *analysis) {
    for (uint32_t run = 0; run < analysis->runs.count; run++) {
        if (!ets_ran_to_the_end(ets_run_at(analysis, run)) ||
            ets_block_of_run(analysis, run)->flags & (ETS_BLOCK_FAILED | ETS_BLOCK_UNFINISHED)) {
            return true;
        }
    }
    return false;
}

/* An infinity is left out, since masks are made of them. */
static void add_first_nan(ets_arena *arena, const ets_analysis *analysis, ets_track_failures *failures) {
    const ets_first_nan *nan =
        has_values(analysis) ? ets_find_first_nan(arena, analysis, analysis->inputs) : NULL;
    if (!nan || !nan->is_nan) {
        return;
    }
    const ets_group *group = &analysis->groups.items[ets_run_at(analysis, nan->run)->group];
    ets_incident incident = {
        .code = ETS_NONE,
        .run = nan->run,
        .phase = group->phase,
        .method = group->method.name,
        .instruction = nan->chain < 0 ? -1 : nan->instruction,
        .operator_name = nan->label->operator_name ? nan->label->operator_name : nan->label->backend,
        .cause = nan->sentence,
    };
    ETS_PUSH(arena, *failures, (ets_track_failure){"nan", incident, ets_place_of_label(arena, nan->label)});
}

ets_track_failures ets_find_track_failures(ets_arena *arena, const ets_track_part *part,
                                           ets_texts *warnings) {
    ets_track_failures failures = {0};
    ets_explanation explanation =
        may_have_failed(part->analysis) ? ets_explain(arena, part->analysis, NULL) : (ets_explanation){0};
    size_t left_out = explanation.incident_count;
    for (size_t i = 0; i < explanation.groups.count; i++) {
        const ets_failure_group *group = &explanation.groups.items[i];
        ETS_PUSH(arena, failures,
                 (ets_track_failure){ets_outcome_name(group->example.outcome), group->example,
                                     ets_place_of_label(arena, &group->example.label), group->count});
        left_out -= group->count;
    }
    if (left_out) {
        ets_add_text(arena, warnings, "%s: its runs went wrong in too many ways, so %zu of them are left out",
                     part->track->file, left_out);
    }
    add_first_nan(arena, part->analysis, &failures);
    return failures;
}
