/* Each pair of tables that could be compared gets a score, and the best pairs are taken first. */
#include "analysis/diff/pairing.h"

#include <math.h>

#include "analysis/labels/operator_name.h"
#include "analysis/report/titles.h"

/* So that the work stays linear, a table is scored only against those nearest in order to its namesake. */
enum {
    MOST_CANDIDATES = 64,
    SCORED_PAIRS = 1 << 17, /* Thousands of tables share these, and so each has fewer candidates. */
};

/* In order of importance. More is better in each. */
typedef enum criterion {
    SAME_NAME,
    SAME_PROGRAM,
    LIKE_OPERATORS,
    SAME_STAGE,
    SAME_INPUTS,
    SAME_THREADS,
    SAME_PACE,
    LIKE_TIME,
    CRITERION_COUNT,
} criterion;

typedef struct candidate {
    uint32_t tables[ETS_SIDE_COUNT];
    double scores[CRITERION_COUNT];
} candidate;

/* What is compared of a table. */
typedef struct table_traits {
    const ets_report_table *table;
    const char *inputs;
    ets_keys ops;
    ETS_LIST(double) calls; /* Numbered as `ops`. */
} table_traits;

typedef struct table_pairer {
    ets_arena *arena;
    const ets_report_data *const *reports;
    table_traits *traits[ETS_SIDE_COUNT];
    ETS_LIST(candidate) candidates;
    ets_table_pairing pairing;
} table_pairer;

static table_traits traits_of(ets_arena *arena, const ets_report_table *table) {
    table_traits traits = {table, ets_describe_inputs(arena, &table->times->kind)};
    for (size_t i = 0; i < table->times->rows.count; i++) {
        const ets_site_time *part = &table->times->rows.items[i];
        if (ets_site_kind(part->site) == ETS_ROW_FRAMEWORK) {
            continue;
        }
        uint32_t op = ets_keys_add_text(arena, &traits.ops, ets_bare_operator(part->site->op));
        if (op == traits.calls.count) {
            ETS_PUSH(arena, traits.calls, 0);
        }
        traits.calls.items[op] += part->calls;
    }
    return traits;
}

/* The calls that both make, as a part of those that either makes. */
static double compare_operators(const table_traits *a, const table_traits *b) {
    double shared = 0, all = 0;
    for (size_t i = 0; i < a->calls.count; i++) {
        uint32_t other = ets_keys_find_text(&b->ops, a->ops.list.items[i].text);
        shared += other == ETS_NONE ? 0 : fmin(a->calls.items[i], b->calls.items[other]);
        all += a->calls.items[i];
    }
    for (size_t i = 0; i < b->calls.count; i++) {
        all += b->calls.items[i];
    }
    return all > 0 ? shared / (all - shared) : 1;
}

/* A stage is compared with that stage whatever its method is called, since one export may have a method for
 * each stage and another one for both. */
static bool may_pair(const ets_run_kind *a, const ets_run_kind *b) {
    if (a->group->phase != b->group->phase || (a->stage && b->stage && a->stage != b->stage)) {
        return false;
    }
    const char *first = a->group->method.name, *second = b->group->method.name;
    return !first || !second || strcmp(first, second) == 0 || (a->stage && b->stage);
}

static void add_candidate(table_pairer *pairer, uint32_t base, uint32_t changed) {
    const table_traits *ours = &pairer->traits[ETS_SIDE_BASE][base],
                       *theirs = &pairer->traits[ETS_SIDE_NEW][changed];
    const ets_run_kind *a = &ours->table->times->kind, *b = &theirs->table->times->kind;
    if (!may_pair(a, b)) {
        return;
    }
    double ratio = (fabs(ours->table->times->typical) + 1) / (fabs(theirs->table->times->typical) + 1);
    bool both_ran = ours->table->times->runs.count && theirs->table->times->runs.count;
    candidate pair = {
        {base, changed},
        {
            [SAME_NAME] =
                a->group->method.name && ets_same_text(a->group->method.name, b->group->method.name),
            [SAME_PROGRAM] = a->group->fingerprint && a->group->fingerprint == b->group->fingerprint,
            [LIKE_OPERATORS] = both_ran ? round(100 * compare_operators(ours, theirs)) : -1,
            [SAME_STAGE] = a->stage == b->stage,
            [SAME_INPUTS] = ets_same_text(ours->inputs, theirs->inputs),
            [SAME_THREADS] = a->threads == b->threads,
            [SAME_PACE] = a->pace == b->pace,
            [LIKE_TIME] = -fabs(log(ratio)),
        }};
    ETS_PUSH(pairer->arena, pairer->candidates, pair);
}

static void find_candidates(table_pairer *pairer) {
    const ets_report_data *base = pairer->reports[ETS_SIDE_BASE], *changed = pairer->reports[ETS_SIDE_NEW];
    ets_keys titles = {0};
    ets_indices first_titled = {0};
    for (uint32_t i = 0; i < base->tables.count; i++) {
        if (ets_keys_add_text(pairer->arena, &titles, base->tables.items[i].title) == first_titled.count) {
            ETS_PUSH(pairer->arena, first_titled, i);
        }
    }
    size_t each = ETS_MIN(SCORED_PAIRS / (changed->tables.count + 1) + 1, (size_t)MOST_CANDIDATES);
    for (uint32_t i = 0; i < changed->tables.count; i++) {
        uint32_t title = ets_keys_find_text(&titles, changed->tables.items[i].title);
        size_t middle = title == ETS_NONE ? i : first_titled.items[title];
        size_t end = ETS_MIN(ETS_MAX(middle + (each + 1) / 2, each), base->tables.count);
        for (size_t j = end > each ? end - each : 0; j < end; j++) {
            add_candidate(pairer, (uint32_t)j, i);
        }
    }
}

static int best_first(const void *left, const void *right) {
    const candidate *a = left, *b = right;
    for (criterion i = 0; i < CRITERION_COUNT; i++) {
        if (a->scores[i] != b->scores[i]) {
            return ETS_COMPARE(b->scores[i], a->scores[i]);
        }
    }
    int order = ETS_COMPARE(a->tables[ETS_SIDE_NEW], b->tables[ETS_SIDE_NEW]);
    return order ? order : ETS_COMPARE(a->tables[ETS_SIDE_BASE], b->tables[ETS_SIDE_BASE]);
}

static bool is_execution(const table_pairer *pairer, ets_side side, uint32_t table) {
    return pairer->reports[side]->tables.items[table].group->phase == ETS_PHASE_EXECUTE;
}

/* Warns of a table that has no partner because another program's table took the one that it could have had.
 */
static void warn_of_stray(const table_pairer *pairer, const candidate *pair, ets_side side,
                          ets_texts *warnings) {
    const ets_report_data *report = pairer->reports[side];
    uint32_t rival = pairer->pairing.partners[!side][pair->tables[!side]];
    if (pairer->pairing.partners[side][pair->tables[side]] != ETS_NONE || rival == ETS_NONE ||
        !is_execution(pairer, side, rival)) {
        return;
    }
    const ets_time_table *stray = report->tables.items[pair->tables[side]].times,
                         *taken = report->tables.items[rival].times;
    const ets_track *track = ets_table_track(report->analysis, stray),
                    *other = ets_table_track(report->analysis, taken);
    if (stray->kind.group != taken->kind.group && track != other && warnings->count < MOST_CANDIDATES) {
        ets_add_distinct(pairer->arena, warnings,
                         ets_format(pairer->arena,
                                    "%s: is of another program than %s, and has nothing to be compared with",
                                    track->file, other->file));
    }
}

ets_table_pairing ets_pair_tables(ets_arena *arena, const ets_report_data *const reports[ETS_SIDE_COUNT],
                                  ets_texts *warnings) {
    table_pairer pairer = {arena, reports};
    for (ets_side side = 0; side < ETS_SIDE_COUNT; side++) {
        pairer.pairing.partners[side] = ets_new_indices(arena, reports[side]->tables.count);
        pairer.traits[side] = ETS_NEW(arena, table_traits, reports[side]->tables.count);
        for (size_t i = 0; i < reports[side]->tables.count; i++) {
            pairer.traits[side][i] = traits_of(arena, &reports[side]->tables.items[i]);
        }
    }
    find_candidates(&pairer);
    ETS_SORT(pairer.candidates, best_first);
    size_t guesses = 0;
    for (size_t i = 0; i < pairer.candidates.count; i++) {
        const candidate *pair = &pairer.candidates.items[i];
        uint32_t *base = &pairer.pairing.partners[ETS_SIDE_BASE][pair->tables[ETS_SIDE_BASE]];
        uint32_t *changed = &pairer.pairing.partners[ETS_SIDE_NEW][pair->tables[ETS_SIDE_NEW]];
        if (*base == ETS_NONE && *changed == ETS_NONE) {
            *base = pair->tables[ETS_SIDE_NEW];
            *changed = pair->tables[ETS_SIDE_BASE];
            guesses += is_execution(&pairer, ETS_SIDE_NEW, *base) && pair->scores[SAME_NAME] == 0 &&
                       !reports[ETS_SIDE_NEW]->tables.items[*base].times->kind.stage;
        }
    }
    for (size_t i = 0; i < pairer.candidates.count; i++) {
        warn_of_stray(&pairer, &pairer.candidates.items[i], ETS_SIDE_BASE, warnings);
        warn_of_stray(&pairer, &pairer.candidates.items[i], ETS_SIDE_NEW, warnings);
    }
    if (guesses > 1) {
        ETS_PUSH(arena, *warnings,
                 "methods with no name were paired by their operators; give the .pte to name them");
    }
    return pairer.pairing;
}
