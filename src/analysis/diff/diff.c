#include "analysis/diff/diff.h"

#include <math.h>

#include "analysis/diff/diff_table.h"
#include "base/units.h"

/* A rise in the mean that is worth a note even when the level did not rise. */
#define NOTABLE_TAIL 0.25

static const char *const side_names[] = {"the baseline", "the new side"};

typedef struct side_reports {
    const ets_analysis *analysis;
    ets_report_data asked, by_instruction; /* Their tables are of the same groups, in the same order. */
    uint32_t *processes;                   /* By track. */
    size_t *partners;                      /* By table: the other side's index + 1, or 0. */
} side_reports;

typedef struct differ {
    ets_arena *arena;
    side_reports sides[ETS_SIDE_COUNT];
    ets_diff *diff;
} differ;

/* Tracks come from one process if they share a recording, or are one file given twice. */
static uint32_t *number_processes(ets_arena *arena, const ets_trace *trace) {
    uint32_t *numbers = ETS_NEW(arena, uint32_t, trace->tracks.count);
    ets_keys keys = {0};
    for (size_t i = 0; i < trace->tracks.count; i++) {
        const ets_track *track = &trace->tracks.items[i];
        const char *key = track->recording
                              ? ets_format(arena, "id %llx", (unsigned long long)track->recording)
                              : ets_format(arena, "file %s", track->file);
        numbers[i] = ets_keys_add_text(arena, &keys, key);
    }
    return numbers;
}

static ets_status report_side(differ *work, ets_side side, ets_error *error) {
    side_reports *reports = &work->sides[side];
    const ets_diff_options *asked = &work->diff->options;
    ets_report_options options = {sizeof options, asked->by, .skip = asked->skip};
    ETS_TRY(ets_make_report(work->arena, reports->analysis, &options, &reports->asked, error));
    reports->by_instruction = reports->asked;
    if (options.by != ETS_BY_INSTRUCTION) {
        options.by = ETS_BY_INSTRUCTION;
        ETS_TRY(ets_make_report(work->arena, reports->analysis, &options, &reports->by_instruction, error));
    }
    reports->processes = number_processes(work->arena, reports->analysis->trace);
    reports->partners = ETS_NEW(work->arena, size_t, reports->asked.tables.count);
    return ETS_OK;
}

/* A warning that both sides give is given once, without a side. */
static void gather_warnings(differ *work) {
    ets_keys given[ETS_SIDE_COUNT] = {0};
    for (ets_side side = 0; side < ETS_SIDE_COUNT; side++) {
        const ets_texts *warnings = &work->sides[side].asked.warnings;
        for (size_t i = 0; i < warnings->count; i++) {
            ets_keys_add_text(work->arena, &given[side], warnings->items[i]);
        }
    }
    for (ets_side side = 0; side < ETS_SIDE_COUNT; side++) {
        for (size_t i = 0; i < given[side].list.count; i++) {
            const char *warning = given[side].list.items[i].text;
            if (ets_keys_find_text(&given[!side], warning) == ETS_NONE) {
                ets_add_text(work->arena, &work->diff->warnings, "%s: %s",
                             side == ETS_SIDE_BASE ? "baseline" : "new", warning);
            } else if (side == ETS_SIDE_BASE) {
                ETS_PUSH(work->arena, work->diff->warnings, warning);
            }
        }
    }
}

static const ets_group *group_at(const differ *work, ets_side side, size_t table) {
    return work->sides[side].asked.tables.items[table].group;
}

static void join(differ *work, size_t base, size_t changed) {
    work->sides[ETS_SIDE_BASE].partners[base] = changed + 1;
    work->sides[ETS_SIDE_NEW].partners[changed] = base + 1;
}

static ets_indices unpaired(const differ *work, ets_side side, ets_phase phase) {
    ets_indices tables = {0};
    for (uint32_t i = 0; i < work->sides[side].asked.tables.count; i++) {
        if (!work->sides[side].partners[i] && group_at(work, side, i)->phase == phase) {
            ETS_PUSH(work->arena, tables, i);
        }
    }
    return tables;
}

static void pair_by_name(differ *work, ets_phase phase) {
    ets_indices base = unpaired(work, ETS_SIDE_BASE, phase), changed = unpaired(work, ETS_SIDE_NEW, phase);
    ets_keys names = {0};
    ets_indices first_named = {0};
    for (size_t i = 0; i < base.count; i++) {
        const char *name = group_at(work, ETS_SIDE_BASE, base.items[i])->method.name;
        if (name && ets_keys_add_text(work->arena, &names, name) == first_named.count) {
            ETS_PUSH(work->arena, first_named, base.items[i]);
        }
    }
    for (size_t i = 0; i < changed.count; i++) {
        const char *name = group_at(work, ETS_SIDE_NEW, changed.items[i])->method.name;
        uint32_t found = name ? ets_keys_find_text(&names, name) : ETS_NONE;
        if (found < first_named.count && !work->sides[ETS_SIDE_BASE].partners[first_named.items[found]]) {
            join(work, first_named.items[found], changed.items[i]);
        }
    }
}

/* An ETDump does not name its methods. If as many are left on each side, they are taken in order. */
static void pair_by_order(differ *work, ets_phase phase) {
    ets_indices base = unpaired(work, ETS_SIDE_BASE, phase), changed = unpaired(work, ETS_SIDE_NEW, phase);
    for (size_t i = 0; i < base.count && base.count == changed.count; i++) {
        if (group_at(work, ETS_SIDE_BASE, base.items[i])->method.name &&
            group_at(work, ETS_SIDE_NEW, changed.items[i])->method.name) {
            continue;
        }
        join(work, base.items[i], changed.items[i]);
        if (base.count > 1 && phase == ETS_PHASE_EXECUTE) {
            ets_add_distinct(work->arena, &work->diff->warnings,
                             "methods with no name were paired in the order that they first ran; give the "
                             ".pte to name them");
        }
    }
}

static ets_batches batch_runs(ets_arena *arena, const side_reports *reports, const ets_report_table *table) {
    const ets_analysis *analysis = reports->analysis;
    uint32_t *processes = ETS_NEW(arena, uint32_t, table->runs.count);
    ets_keys seen = {0};
    for (size_t i = 0; i < table->runs.count; i++) {
        uint32_t track = analysis->runs.items[table->runs.items[i]].track;
        processes[i] = ets_keys_add(arena, &seen, &reports->processes[track], sizeof(uint32_t));
    }
    return ets_make_batches(arena, processes, table->runs.count);
}

static void note_lost_runs(differ *work, ets_diff_table *table) {
    for (ets_side side = 0; side < ETS_SIDE_COUNT; side++) {
        const ets_report_table *runs = table->sides[side].table;
        size_t lost = runs ? runs->left_out[ETS_STATE_FAILED] + runs->left_out[ETS_STATE_UNFINISHED] : 0;
        if (lost > 0) {
            ets_add_text(work->arena, &table->notes, "Left out: %zu run%s of %s that failed or never ended.",
                         lost, ets_plural(lost), side_names[side]);
        }
    }
}

static void note_doubts(differ *work, ets_diff_table *table) {
    const ets_diff_options *options = &work->diff->options;
    const ets_change *total = &table->total;
    if (isnan(total->margin)) {
        return;
    }
    if (total->verdict == ETS_CHANGE_NOISE && isnan(total->relative_high)) {
        ETS_PUSH(work->arena, table->notes, "The noise is so large that it could hide any slowdown.");
    } else if (total->verdict == ETS_CHANGE_NOISE && options->gate &&
               100 * total->relative_high > options->fail_over) {
        ets_add_text(work->arena, &table->notes, "The noise could hide a slowdown of up to %s.",
                     ets_format_share(work->arena, total->relative_high));
    }
    double tail =
        table->sides[ETS_SIDE_NEW].table->total.mean / table->sides[ETS_SIDE_BASE].table->total.mean - 1;
    if (table->drift > ETS_MOST_DRIFT) {
        ets_add_text(work->arena, &table->notes,
                     "The machine itself changed speed: the recorder's own work took %s %s.",
                     ets_format_share(work->arena, fabs(table->machine_change)),
                     table->machine_change > 0 ? "longer" : "less");
    } else if (total->verdict != ETS_CHANGE_SLOWER && isfinite(tail) && tail > NOTABLE_TAIL) {
        ets_add_text(work->arena, &table->notes,
                     "The mean rose by %s, but not in every run: the machine was busier, or the "
                     "model is slow only at times.",
                     ets_format_share(work->arena, tail));
    }
    if (table->drift > 0) {
        ets_add_text(work->arena, &table->notes,
                     "Drift between processes is assumed to be %s. To measure it, give %d or more "
                     "traces on each side.",
                     ets_format_share(work->arena, table->drift), ETS_LEAST_PROCESSES);
    }
}

static void apply_gate(differ *work, ets_diff_table *table) {
    ets_diff *diff = work->diff;
    const char *method = table->method ? table->method : "the method";
    if (!diff->options.gate) {
        return;
    }
    if (table->total.verdict == ETS_CHANGE_TOO_FEW_RUNS) {
        diff->gate = diff->gate == ETS_GATE_FAILED ? ETS_GATE_FAILED : ETS_GATE_UNDECIDED;
        ets_add_text(work->arena, &diff->warnings,
                     "too few runs to tell whether %s is slower: each side needs %d", method, ETS_LEAST_RUNS);
    }
    if (table->total.verdict == ETS_CHANGE_SLOWER &&
        100 * table->total.amount > diff->options.fail_over * table->total.levels[ETS_SIDE_BASE]) {
        table->regressed = true;
        diff->gate = ETS_GATE_FAILED;
    }
}

/* The recorder's mean cost a span in ns, over a side's runs; 0 unless each was measured on that clock. */
static double recorder_cost(const side_reports *reports, const ets_report_table *table, const char *clock) {
    double sum = 0;
    for (size_t i = 0; i < table->runs.count; i++) {
        uint32_t number = reports->analysis->runs.items[table->runs.items[i]].track;
        const ets_track *track = &reports->analysis->trace->tracks.items[number];
        if (track->span_cost == 0 || !ets_same_text(track->clock, clock)) {
            return 0;
        }
        sum += track->span_cost * reports->analysis->tick_lengths[number];
    }
    return sum > 0 ? sum / (double)table->runs.count : 0;
}

/* The recorder times the same fixed work in every process, so that shows the machine apart from the model. */
static double machine_change(const differ *work, const ets_diff_table *table) {
    const ets_report_table *base = table->sides[ETS_SIDE_BASE].table,
                           *changed = table->sides[ETS_SIDE_NEW].table;
    if (!base || !changed) {
        return 0;
    }
    const char *clock = work->sides[ETS_SIDE_BASE].analysis->trace->tracks.items[0].clock;
    double before = recorder_cost(&work->sides[ETS_SIDE_BASE], base, clock);
    double after = recorder_cost(&work->sides[ETS_SIDE_NEW], changed, clock);
    bool agrees = before > 0 && after > 0 && (after - before) * (changed->total.p50 - base->total.p50) > 0;
    return agrees ? after / before - 1 : 0;
}

/* `numbers` holds each side's index + 1, or 0 if that side lacks the method. */
static ets_status add_table(differ *work, const size_t numbers[ETS_SIDE_COUNT], ets_error *error) {
    const ets_diff_options *options = &work->diff->options;
    ets_diff_table table = {0};
    const ets_report_table *by_instruction[ETS_SIDE_COUNT] = {0};
    for (ets_side side = 0; side < ETS_SIDE_COUNT; side++) {
        const side_reports *reports = &work->sides[side];
        if (numbers[side]) {
            const ets_report_table *runs = &reports->asked.tables.items[numbers[side] - 1];
            table.sides[side] = (ets_diff_side){runs, batch_runs(work->arena, reports, runs)};
            by_instruction[side] = &reports->by_instruction.tables.items[numbers[side] - 1];
            table.phase = runs->group->phase;
            table.unit = runs->group->unit;
            table.unit_assumed |= runs->group->unit_assumed;
            table.method = runs->group->method.name ? runs->group->method.name : table.method;
        }
    }
    if (options->method && !ets_same_text(options->method, table.method)) {
        return ETS_OK;
    }
    const ets_report_table *base = table.sides[ETS_SIDE_BASE].table;
    if (base && base->group->unit != table.unit) {
        return ets_fail(error, ETS_INVALID_ARGUMENT,
                        "the baseline is timed in %s and the new side in %s; --tick-rate converts to time",
                        ets_unit_name(base->group->unit), ets_unit_name(table.unit));
    }
    table.machine_change = machine_change(work, &table);
    ets_compare_sides(work->arena, &table, options->by, by_instruction);
    if (options->top > 0 && table.rows.count > options->top) {
        table.hidden_rows = table.rows.count - options->top;
        table.rows.count = options->top;
    }
    note_lost_runs(work, &table);
    if (table.phase == ETS_PHASE_EXECUTE) {
        note_doubts(work, &table);
        apply_gate(work, &table);
    }
    ETS_PUSH(work->arena, work->diff->tables, table);
    return ETS_OK;
}

static ets_status add_tables(differ *work, ets_phase phase, ets_error *error) {
    pair_by_name(work, phase);
    pair_by_order(work, phase);
    const side_reports *changed = &work->sides[ETS_SIDE_NEW];
    for (size_t i = 0; i < changed->asked.tables.count; i++) {
        if (group_at(work, ETS_SIDE_NEW, i)->phase == phase) {
            ETS_TRY(add_table(work, (const size_t[]){changed->partners[i], i + 1}, error));
        }
    }
    ets_indices gone = unpaired(work, ETS_SIDE_BASE, phase);
    for (size_t i = 0; i < gone.count; i++) {
        ETS_TRY(add_table(work, (const size_t[]){(size_t)gone.items[i] + 1, 0}, error));
    }
    return ETS_OK;
}

static const char *list_methods(const differ *work, ets_side side) {
    ets_texts names = {0};
    for (size_t i = 0; i < work->sides[side].asked.tables.count; i++) {
        const ets_group *group = group_at(work, side, i);
        if (group->phase == ETS_PHASE_EXECUTE) {
            ETS_PUSH(work->arena, names, group->method.name ? group->method.name : "a method with no name");
        }
    }
    return names.count ? ets_join(work->arena, names.items, names.count, ", ") : "nothing";
}

/* A gate with nothing to compare must not pass. */
static ets_status require_shared_method(const differ *work, ets_error *error) {
    const ets_diff *diff = work->diff;
    for (size_t i = 0; i < diff->tables.count; i++) {
        if (diff->tables.items[i].sides[ETS_SIDE_BASE].table &&
            diff->tables.items[i].sides[ETS_SIDE_NEW].table) {
            return ETS_OK;
        }
    }
    const char *method = diff->options.method;
    return ets_fail(error, ETS_NOT_FOUND,
                    "no method%s%s ran on both sides: the baseline ran %s, and the new side %s",
                    method ? " named " : "", method ? method : "", list_methods(work, ETS_SIDE_BASE),
                    list_methods(work, ETS_SIDE_NEW));
}

ets_status ets_make_diff(ets_arena *arena, const ets_analysis *base, const ets_analysis *changed,
                         const ets_diff_options *options, ets_diff *diff, ets_error *error) {
    if (options->by == ETS_BY_RUN) {
        return ets_fail(error, ETS_INVALID_ARGUMENT, "a diff cannot be by run, since runs do not pair up");
    }
    if (options->gate && !(options->fail_over >= 0 && isfinite(options->fail_over))) {
        return ets_fail(error, ETS_INVALID_ARGUMENT, "fail_over must be a finite percentage, 0 or more");
    }
    *diff = (ets_diff){.options = *options};
    differ work = {arena, {{base}, {changed}}, diff};
    ETS_TRY(report_side(&work, ETS_SIDE_BASE, error));
    ETS_TRY(report_side(&work, ETS_SIDE_NEW, error));
    gather_warnings(&work);
    ETS_TRY(add_tables(&work, ETS_PHASE_EXECUTE, error));
    ETS_TRY(require_shared_method(&work, error));
    return add_tables(&work, ETS_PHASE_LOAD, error);
}
