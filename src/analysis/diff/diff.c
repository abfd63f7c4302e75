#include "analysis/diff/diff.h"

#include <math.h>

#include "analysis/diff/diff_table.h"
#include "analysis/diff/paired.h"
#include "analysis/diff/pairing.h"
#include "analysis/report/report_warnings.h"
#include "analysis/report/titles.h"
#include "base/units.h"

/* A rise in the mean that is worth a note even when the level did not rise. */
#define NOTABLE_TAIL 0.25

static const char *const side_names[] = {"the baseline", "the new side"};

typedef struct side_reports {
    const ets_analysis *analysis;
    /* As asked for, and whole by instruction. Their tables are of the same kinds, in the same order. */
    ets_report_data reports[2];
    uint32_t *processes; /* By track. */
} side_reports;

enum {
    ASKED,
    BY_INSTRUCTION
};

typedef struct differ {
    ets_arena *arena;
    side_reports sides[ETS_SIDE_COUNT];
    ets_diff *diff;
    bool is_paired;
} differ;

/* Tracks come from one process if they share a recording, or are one file given twice. */
static uint32_t *number_processes(ets_arena *arena, const ets_trace *trace) {
    uint32_t *numbers = ETS_NEW(arena, uint32_t, trace->tracks.count);
    ets_keys keys = {0};
    for (size_t i = 0; i < trace->tracks.count; i++) {
        const ets_track *track = ets_track_at(trace, i);
        const char *key = track->recording
                              ? ets_format(arena, "id %llx", (unsigned long long)track->recording)
                              : ets_format(arena, "file %s", track->file);
        numbers[i] = ets_keys_add_text(arena, &keys, key);
    }
    return numbers;
}

/* `etscope run --against` gives its two traces one id. */
static bool are_paired(const ets_trace *base, const ets_trace *changed) {
    const char *id = ets_track_attribute(&base->tracks.items[0], "pairing");
    return id && base->tracks.count == 1 && changed->tracks.count == 1 &&
           ets_same_text(id, ets_track_attribute(&changed->tracks.items[0], "pairing"));
}

static ets_status report_side(differ *work, ets_side side, ets_error *error) {
    side_reports *own = &work->sides[side];
    const ets_diff_options *asked = &work->diff->options;
    const ets_report_options options[] = {
        [ASKED] = {sizeof options[0], asked->by, .module = asked->module, .op = asked->op,
                   .line = asked->line, .own = asked->own},
        [BY_INSTRUCTION] = {sizeof options[0], ETS_BY_INSTRUCTION},
    };
    ets_time_tables *times = ets_plan_tables(work->arena, own->analysis, NULL, asked->skip);
    /* On a busy machine nearly every long run has a stall somewhere, which would hide a pair's difference. */
    for (size_t i = 0; i < times->list.count; i++) {
        times->list.items[i].replaces_stalls = work->is_paired;
    }
    ETS_TRY(ets_make_reports(work->arena, times, options, own->reports, ETS_COUNT(options), error));
    own->processes = number_processes(work->arena, own->analysis->trace);
    return ETS_OK;
}

/* A warning that both sides give is given once, without a side. */
static void gather_warnings(differ *work) {
    ets_keys given[ETS_SIDE_COUNT] = {0};
    for (ets_side side = 0; side < ETS_SIDE_COUNT; side++) {
        const ets_texts *warnings = &work->sides[side].reports[ASKED].warnings;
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

static ets_diff_side side_of(ets_arena *arena, const side_reports *reports, const ets_report_table *table) {
    const ets_indices *runs = &table->times->runs;
    ets_diff_side side = {table, ETS_NEW(arena, uint32_t, runs->count)};
    ets_keys seen = {0};
    for (size_t i = 0; i < runs->count; i++) {
        uint32_t track = ets_run_at(reports->analysis, runs->items[i])->track;
        side.processes[i] = ets_keys_add(arena, &seen, &reports->processes[track], sizeof(uint32_t));
    }
    side.process_count = seen.list.count;
    return side;
}

/* Such a difference may be the very change that is being measured, so it is only pointed out. */
static void note_different_setups(differ *work, ets_diff_table *table) {
    if (!table->sides[ETS_SIDE_BASE].table || !table->sides[ETS_SIDE_NEW].table) {
        return;
    }
    const ets_run_kind *base = &table->sides[ETS_SIDE_BASE].table->times->kind;
    const ets_run_kind *changed = &table->sides[ETS_SIDE_NEW].table->times->kind;
    const char *before = ets_describe_inputs(work->arena, base),
               *after = ets_describe_inputs(work->arena, changed);
    if (before && after && strcmp(before, after) != 0) {
        ets_add_text(work->arena, &table->notes,
                     "The inputs differ: %s in the baseline, and %s on the new side.", before, after);
    }
    if (base->threads && changed->threads && base->threads != changed->threads) {
        ets_add_text(work->arena, &table->notes,
                     "The threads differ: %u in the baseline, and %u on the new side.", base->threads,
                     changed->threads);
    }
}

static void note_lost_runs(differ *work, ets_diff_table *table) {
    for (ets_side side = 0; side < ETS_SIDE_COUNT; side++) {
        const ets_time_table *runs = table->sides[side].table ? table->sides[side].table->times : NULL;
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
    double tail = table->sides[ETS_SIDE_NEW].table->times->total.mean /
                      table->sides[ETS_SIDE_BASE].table->times->total.mean -
                  1;
    if (table->drift > ETS_MOST_DRIFT) {
        ets_add_text(work->arena, &table->notes,
                     "The machine itself changed speed: the recorder's own work took %s %s.",
                     ets_format_share(work->arena, fabs(table->machine_change)),
                     table->machine_change > 0 ? "longer" : "less");
    } else if (!table->is_paired && total->verdict != ETS_CHANGE_SLOWER && isfinite(tail) &&
               tail > NOTABLE_TAIL) {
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
    const char *method = table->method ? table->title : "the method";
    if (!diff->options.gate) {
        return;
    }
    if (table->total.verdict == ETS_CHANGE_TOO_FEW_RUNS) {
        diff->gate = diff->gate == ETS_GATE_FAILED ? ETS_GATE_FAILED : ETS_GATE_UNDECIDED;
        ets_add_text(work->arena, &diff->warnings,
                     "too few runs to tell whether %s is slower: each side needs %d", method,
                     table->is_paired ? ETS_LEAST_PAIRS : ETS_LEAST_RUNS);
    }
    bool is_over = table->is_paired ? 100 * table->total.relative > diff->options.fail_over
                                    : 100 * table->total.amount >
                                          diff->options.fail_over * table->total.levels[ETS_SIDE_BASE];
    if (table->total.verdict == ETS_CHANGE_SLOWER && is_over) {
        table->regressed = true;
        diff->gate = ETS_GATE_FAILED;
    }
}

/* The recorder's mean cost per span in ns, over a side's runs; 0 unless each was measured on that clock. */
static double recorder_cost(const side_reports *reports, const ets_time_table *table, const char *clock) {
    double sum = 0;
    for (size_t i = 0; i < table->runs.count; i++) {
        uint32_t number = ets_run_at(reports->analysis, table->runs.items[i])->track;
        const ets_track *track = ets_track_at(reports->analysis->trace, number);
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
    if (!base || !changed || table->is_paired) {
        return 0;
    }
    const char *clock = work->sides[ETS_SIDE_BASE].analysis->trace->tracks.items[0].clock;
    double before = recorder_cost(&work->sides[ETS_SIDE_BASE], base->times, clock);
    double after = recorder_cost(&work->sides[ETS_SIDE_NEW], changed->times, clock);
    bool agrees = before > 0 && after > 0 &&
                  (after - before) * (changed->times->total.p50 - base->times->total.p50) > 0;
    return agrees ? after / before - 1 : 0;
}

/* `numbers` holds each side's table, or ETS_NONE if that side lacks it. */
static ets_status add_table(differ *work, const uint32_t numbers[ETS_SIDE_COUNT], ets_error *error) {
    const ets_diff_options *options = &work->diff->options;
    ets_diff_table table = {.is_paired = work->is_paired};
    const ets_report_table *by_instruction[ETS_SIDE_COUNT] = {0};
    for (ets_side side = 0; side < ETS_SIDE_COUNT; side++) {
        const side_reports *own = &work->sides[side];
        if (numbers[side] != ETS_NONE) {
            const ets_report_table *runs = &own->reports[ASKED].tables.items[numbers[side]];
            table.sides[side] = side_of(work->arena, own, runs);
            by_instruction[side] = &own->reports[BY_INSTRUCTION].tables.items[numbers[side]];
            table.phase = runs->group->phase;
            table.unit = runs->group->unit;
            table.unit_assumed |= runs->group->unit_assumed;
            table.title = runs->group->method.name || !table.method ? runs->title : table.title;
            table.method = runs->group->method.name ? runs->group->method.name : table.method;
            table.stage = runs->times->kind.stage ? runs->times->kind.stage : table.stage;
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
        note_different_setups(work, &table);
        note_doubts(work, &table);
        apply_gate(work, &table);
    }
    ETS_PUSH(work->arena, work->diff->tables, table);
    return ETS_OK;
}

static ets_status add_tables(differ *work, const ets_table_pairing *pairing, ets_phase phase,
                             ets_error *error) {
    const ets_report_data *base = work->sides[ETS_SIDE_BASE].reports,
                          *changed = work->sides[ETS_SIDE_NEW].reports;
    for (uint32_t i = 0; i < changed->tables.count; i++) {
        if (changed->tables.items[i].group->phase == phase) {
            ETS_TRY(add_table(work, (const uint32_t[]){pairing->partners[ETS_SIDE_NEW][i], i}, error));
        }
    }
    for (uint32_t i = 0; i < base->tables.count; i++) {
        if (base->tables.items[i].group->phase == phase && pairing->partners[ETS_SIDE_BASE][i] == ETS_NONE) {
            ETS_TRY(add_table(work, (const uint32_t[]){i, ETS_NONE}, error));
        }
    }
    return ETS_OK;
}

static const char *list_methods(const differ *work, ets_side side) {
    ets_texts names = {0};
    for (size_t i = 0; i < work->sides[side].reports[ASKED].tables.count; i++) {
        const ets_group *group = work->sides[side].reports[ASKED].tables.items[i].group;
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
    if (ets_has_whole_runs(options->by)) {
        return ets_fail(error, ETS_INVALID_ARGUMENT,
                        "a diff cannot be by run or by file, since those do not pair up");
    }
    if (options->gate && !(options->fail_over >= 0 && isfinite(options->fail_over))) {
        return ets_fail(error, ETS_INVALID_ARGUMENT, "fail_over must be a finite percentage, 0 or more");
    }
    *diff = (ets_diff){.options = *options};
    differ work = {arena, {{base}, {changed}}, diff, are_paired(base->trace, changed->trace)};
    ETS_TRY(report_side(&work, ETS_SIDE_BASE, error));
    ETS_TRY(report_side(&work, ETS_SIDE_NEW, error));
    const ets_report_data *reports[] = {work.sides[ETS_SIDE_BASE].reports, work.sides[ETS_SIDE_NEW].reports};
    if (ets_filter_is_set(&reports[0]->filter) && !reports[0]->filtered_sites &&
        !reports[1]->filtered_sites) {
        return ets_refuse_filter(arena, reports[ETS_SIDE_NEW], error);
    }
    gather_warnings(&work);
    ets_arena_set_task(arena, "comparing the two sides");
    ets_table_pairing pairing = ets_pair_tables(arena, reports, &diff->warnings);
    ETS_TRY(add_tables(&work, &pairing, ETS_PHASE_EXECUTE, error));
    ETS_TRY(require_shared_method(&work, error));
    return add_tables(&work, &pairing, ETS_PHASE_LOAD, error);
}
