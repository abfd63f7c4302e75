#include "analysis/report/report.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>

#include "analysis/advice/findings.h"
#include "analysis/labels/describe.h"
#include "analysis/numerics/statistics.h"
#include "analysis/report/report_warnings.h"
#include "analysis/report/rows.h"

/* A table holds a sample for each row and run. Real runs are alike, so that is about one for each event. */
enum {
    SAMPLES_FOR_EACH_EVENT = 16,
    SPARE_SAMPLES = 1 << 22
};

typedef struct reporting {
    ets_arena *arena;
    const ets_analysis *analysis;
    ets_report_data *report;
    /* By site, over the runs that count. */
    uint32_t *occurs, *zeros, *rows;
    double *times;
    size_t *seen; /* By track: executions of the group at hand. */
} reporting;

static void choose_runs(const reporting *work, ets_report_table *table) {
    const ets_analysis *analysis = work->analysis;
    const ets_indices *runs = &table->group->runs;
    for (size_t i = 0; i < runs->count; i++) {
        work->seen[analysis->runs.items[runs->items[i]].track] = 0;
    }
    double *totals = ETS_NEW(work->arena, double, runs->count);
    for (size_t i = 0; i < runs->count; i++) {
        const ets_run *run = &analysis->runs.items[runs->items[i]];
        size_t *seen = &work->seen[run->track];
        if (run->state != ETS_STATE_COMPLETE) {
            table->left_out[run->state]++;
        } else if (table->group->phase == ETS_PHASE_EXECUTE && ++*seen <= work->report->options.skip) {
            table->skipped_runs++;
        } else {
            totals[table->runs.count] = run->total;
            ETS_PUSH(work->arena, table->runs, runs->items[i]);
        }
    }
    table->totals = totals;
}

static ets_summary summarise(const double *samples, size_t count, double *scratch) {
    return count ? ets_summarise(memcpy(scratch, samples, count * sizeof *samples), count) : (ets_summary){0};
}

static void sum_sites(const reporting *work, ets_report_table *table) {
    for (size_t i = 0; i < table->runs.count; i++) {
        const ets_run *run = &work->analysis->runs.items[table->runs.items[i]];
        const ets_span_time *spans = work->analysis->spans + run->first_event;
        for (size_t j = 0; j < run->event_count; j++) {
            uint32_t site = spans[j].site;
            if (site == ETS_NONE) {
                continue;
            }
            if (work->occurs[site]++ == 0) {
                ETS_PUSH(work->arena, table->sites, site);
            }
            work->zeros[site] += spans[j].duration == 0;
            work->times[site] += spans[j].self;
        }
    }
}

static void share_out(const reporting *work, ets_report_table *table) {
    double whole = table->total.mean * (double)table->runs.count;
    bool has_calls = false;
    for (size_t i = 0; i < table->sites.count; i++) {
        uint32_t index = table->sites.items[i];
        const ets_site *site = &work->analysis->sites.items[index];
        double share = site->counted && whole > 0 ? work->times[index] / whole : 0;
        table->kind_shares[ets_site_kind(site)] += share;
        table->inserted_share += site->label.attribution == ETS_ATTRIBUTION_INSERTED ? share : 0;
        table->delegate_calls += site->role == ETS_ROLE_DELEGATE_CALL;
        has_calls = has_calls || site->role == ETS_ROLE_DELEGATE_CALL || site->role == ETS_ROLE_OPERATOR_CALL;
    }
    double delegated = table->kind_shares[ETS_ROW_DELEGATED] + table->kind_shares[ETS_ROW_DELEGATE_OVERHEAD];
    table->delegated_share = has_calls && whole > 0 ? delegated : NAN;
}

static void take_samples(const reporting *work, ets_report_table *table) {
    size_t runs = table->runs.count;
    double *samples = ETS_NEW(work->arena, double, (table->rows.count * runs));
    for (size_t i = 0; i < table->sites.count; i++) {
        work->rows[table->sites.items[i]] = ETS_NONE;
    }
    for (uint32_t i = 0; i < table->rows.count; i++) {
        ets_row *row = &table->rows.items[i];
        row->samples = samples + i * runs;
        for (size_t j = 0; j < row->sites.count; j++) {
            work->rows[row->sites.items[j]] = i;
        }
    }
    for (size_t i = 0; i < runs; i++) {
        const ets_run *run = &work->analysis->runs.items[table->runs.items[i]];
        const ets_span_time *spans = work->analysis->spans + run->first_event;
        for (size_t j = 0; j < run->event_count; j++) {
            if (spans[j].site != ETS_NONE && work->rows[spans[j].site] != ETS_NONE) {
                samples[work->rows[spans[j].site] * runs + i] += spans[j].self;
            }
        }
    }
}

/* The rate is of the sites that do such work, and is given if they take most of the row's time. A site whose
 * time ever read 0 is too quick for its clock to give one. */
static void count_work(const reporting *work, ets_row *row, size_t runs) {
    double kind_times[ETS_ROW_COUNTER + 1] = {0};
    double calls = 0, flops = 0, timed_flops = 0, time = 0;
    row->kind = ets_site_kind(&work->analysis->sites.items[row->sites.items[0]]);
    for (size_t i = 0; i < row->sites.count; i++) {
        uint32_t index = row->sites.items[i];
        const ets_site *site = &work->analysis->sites.items[index];
        ets_row_kind kind = ets_site_kind(site);
        kind_times[kind] += work->times[index];
        row->kind = kind_times[kind] > kind_times[row->kind] ? kind : row->kind;
        calls += work->occurs[index];
        flops += site->label.flops * work->occurs[index];
        if (site->label.flops > 0 && !work->zeros[index]) {
            timed_flops += site->label.flops * work->occurs[index];
            time += work->times[index];
        }
    }
    row->calls = calls / (double)runs;
    row->label.flops = flops / (double)runs;
    row->flop_rate = row->unit == ETS_UNIT_NS && time > 0 && time > row->self.mean * (double)runs / 2
                         ? timed_flops / time
                         : 0;
}

/* A run has the number that every other command gives it: its place in the trace, loads included. */
static ets_row row_of_run(const reporting *work, uint32_t index) {
    const ets_analysis *analysis = work->analysis;
    const ets_run *run = &analysis->runs.items[index];
    const ets_track *track = &analysis->trace->tracks.items[run->track];
    return (ets_row){
        .name = ets_format(work->arena, "run %" PRIu32, index),
        .kind = ETS_ROW_FRAMEWORK,
        .unit = analysis->groups.items[run->group].unit,
        .calls = 1,
        .samples = &run->total,
        .self = {run->total, run->total, run->total, run->total, run->total, 0},
        .share = NAN,
        .chain = -1,
        .instruction = -1,
        .detail = run->state == ETS_STATE_COMPLETE ? "skipped" : ets_run_state_name(run->state),
        .file = analysis->trace->tracks.count > 1 ? track->file : NULL,
    };
}

static void add_run_rows(const reporting *work, ets_report_table *table) {
    double whole = table->total.mean * (double)table->runs.count;
    for (size_t i = 0, counted = 0; i < table->group->runs.count; i++) {
        uint32_t index = table->group->runs.items[i];
        ets_row row = row_of_run(work, index);
        if (counted < table->runs.count && table->runs.items[counted] == index) {
            counted++;
            row.counted = true;
            row.share = whole > 0 ? row.self.mean / whole : NAN;
            row.detail = NULL;
        }
        ETS_PUSH(work->arena, table->rows, row);
    }
}

static int compare_sizes(const void *a, const void *b) {
    const ets_row *first = a;
    const ets_row *second = b;
    int order = ETS_COMPARE(second->counted, first->counted);
    order = order ? order : ETS_COMPARE(first->unit, second->unit);
    order = order ? order : ETS_COMPARE(second->self.mean, first->self.mean);
    return order ? order : ETS_COMPARE(first->order, second->order);
}

static int compare_orders(const void *a, const void *b) {
    return ETS_COMPARE(((const ets_row *)a)->order, ((const ets_row *)b)->order);
}

/* Spans are stored as they end, so a call comes after the events within it, and a branch that was first
 * taken in a later run comes after everything. */
static int compare_places(const void *a, const void *b) {
    const ets_row *first = a;
    const ets_row *second = b;
    int order = ETS_COMPARE((uint32_t)first->chain, (uint32_t)second->chain);
    order = order ? order : ETS_COMPARE(first->instruction, second->instruction);
    return order ? order : compare_orders(a, b);
}

static void arrange_rows(const ets_report_options *options, ets_report_table *table) {
    for (size_t i = 0; i < table->rows.count; i++) {
        table->rows.items[i].order = i;
    }
    ETS_SORT(table->rows, compare_sizes);
    for (; options->top && table->rows.count > options->top; table->rows.count--) {
        const ets_row *row = &ETS_LAST(table->rows);
        table->hidden_rows++;
        table->hidden_apart += !row->counted;
        table->hidden_share += row->counted ? row->share : 0;
    }
    if (options->by == ETS_BY_INSTRUCTION || options->by == ETS_BY_RUN) {
        ETS_SORT(table->rows, options->by == ETS_BY_RUN ? compare_orders : compare_places);
    }
}

static ets_status add_site_rows(const reporting *work, ets_report_table *table, double *scratch,
                                ets_error *error) {
    const ets_report_options *options = &work->report->options;
    bool by_module = options->by == ETS_BY_MODULE;
    ets_module_tree modules = {work->arena, by_module && options->fold, by_module ? options->depth : 0};
    ets_gather_rows(work->arena, work->analysis, options->by, work->times, &modules, table);
    const ets_trace *trace = work->analysis->trace;
    if ((uint64_t)table->rows.count * table->runs.count >
        (uint64_t)trace->events.count * SAMPLES_FOR_EACH_EVENT + SPARE_SAMPLES) {
        return ets_fail(error, ETS_OVER_LIMIT,
                        "%s: its runs have so little in common that %zu runs would need %zu rows",
                        trace->tracks.items[0].file, table->runs.count, table->rows.count);
    }
    take_samples(work, table);
    for (size_t i = 0; i < table->rows.count; i++) {
        ets_row *row = &table->rows.items[i];
        row->self = summarise(row->samples, table->runs.count, scratch);
        row->share = row->counted && table->total.mean > 0 ? row->self.mean / table->total.mean : NAN;
        row->spread = row->self.mean > 0 ? row->self.stddev / row->self.mean : NAN;
        count_work(work, row, table->runs.count);
    }
    if (by_module) {
        ets_grow_branches(&modules, table, options->top);
    }
    return ETS_OK;
}

static ets_status add_table(const reporting *work, const ets_group *group, ets_error *error) {
    ets_report_table table = {.group = group};
    choose_runs(work, &table);
    if (!group->sites.count && table.runs.count) {
        return ETS_OK; /* Its blocks hold only values, allocations or log lines. */
    }
    double *scratch = ETS_NEW(work->arena, double, table.runs.count);
    table.total = summarise(table.totals, table.runs.count, scratch);
    sum_sites(work, &table);
    share_out(work, &table);
    if (work->report->options.by == ETS_BY_RUN) {
        add_run_rows(work, &table);
    } else {
        ETS_TRY(add_site_rows(work, &table, scratch, error));
    }
    arrange_rows(&work->report->options, &table);
    if (group->phase == ETS_PHASE_EXECUTE && table.total.mean > 0) {
        table.findings =
            ets_find_findings(work->arena, work->analysis, &table, work->times, work->report->options.skip);
    }
    ETS_PUSH(work->arena, work->report->tables, table);
    return ETS_OK;
}

static int compare_tables(const void *a, const void *b) {
    const ets_group *first = ((const ets_report_table *)a)->group;
    const ets_group *second = ((const ets_report_table *)b)->group;
    int order = ETS_COMPARE(first->phase, second->phase);
    return order ? order : ETS_COMPARE(first->runs.items[0], second->runs.items[0]);
}

ets_status ets_make_report(ets_arena *arena, const ets_analysis *analysis, const ets_report_options *options,
                           ets_report_data *report, ets_error *error) {
    *report = (ets_report_data){.analysis = analysis, .options = *options};
    if (!analysis->trace->tracks.count || (uint32_t)options->by > ETS_BY_RUN) {
        return ets_fail(error, ETS_INVALID_ARGUMENT, "a report needs a trace and a known grouping");
    }
    size_t sites = analysis->sites.count;
    reporting work = {arena,
                      analysis,
                      report,
                      ETS_NEW(arena, uint32_t, sites),
                      ETS_NEW(arena, uint32_t, sites),
                      ETS_NEW(arena, uint32_t, sites),
                      ETS_NEW(arena, double, sites),
                      ETS_NEW(arena, size_t, analysis->trace->tracks.count)};
    for (size_t i = 0; i < analysis->groups.count; i++) {
        const ets_group *group = &analysis->groups.items[i];
        if (!options->method || ets_same_text(options->method, group->method.name)) {
            ETS_TRY(add_table(&work, group, error));
        }
    }
    if (options->method && !report->tables.count) {
        return ets_refuse_method(arena, analysis, options->method, error);
    }
    ETS_SORT(report->tables, compare_tables);
    ets_add_report_warnings(arena, report);
    return ETS_OK;
}
