/* The problem. Nothing in ExecuTorch's files ties a trace to its program or its ETRecord, and an ETDump does
 * not even name its methods. People give the wrong export by mistake, and a wrong label is worse than none.
 * So each group of runs must be matched to a method of each companion by content, or to none.
 *
 * The method. For each group:
 *
 *   1. If a journal has a fingerprint, the program must have the same one.
 *   2. The candidates are the method that the runs name, or else all of them. match.c keeps those whose
 *      instructions are the ones that ran. The program is asked first, since it tells more; the ETRecord is
 *      asked only if no method of the program matches.
 *   3. If several are left, each is used to label the sites on trial. A backend's convention may then object,
 *      as when the kernels that XNNPACK logged are not its payload's nodes.
 *   4. The ETRecord's method of the same name is compared with the program's.
 *   5. The sites are labelled. If a convention objects now, that companion is dropped, and they are labelled
 *      again without it.
 *
 * An example. An ETDump's runs each have a delegate call and then aten::add. The program has `encode`, with
 * three instructions, and `prefill` and `decode`, with those two. Step 2 drops `encode`. If the call logged
 * five kernels and only `decode`'s payload has five nodes, step 3 drops `prefill`. If both have five, the
 * group is "prefill or decode", and its sites get only the labels that both methods agree on.
 *
 * At the end no group has a plan or a graph from a companion that was found to be another model's, and a
 * debug build asserts that. */
#include "analysis/core/companions.h"

#include <assert.h>

#include "analysis/core/match.h"

enum {
    /* Trying a method means labelling every site, so this many are tried for a group and no more. */
    MOST_TRIALS = 32,
    /* Comparing instructions is cheaper. Where a companion has more methods than are tried, each comparison
     * takes its steps from this many, which the whole trace shares. */
    COMPARISON_STEPS = 1 << 25,
    STEPS_TO_BEGIN = 128, /* What a comparison costs besides its instructions and runs. */
    MOST_WARNINGS = 20
};

/* The program or the ETRecord. */
typedef struct companion {
    ets_keys names;
    ETS_LIST(ets_method) methods; /* Numbered as `names`: of two with one name, the first. */
    bool matched;                 /* It matched at least one group. */
    const char *mismatch;         /* The first reason why it did not match a group, or NULL. */
} companion;

/* The ETRecord's method for one of the program's, once they have been compared. */
typedef struct pairing {
    bool is_known;
    const ets_etrecord_method *etrecord; /* NULL if it has none that matches. */
} pairing;

typedef struct matcher {
    ets_arena *arena;
    ets_analysis *analysis;
    ets_matching *shared;
    ets_model model;
    companion program, etrecord;
    pairing *pairings; /* By plan. */
    ets_match_result result;
} matcher;

typedef ETS_LIST(ets_method) candidates;

static void warn(matcher *work, const char *warning) {
    if (work->result.warnings.count < MOST_WARNINGS) {
        ets_add_distinct(work->arena, &work->result.warnings, warning);
    }
}

static void note_mismatch(companion *file, const char *reason) {
    file->mismatch = file->mismatch ? file->mismatch : reason;
}

static void add_method(ets_arena *arena, companion *file, ets_method method) {
    if (ets_keys_add_text(arena, &file->names, method.name) == file->methods.count) {
        ETS_PUSH(arena, file->methods, method);
    }
}

static void list_methods(matcher *work) {
    const ets_program *program = work->model.program;
    const ets_etrecord *etrecord = work->model.etrecord;
    work->pairings = ETS_NEW(work->arena, pairing, program ? program->plans.count : 0);
    for (size_t i = 0; program && i < program->plans.count; i++) {
        const ets_plan *plan = &program->plans.items[i];
        add_method(work->arena, &work->program, (ets_method){plan->name, .plan = plan});
    }
    for (size_t i = 0; etrecord && i < etrecord->methods.count; i++) {
        const ets_etrecord_method *method = &etrecord->methods.items[i];
        add_method(work->arena, &work->etrecord, (ets_method){method->name, .etrecord = method});
    }
}

static ets_method *method_named(const companion *file, const char *name) {
    uint32_t index = ets_keys_find_text(&file->names, name);
    return index == ETS_NONE ? NULL : &file->methods.items[index];
}

/* A journal names the program that it traced. */
static const char *fingerprint_mismatch(const matcher *work, const ets_group *group) {
    if (!group->fingerprint || group->fingerprint == work->model.program->fingerprint) {
        return NULL;
    }
    for (size_t i = 0; i < group->runs.count; i++) {
        const ets_track *track = ets_track_of_run(work->analysis, group->runs.items[i]);
        if (track->fingerprint && track->fingerprint != work->model.program->fingerprint) {
            return ets_format(work->arena, "%s has the fingerprint of another", track->file);
        }
    }
    return NULL;
}

static bool can_compare(matcher *work, const ets_group *group, size_t methods) {
    uint64_t steps = (uint64_t)methods * (STEPS_TO_BEGIN + group->instructions.count + group->runs.count);
    if (methods <= MOST_TRIALS) {
        return true;
    }
    if (steps > COMPARISON_STEPS - work->shared->spent_steps) {
        warn(work,
             "there are too many methods to compare with every kind of run, so some runs have no labels");
        return false;
    }
    work->shared->spent_steps += steps;
    return true;
}

/* The companion's methods that the group's instructions match. */
static candidates find_candidates(matcher *work, const ets_group *group, const char *name, companion *file) {
    const ets_method *methods = name ? method_named(file, name) : file->methods.items;
    size_t count = name ? methods != NULL : file->methods.count;
    const char *reason = name ? ets_format(work->arena, "it has no method %s", name) : "it has no methods";
    candidates found = {0};
    if (!can_compare(work, group, count)) {
        return found;
    }
    ets_arena *scratch = ets_arena_open_child(work->arena);
    const ets_known_method *ran = count ? ets_executed_method(scratch, work->analysis, group) : NULL;
    for (size_t i = 0; i < count; i++) {
        reason = methods[i].plan ? ets_plan_mismatch(scratch, ran, methods[i].plan)
                                 : ets_etrecord_mismatch(scratch, ran, methods[i].etrecord);
        if (!reason) {
            ETS_PUSH(work->arena, found, methods[i]);
        }
    }
    if (!found.count) {
        note_mismatch(file, count > 1 ? "none of its methods has the instructions that ran"
                                      : ets_format(work->arena, "%s", reason));
    }
    ets_arena_close(scratch);
    return found;
}

/* Methods with the same instructions may still differ in what their delegates do. This keeps those that no
 * convention objects to and that leave the fewest events unexplained, or all if it objects to every one. */
static void try_candidates(matcher *work, ets_group *group, candidates *found) {
    size_t kept = 0, least_unexplained = SIZE_MAX;
    for (size_t i = 0; i < found->count && found->count <= MOST_TRIALS; i++) {
        ets_arena *scratch = ets_arena_open_child(work->arena);
        group->method = found->items[i];
        ets_labelling trial = ets_label_sites(scratch, work->analysis, group, &work->shared->context);
        if (!trial.program_mismatch && !trial.etrecord_mismatch && !trial.warnings.count &&
            trial.unexplained <= least_unexplained) {
            kept = trial.unexplained < least_unexplained ? 0 : kept;
            least_unexplained = trial.unexplained;
            found->items[kept++] = group->method;
        }
        ets_arena_close(scratch);
    }
    found->count = kept ? kept : found->count;
}

static const ets_etrecord_method *etrecord_for_plan(matcher *work, const ets_plan *plan) {
    pairing *pair = &work->pairings[plan - work->model.program->plans.items];
    if (!pair->is_known) {
        const ets_method *namesake = method_named(&work->etrecord, plan->name);
        const char *reason = namesake ? ets_etrecord_mismatch_with_plan(work->arena, namesake->etrecord, plan)
                                      : ets_format(work->arena, "it has no method %s", plan->name);
        note_mismatch(&work->etrecord, reason);
        *pair = (pairing){true, namesake && !reason ? namesake->etrecord : NULL};
    }
    return pair->etrecord;
}

/* Gives one method, with no companions if none matches, or several that match alike. */
static candidates find_methods(matcher *work, ets_group *group, const char *name, bool with_program) {
    candidates found = with_program ? find_candidates(work, group, name, &work->program) : (candidates){0};
    if (!found.count && work->model.etrecord && group->phase == ETS_PHASE_EXECUTE) {
        found = find_candidates(work, group, name, &work->etrecord);
    }
    if (found.count > 1) {
        try_candidates(work, group, &found);
    }
    for (size_t i = 0; found.count > 1 && i < found.count; i++) {
        if (ets_same_text(found.items[i].name, work->shared->preferred)) {
            warn(work,
                 ets_format(work->arena, "some runs fit several methods alike, and are all taken to be %s",
                            work->shared->preferred));
            found = (candidates){found.items + i, 1, 1};
        }
    }
    for (size_t i = 0; work->model.etrecord && i < found.count && i < MOST_TRIALS; i++) {
        found.items[i].etrecord =
            found.items[i].plan ? etrecord_for_plan(work, found.items[i].plan) : found.items[i].etrecord;
    }
    if (!found.count) {
        ETS_PUSH(work->arena, found, (ets_method){.name = name});
    }
    return found;
}

static void label_as_any_of(matcher *work, ets_group *group, candidates found) {
    for (size_t i = 0; i < found.count && i < MOST_TRIALS; i++) {
        ETS_PUSH(work->arena, group->alike, found.items[i].name);
    }
    ets_method none = {0};
    bool are_few = found.count <= MOST_TRIALS;
    ets_label_sites_alike(work->arena, work->analysis, group, are_few ? found.items : &none,
                          are_few ? found.count : 1, &work->shared->context);
    warn(work, ets_format(work->arena,
                          "the methods %s leave the same events, and an ETDump does not say which ran, so "
                          "their runs may be mixed and have no shapes; a journal tells them apart",
                          ets_join(work->arena, group->alike.items, group->alike.count, " and ")));
}

static ets_labelling label_as(matcher *work, ets_group *group, ets_method method) {
    group->method = method;
    return ets_label_sites(work->arena, work->analysis, group, &work->shared->context);
}

static void match_group(matcher *work, ets_group *group) {
    const char *name = group->method.name;
    const char *mismatch = work->model.program ? fingerprint_mismatch(work, group) : NULL;
    note_mismatch(&work->program, mismatch);
    candidates found = find_methods(work, group, name,
                                    work->model.program && !mismatch && group->phase == ETS_PHASE_EXECUTE);
    ets_labelling labelling = label_as(work, group, found.items[0]);
    if (labelling.program_mismatch) {
        note_mismatch(&work->program, labelling.program_mismatch);
        found = find_methods(work, group, name, false);
        labelling = label_as(work, group, found.items[0]);
    }
    if (labelling.etrecord_mismatch) {
        note_mismatch(&work->etrecord, labelling.etrecord_mismatch);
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
    work->program.matched |= group->method.plan != NULL;
    work->etrecord.matched |= group->method.etrecord != NULL;
    work->result.unexplained += labelling.unexplained;
    work->result.host_counts_cycles |= labelling.host_counts_cycles;
    if (found.count > 1) {
        label_as_any_of(work, group, found);
    }
}

/* With no execution to go by, the ETRecord can still be checked against the program. */
static void match_companions_alone(matcher *work) {
    size_t shared = 0;
    for (size_t i = 0; i < work->program.methods.count; i++) {
        const ets_method *method = &work->program.methods.items[i];
        if (method_named(&work->etrecord, method->name)) {
            etrecord_for_plan(work, method->plan);
            shared++;
        }
    }
    note_mismatch(&work->etrecord, shared ? NULL : "it has none of the program's methods");
}

/* Warns if the companion failed to match some runs. Returns false if it also matched none. */
static bool report_mismatch(matcher *work, const companion *given, const char *file, const char *kind) {
    if (given->mismatch) {
        const char *warning =
            given->matched
                ? ets_format(work->arena,
                             "%s: does not match some of the runs (%s), so it gives those no labels", file,
                             given->mismatch)
                : ets_format(work->arena,
                             "%s: is the %s of another model or export (%s), so it gives no labels", file,
                             kind, given->mismatch);
        ETS_PUSH(work->arena, work->result.mismatches, warning);
    }
    return given->matched || !given->mismatch;
}

/* An ETDump's loads look alike, but where there is one method there is no doubt. */
static const char *only_method(ets_model model) {
    if (model.program) {
        return model.program->plans.count == 1 ? model.program->plans.items[0].name : NULL;
    }
    return model.etrecord && model.etrecord->methods.count == 1 ? model.etrecord->methods.items[0].name
                                                                : NULL;
}

ets_match_result ets_match_model(ets_arena *arena, ets_matching *matching, ets_model model,
                                 ets_indices groups) {
    ets_analysis *analysis = matching->analysis;
    matcher work = {arena, analysis, matching, model};
    list_methods(&work);
    bool executed = false;
    for (size_t i = 0; i < groups.count; i++) {
        match_group(&work, &analysis->groups.items[groups.items[i]]);
        executed = executed || analysis->groups.items[groups.items[i]].phase == ETS_PHASE_EXECUTE;
    }
    if (!executed && model.program && model.etrecord) {
        match_companions_alone(&work);
    }
    if (model.program && report_mismatch(&work, &work.program, model.program->file, "program")) {
        work.result.model.program = model.program;
    }
    if (model.etrecord && report_mismatch(&work, &work.etrecord, model.etrecord->file, "record")) {
        work.result.model.etrecord = model.etrecord;
    }
    for (size_t i = 0; i < groups.count; i++) {
        ets_group *group = &analysis->groups.items[groups.items[i]];
        group->model = work.result.model;
        if (group->phase == ETS_PHASE_LOAD && !group->method.name) {
            group->method.name = only_method(group->model);
        }
        assert(!group->method.plan || group->model.program);
        assert(!group->method.etrecord || group->model.etrecord);
    }
    return work.result;
}
