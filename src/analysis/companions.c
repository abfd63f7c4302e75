/* Which of the companions' methods each group is, if any. */
#include "analysis/fit.h"
#include "analysis/label_sites.h"
#include "analysis/stages.h"

/* Trying a method means labelling every site, so this many are tried for a group and no more. */
enum {
    MOST_TRIALS = 32,
    MOST_WARNINGS = 20
};

typedef struct verdict {
    bool fitted;        /* Some group. */
    const char *misfit; /* The first reason why it did not fit another. */
} verdict;

typedef struct matching {
    ets_arena *arena;
    ets_analysis *analysis;
    const char *preferred;
    ets_site_list load_sites;
    verdict program, etrecord;
    bool host_counts_cycles;
} matching;

typedef ETS_LIST(ets_method) candidates;

static void warn(const matching *work, const char *warning) {
    if (work->analysis->warnings.count < MOST_WARNINGS) {
        ets_add_distinct(work->arena, &work->analysis->warnings, warning);
    }
}

static void object(verdict *companion, const char *reason) {
    companion->misfit = companion->misfit ? companion->misfit : reason;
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

/* A journal names the program that it traced. */
static const char *fingerprint_misfit(const matching *work, const ets_group *group) {
    const ets_trace *trace = work->analysis->trace;
    for (size_t i = 0; i < group->runs.count; i++) {
        const ets_run *run = &work->analysis->runs.items[group->runs.items[i]];
        const ets_track *track = &trace->tracks.items[trace->blocks.items[run->block].track];
        if (track->fingerprint && track->fingerprint != work->analysis->program->fingerprint) {
            return ets_format(work->arena, "%s has the fingerprint of another", track->file);
        }
    }
    return NULL;
}

/* The methods of the program, or else of the record, that the group's instructions fit. */
static candidates find_candidates(matching *work, const ets_group *group, const char *name, bool in_program) {
    const ets_analysis *analysis = work->analysis;
    size_t count = in_program ? analysis->program->plans.count : analysis->etrecord->methods.count;
    const char *reason = name ? ets_format(work->arena, "it has no method %s", name) : "it has no methods";
    candidates found = {0};
    for (size_t i = 0, trials = 0; i < count && trials < MOST_TRIALS * MOST_TRIALS; i++) {
        const ets_plan *plan = in_program ? &analysis->program->plans.items[i] : NULL;
        const ets_etrecord_method *record = plan ? NULL : &analysis->etrecord->methods.items[i];
        ets_method method = {plan ? plan->name : record->name, plan, record};
        if (name && !ets_same_text(name, method.name)) {
            continue;
        }
        reason = plan ? ets_plan_misfit(work->arena, analysis, group, plan)
                      : ets_record_misfit_to_group(work->arena, record, analysis, group);
        if (!reason) {
            ETS_PUSH(work->arena, found, method);
        } else if (trials) {
            reason = "none of its methods has the instructions that ran";
        }
        trials++;
    }
    if (!found.count) {
        object(in_program ? &work->program : &work->etrecord, reason);
    }
    return found;
}

/* Methods with the same instructions may still differ in what their delegates do. */
static void try_candidates(matching *work, ets_group *group, candidates *found) {
    size_t kept = 0;
    for (size_t i = 0; i < found->count && found->count <= MOST_TRIALS; i++) {
        ets_arena *scratch = ets_arena_open_child(work->arena);
        group->method = found->items[i];
        ets_labelling trial = ets_label_sites(scratch, work->analysis, group, work->load_sites);
        if (!trial.program_mismatch && !trial.etrecord_mismatch && !trial.warnings.count) {
            found->items[kept++] = group->method;
        }
        ets_arena_close(scratch);
    }
    found->count = kept ? kept : found->count;
}

static const ets_etrecord_method *record_for_plan(matching *work, const ets_plan *plan) {
    const ets_etrecord_method *record = record_named(work->analysis->etrecord, plan->name);
    const char *reason = record ? ets_record_misfit_to_plan(work->arena, record, plan)
                                : ets_format(work->arena, "it has no method %s", plan->name);
    object(&work->etrecord, reason);
    return reason ? NULL : record;
}

/* Gives one method, with no companions if none fits, or several that fit alike. */
static candidates find_methods(matching *work, ets_group *group, const char *name, bool with_program) {
    candidates found = with_program ? find_candidates(work, group, name, true) : (candidates){0};
    if (!found.count && work->analysis->etrecord && group->phase == ETS_PHASE_EXECUTE) {
        found = find_candidates(work, group, name, false);
    }
    if (found.count > 1) {
        try_candidates(work, group, &found);
    }
    for (size_t i = 0; found.count > 1 && i < found.count; i++) {
        if (ets_same_text(found.items[i].name, work->preferred)) {
            warn(work,
                 ets_format(work->arena, "some runs fit several methods alike, and are all taken to be %s",
                            work->preferred));
            found = (candidates){found.items + i, 1, 1};
        }
    }
    for (size_t i = 0; work->analysis->etrecord && i < found.count && i < MOST_TRIALS; i++) {
        found.items[i].record =
            found.items[i].plan ? record_for_plan(work, found.items[i].plan) : found.items[i].record;
    }
    if (!found.count) {
        ETS_PUSH(work->arena, found, (ets_method){.name = name});
    }
    return found;
}

static void settle_for_several(matching *work, ets_group *group, candidates found) {
    for (size_t i = 0; i < found.count && i < MOST_TRIALS; i++) {
        ETS_PUSH(work->arena, group->alike, found.items[i].name);
    }
    ets_method none = {0};
    bool are_few = found.count <= MOST_TRIALS;
    ets_label_sites_alike(work->arena, work->analysis, group, are_few ? found.items : &none,
                          are_few ? found.count : 1, work->load_sites);
    warn(work,
         ets_format(
             work->arena,
             "the methods %s leave the same events, and an ETDump does not say which ran, so their runs are "
             "mixed and have no shapes; a journal tells them apart",
             ets_join(work->arena, group->alike.items, group->alike.count, " and ")));
}

static ets_labelling label_as(matching *work, ets_group *group, ets_method method) {
    group->method = method;
    return ets_label_sites(work->arena, work->analysis, group, work->load_sites);
}

static void match_group(matching *work, ets_group *group) {
    const char *name = group->method.name;
    const char *misfit = work->analysis->program ? fingerprint_misfit(work, group) : NULL;
    object(&work->program, misfit);
    candidates found = find_methods(work, group, name,
                                    work->analysis->program && !misfit && group->phase == ETS_PHASE_EXECUTE);
    ets_labelling labelling = label_as(work, group, found.items[0]);
    if (labelling.program_mismatch) {
        object(&work->program, labelling.program_mismatch);
        found = find_methods(work, group, name, false);
        labelling = label_as(work, group, found.items[0]);
    }
    if (labelling.etrecord_mismatch) {
        object(&work->etrecord, labelling.etrecord_mismatch);
        found.count = group->method.plan ? found.count : 1;
        for (size_t i = 0; i < found.count; i++) {
            found.items[i] =
                (ets_method){found.items[i].plan ? found.items[i].name : name, found.items[i].plan};
        }
        labelling = label_as(work, group, found.items[0]);
    }
    for (size_t i = 0; i < labelling.warnings.count; i++) {
        warn(work, labelling.warnings.items[i]);
    }
    work->program.fitted |= group->method.plan != NULL;
    work->etrecord.fitted |= group->method.record != NULL;
    work->host_counts_cycles |= labelling.host_counts_cycles;
    if (found.count > 1) {
        settle_for_several(work, group, found);
    }
}

/* With no execution to go by, the record can still be checked against the program. */
static void match_companions_alone(matching *work) {
    const ets_program *program = work->analysis->program;
    size_t shared = 0;
    for (size_t i = 0; i < program->plans.count && i < MOST_TRIALS * MOST_TRIALS; i++) {
        if (record_named(work->analysis->etrecord, program->plans.items[i].name)) {
            record_for_plan(work, &program->plans.items[i]);
            shared++;
        }
    }
    object(&work->etrecord, shared ? NULL : "it has none of the program's methods");
}

/* Returns whether the companion is of any use. */
static bool announce(const matching *work, verdict companion, const char *file, const char *kind,
                     bool quietly) {
    if (companion.misfit && !quietly) {
        const char *warning =
            companion.fitted
                ? ets_format(work->arena,
                             "%s: does not match some of the runs (%s), so it gives those no labels", file,
                             companion.misfit)
                : ets_format(work->arena,
                             "%s: is the %s of another model or export (%s), so it gives no labels", file,
                             kind, companion.misfit);
        ETS_PUSH(work->arena, work->analysis->warnings, warning);
    }
    return companion.fitted || !companion.misfit;
}

/* An ETDump's loads look alike, but where there is one method there is no doubt. */
static void name_loads(ets_analysis *analysis) {
    const char *name = NULL;
    if (analysis->program ? analysis->program->plans.count == 1
                          : analysis->etrecord && analysis->etrecord->methods.count == 1) {
        name = analysis->program ? analysis->program->plans.items[0].name
                                 : analysis->etrecord->methods.items[0].name;
    }
    for (size_t i = 0; i < analysis->groups.count; i++) {
        ets_group *group = &analysis->groups.items[i];
        group->method.name =
            group->phase == ETS_PHASE_LOAD && !group->method.name ? name : group->method.name;
    }
}

void ets_match_companions(ets_stage *stage, bool borrowed) {
    ets_analysis *analysis = stage->analysis;
    matching work = {
        .arena = stage->arena, .analysis = analysis, .preferred = stage->inputs->preferred_method};
    bool executed = false;
    for (size_t i = 0; i < analysis->sites.count; i++) {
        ets_site *site = &analysis->sites.items[i];
        if (analysis->groups.items[site->group].phase == ETS_PHASE_LOAD && site->role == ETS_ROLE_DELEGATED) {
            ETS_PUSH(work.arena, work.load_sites, site);
        }
    }
    for (size_t i = 0; i < analysis->groups.count; i++) {
        match_group(&work, &analysis->groups.items[i]);
        executed = executed || analysis->groups.items[i].phase == ETS_PHASE_EXECUTE;
    }
    if (!executed && analysis->program && analysis->etrecord) {
        match_companions_alone(&work);
    }
    if (analysis->program && !announce(&work, work.program, analysis->program->file, "program", borrowed)) {
        analysis->program = NULL;
    }
    if (analysis->etrecord && !announce(&work, work.etrecord, analysis->etrecord->file, "record", borrowed)) {
        analysis->etrecord = NULL;
    }
    name_loads(analysis);
    for (size_t i = 0; work.host_counts_cycles && i < analysis->groups.count; i++) {
        ets_group *group = &analysis->groups.items[i];
        group->unit = group->unit_assumed ? ETS_UNIT_CYCLES : group->unit;
    }
}
