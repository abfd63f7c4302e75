/* Which of several programs and ETRecords each group of runs belongs to.
 *
 * A journal has its program's fingerprint, which settles the program. An ETDump has none, so it goes to the
 * one program whose instructions it matches. An ETRecord has no fingerprint either, and two exports of one
 * model may match the same runs with different source lines. So ETRecords are tried by how near their names
 * are to the program's (v2/model.etrecord is nearest to v2/model.pte), and the nearest that match are kept.
 * If those give different labels, none is used, since a wrong label is worse than none. */
#include "analysis/core/companions.h"
#include "analysis/core/stages.h"
#include "analysis/labels/describe.h"
#include "base/file_warnings.h"
#include "base/path.h"

typedef enum nearness {
    SAME_FOLDER_AND_STEM,
    SAME_FOLDER,
    SAME_STEM,
    UNRELATED,
} nearness;

typedef struct model_chooser {
    ets_stage *stage;
    ets_matching *matching;
    const ets_inputs *owner;
    ets_file_warnings warnings;
} model_chooser;

/* The best of the programs, or of the ETRecords, that have been tried for a group and match it. */
typedef struct choice {
    ets_model best;
    const char *best_file; /* NULL while none matches. */
    const char *tied_file; /* One that matches as well as the best but has another signature; or NULL. */
    size_t unexplained;    /* The best one leaves the fewest of the delegates' events unexplained. */
    uint64_t signature;    /* Of the best one. Two candidates with one signature give the same labels. */
} choice;

static nearness nearness_of(const char *a, const char *b) {
    const char *a_name = ets_file_name(a), *b_name = ets_file_name(b);
    size_t folder = (size_t)(a_name - a), stem = (size_t)(ets_after_last(a_name, '.') - a_name);
    bool has_stem =
        stem && strncmp(a_name, b_name, stem) == 0 && ets_after_last(b_name, '.') == b_name + stem;
    if (folder == (size_t)(b_name - b) && strncmp(a, b, folder) == 0) {
        return has_stem ? SAME_FOLDER_AND_STEM : SAME_FOLDER;
    }
    return has_stem ? SAME_STEM : UNRELATED;
}

/* Programs with one fingerprint differ at most in their weights, so the runs may be of any of them. */
static nearness nearness_to(const ets_inputs *owner, const ets_program *program,
                            const ets_etrecord *etrecord) {
    nearness nearest = UNRELATED;
    for (size_t i = 0; program && i < owner->programs.count; i++) {
        if (owner->programs.items[i]->fingerprint == program->fingerprint) {
            nearness found = nearness_of(owner->programs.items[i]->file, etrecord->file);
            nearest = ETS_MIN(nearest, found);
        }
    }
    return nearest;
}

/* v1.etrecord is not v2.pte's ETRecord if there is a v1.pte, however well it matches. */
static bool is_named_for_another(const ets_inputs *owner, const ets_program *program,
                                 const ets_etrecord *etrecord) {
    nearness own = nearness_to(owner, program, etrecord);
    for (size_t i = 0; program && i < owner->programs.count; i++) {
        if (nearness_of(owner->programs.items[i]->file, etrecord->file) < own) {
            return true;
        }
    }
    return false;
}

/* Numbers the modules and lines that the group's sites now have, so that equal labels get equal numbers. */
static uint64_t number_labels(ets_arena *arena, ets_keys *keys, const ets_analysis *analysis,
                              const ets_group *group) {
    ets_indices numbers = {0};
    for (size_t i = 0; i < group->sites.count; i++) {
        const ets_label *label = &analysis->sites.items[group->sites.items[i]].label;
        for (size_t j = 0; j < label->modules.count; j++) {
            ETS_PUSH(arena, numbers,
                     ets_keys_add_text(arena, keys, ets_innermost_path(label->modules.items[j])));
        }
        for (size_t j = 0; j < label->sources.count; j++) {
            const ets_frame *frame = label->sources.items[j].frame;
            ETS_PUSH(arena, numbers, ets_keys_add_text(arena, keys, ets_source_file_name(frame)));
            ETS_PUSH(arena, numbers, frame->line);
        }
        ETS_PUSH(arena, numbers, ETS_NONE);
    }
    ETS_PUSH(arena, numbers, ETS_NONE);
    return ets_keys_add(arena, keys, numbers.items, numbers.count * sizeof *numbers.items);
}

/* Call it while the group's sites have the labels that the model gives. */
static uint64_t signature_of(ets_arena *arena, ets_keys *keys, const ets_analysis *analysis,
                             const ets_group *group, ets_model model) {
    if (!model.etrecord) {
        return model.program->fingerprint;
    }
    /* A load has no labels to compare, so every ETRecord counts as different. */
    return group->phase == ETS_PHASE_LOAD ? (uintptr_t)model.etrecord
                                          : number_labels(arena, keys, analysis, group);
}

/* Tries the model's ETRecord on a group, or its program if it has no ETRecord, and updates `found`. */
static void try_model(model_chooser *chooser, uint32_t index, ets_model model, ets_arena *arena,
                      ets_keys *keys, choice *found) {
    ets_analysis *analysis = chooser->stage->analysis;
    ets_group *group = &analysis->groups.items[index], untouched = *group;
    ets_arena *scratch = ets_arena_open_child(arena);
    ets_match_result trial = ets_match_model(scratch, chooser->matching, model, (ets_indices){&index, 1, 1});
    if (model.etrecord ? trial.model.etrecord != NULL : trial.model.program != NULL) {
        const char *file = model.etrecord ? model.etrecord->file : model.program->file;
        uint64_t signature = signature_of(arena, keys, analysis, group, model);
        if (!found->best_file || trial.unexplained < found->unexplained) {
            *found = (choice){model, file, NULL, trial.unexplained, signature};
        } else if (trial.unexplained == found->unexplained && signature != found->signature) {
            found->tied_file = file;
        }
    }
    *group = untouched;
    ets_arena_close(scratch);
}

static void warn(model_chooser *chooser, const ets_group *group, const char *what) {
    const ets_analysis *analysis = chooser->stage->analysis;
    const char *file = ets_track_of_run(analysis, group->runs.items[0])->file;
    if (group->phase == ETS_PHASE_EXECUTE) {
        ets_warn_of_file(&chooser->warnings, file,
                         ets_format(chooser->stage->scratch, "%s: its runs%s%s %s", file,
                                    group->method.name ? " of " : "",
                                    group->method.name ? group->method.name : "", what));
    }
}

static const ets_program *choose_program(model_chooser *chooser, ets_arena *arena, uint32_t index) {
    const ets_group *group = &chooser->stage->analysis->groups.items[index];
    choice found = {0};
    for (size_t i = 0; i < chooser->owner->programs.count; i++) {
        const ets_program *program = chooser->owner->programs.items[i];
        if (group->fingerprint && group->fingerprint == program->fingerprint) {
            return program;
        }
        if (!group->fingerprint && group->phase == ETS_PHASE_EXECUTE) {
            try_model(chooser, index, (ets_model){program}, arena, NULL, &found);
        }
    }
    if (found.tied_file) {
        warn(chooser, group,
             ets_format(arena,
                        "match both %s and %s, and have no fingerprint, so neither is used; give only one",
                        found.best_file, found.tied_file));
    } else if (!found.best_file && chooser->owner->programs.count) {
        warn(chooser, group, "are of none of the programs that were given");
    }
    return found.tied_file ? NULL : found.best.program;
}

static const ets_etrecord *choose_etrecord(model_chooser *chooser, ets_arena *arena, uint32_t index,
                                           const ets_program *program) {
    const ets_inputs *owner = chooser->owner;
    const ets_group *group = &chooser->stage->analysis->groups.items[index];
    choice found = {0};
    ets_keys keys = {0};
    for (nearness wanted = SAME_FOLDER_AND_STEM; wanted <= UNRELATED && !found.best_file; wanted++) {
        for (size_t i = 0; i < owner->etrecords.count; i++) {
            const ets_etrecord *etrecord = owner->etrecords.items[i];
            if (etrecord->methods.count && nearness_to(owner, program, etrecord) == wanted &&
                !is_named_for_another(owner, program, etrecord)) {
                try_model(chooser, index, (ets_model){program, etrecord}, arena, &keys, &found);
            }
        }
    }
    if (found.tied_file) {
        warn(chooser, group,
             ets_format(arena, "match both %s and %s, which differ, so they have no modules or lines; %s",
                        found.best_file, found.tied_file,
                        program ? "give each record its program's name"
                                : "give only one, or the programs too"));
    } else if (!found.best_file && owner->etrecords.count) {
        warn(chooser, group, "match none of the ETRecords, so they have no modules or lines");
    }
    return found.tied_file ? NULL : found.best.etrecord;
}

/* A load has no instructions to go by, so it takes the ETRecord of its program's executions, if any. */
static const ets_etrecord *etrecord_of_executions(const ets_analysis *analysis, const ets_program *program) {
    for (size_t i = 0; i < analysis->groups.count; i++) {
        const ets_model *model = &analysis->groups.items[i].model;
        if (model->program == program && model->etrecord) {
            return model->etrecord;
        }
    }
    return NULL;
}

static void choose_model(model_chooser *chooser, uint32_t index) {
    ets_analysis *analysis = chooser->stage->analysis;
    ets_group *group = &analysis->groups.items[index];
    ets_arena *arena = ets_arena_open_child(chooser->stage->scratch);
    ets_model model = {choose_program(chooser, arena, index)};
    bool is_load = group->phase == ETS_PHASE_LOAD;
    model.etrecord = is_load && model.program ? etrecord_of_executions(analysis, model.program) : NULL;
    /* Runs that are known to be of another program could match an ETRecord only by chance. */
    bool may_have_etrecord =
        model.program || (!is_load && !(group->fingerprint && chooser->owner->programs.count));
    if (!model.etrecord && may_have_etrecord) {
        model.etrecord = choose_etrecord(chooser, arena, index, model.program);
    }
    group->model = model;
    ets_arena_close(arena);
}

static void choose_models(ets_stage *stage, ets_matching *matching, const ets_inputs *owner,
                          ets_texts *warnings) {
    model_chooser chooser = {stage, matching, owner, {stage->arena, warnings}};
    /* Executions come first, since a load takes its ETRecord from them. */
    for (int loads = 0; loads < 2; loads++) {
        for (uint32_t i = 0; i < stage->analysis->groups.count; i++) {
            if ((stage->analysis->groups.items[i].phase == ETS_PHASE_LOAD) == loads) {
                choose_model(&chooser, i);
            }
        }
    }
    ets_sum_up_file_warnings(&chooser.warnings);
}

/* Arm's bare-metal runner counts cycles in 32 bits, so a larger reading shows a clock of another kind. */
static void assume_cycles(ets_analysis *analysis) {
    for (size_t i = 0; i < analysis->sites.count; i++) {
        const ets_event *span = analysis->sites.items[i].event;
        if (!ets_event_is_delegated(span) && span->end > UINT32_MAX) {
            return;
        }
    }
    for (size_t i = 0; i < analysis->groups.count; i++) {
        ets_group *group = &analysis->groups.items[i];
        group->unit = group->unit_assumed ? ETS_UNIT_CYCLES : group->unit;
    }
}

/* The groups that have one model. */
typedef struct model_groups {
    ets_model model;
    ets_indices groups;
} model_groups;

static void match_models(ets_stage *stage, ets_matching *matching, ets_model only, bool has_several,
                         ets_texts *mismatches) {
    ets_analysis *analysis = stage->analysis;
    ETS_LIST(model_groups) sets = {0};
    ets_keys keys = {0};
    ets_keys_add(stage->scratch, &keys, &only, sizeof only);
    ETS_PUSH(stage->scratch, sets, (model_groups){only});
    for (uint32_t i = 0; i < analysis->groups.count; i++) {
        ets_model model = has_several ? analysis->groups.items[i].model : only;
        uint32_t set = ets_keys_add(stage->scratch, &keys, &model, sizeof model);
        if (set == sets.count) {
            ETS_PUSH(stage->scratch, sets, (model_groups){model});
        }
        ETS_PUSH(stage->scratch, sets.items[set].groups, i);
    }
    bool host_counts_cycles = false;
    for (size_t i = 0; i < sets.count; i++) {
        ets_match_result result =
            ets_match_model(stage->arena, matching, sets.items[i].model, sets.items[i].groups);
        ETS_APPEND(stage->arena, analysis->warnings, result.warnings);
        ETS_APPEND(stage->arena, *mismatches, result.mismatches);
        host_counts_cycles |= result.host_counts_cycles;
        analysis->has_etrecord |= result.model.etrecord != NULL;
        /* The analysis names its model only if it has just one. Where several were given, the first set
         * holds the groups that have no model, so that is the second set. */
        if (sets.count == 1 || (sets.count == 2 && i == 1)) {
            analysis->program = result.model.program;
            analysis->etrecord = result.model.etrecord;
        }
    }
    if (host_counts_cycles) {
        assume_cycles(analysis);
    }
}

void ets_match_companions(ets_stage *stage, const ets_inputs *owner, const char *preferred) {
    ets_analysis *analysis = stage->analysis;
    ets_matching matching = {
        analysis,
        {stage->arena, analysis->inputs->delegate_tick_rate, analysis->inputs->kernel_names},
        preferred};
    for (size_t i = 0; i < analysis->sites.count; i++) {
        ets_site *site = &analysis->sites.items[i];
        if (analysis->groups.items[site->group].phase == ETS_PHASE_LOAD && site->role == ETS_ROLE_DELEGATED) {
            ets_note_declared_clock(stage->arena, &matching.context.load_clocks, analysis->trace,
                                    site->event);
        }
    }
    ets_texts mismatches = {0};
    ets_model only = {0};
    bool has_several = ets_has_several_models(owner);
    if (has_several) {
        choose_models(stage, &matching, owner, &mismatches);
    } else {
        /* The reader has already warned of an ETRecord whose save failed before any method was in it. */
        only = (ets_model){owner->program,
                           owner->etrecord && owner->etrecord->methods.count ? owner->etrecord : NULL};
    }
    match_models(stage, &matching, only, has_several, &mismatches);
    if (owner == analysis->inputs) {
        ETS_APPEND(stage->arena, analysis->warnings, mismatches);
    }
}
