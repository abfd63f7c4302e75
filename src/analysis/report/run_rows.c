#include "analysis/report/run_rows.h"

#include <math.h>

static ets_row whole_row(const ets_report_table *table, const char *name) {
    return (ets_row){
        .name = name,
        .kind = ETS_ROW_FRAMEWORK,
        .unit = table->group->unit,
        .section = ETS_SECTION_ASIDE,
        .self = {NAN, NAN, NAN, NAN, NAN, NAN},
        .p99 = NAN,
        .share = NAN,
        .typical_share = NAN,
        .share_in_unit = NAN,
        .growth = NAN,
        .chain = -1,
        .instruction = -1,
        .roofline.wasted = NAN,
    };
}

static void count_in_total(const ets_time_table *times, ets_row *row) {
    double whole = times->total.mean * (double)times->runs.count;
    row->section = ETS_SECTION_COUNTED;
    row->share = row->typical_share = whole > 0 ? row->self.mean * row->calls / whole : NAN;
}

static const char *reason_left_out(ets_run_state state) {
    return state == ETS_STATE_COMPLETE ? "skipped" : ets_run_state_name(state);
}

/* A run has the number that every other command gives it: its place in the trace, loads included. */
void ets_add_run_rows(ets_arena *arena, const ets_time_tables *tables, ets_report_table *table) {
    const ets_analysis *analysis = tables->analysis;
    const ets_time_table *times = table->times;
    ets_shared_labels *labels = NULL;
    for (size_t i = 0, counted = 0; i < times->kind.runs.count; i++) {
        uint32_t run = times->kind.runs.items[i];
        const ets_track *track = ets_track_of_run(analysis, run);
        if (!labels || labels->latest != track) {
            labels = ETS_NEW(arena, ets_shared_labels, 1);
            ets_share_labels(arena, labels, track);
        }
        double total = tables->run_totals[run];
        ets_row row = whole_row(table, ets_format(arena, "run %" PRIu32, run));
        row.calls = 1;
        row.self = (ets_summary){total, total, total, total, total, 0};
        row.typical = total;
        row.file = analysis->trace->tracks.count > 1 ? track->file : NULL;
        row.app_labels = labels;
        if (counted < times->runs.count && times->runs.items[counted] == run) {
            counted++;
            count_in_total(times, &row);
        } else {
            row.detail = reason_left_out(ets_run_at(analysis, run)->state);
        }
        ETS_PUSH(arena, table->rows, row);
    }
}

/* What is gathered of one file's runs. */
typedef struct file_runs {
    const char *file;
    ets_shared_labels *labels;
    size_t left_out[ETS_STATE_COUNT];
    double *totals; /* Of those that count. */
    size_t count;
} file_runs;

static const char *describe_left_out(ets_arena *arena, const file_runs *runs) {
    const char *text = NULL;
    for (ets_run_state state = ETS_STATE_COMPLETE; state < ETS_STATE_COUNT; state++) {
        if (runs->left_out[state]) {
            text = ets_format(arena, "%s%s%zu %s", text ? text : "", text ? ", " : "", runs->left_out[state],
                              reason_left_out(state));
        }
    }
    return text;
}

/* Stalls are told apart only among all of a table's runs, so a file's typical time is its median. */
static void add_file_row(ets_arena *arena, const file_runs *runs, ets_report_table *table) {
    ets_row row = whole_row(table, runs->file);
    row.file = runs->file;
    row.app_labels = runs->labels;
    row.detail = describe_left_out(arena, runs);
    row.calls = (double)runs->count;
    if (runs->count) {
        row.self = ets_summarise(runs->totals, runs->count);
        row.p99 =
            runs->count >= ETS_FEWEST_RUNS_FOR_P99 ? ets_percentile(runs->totals, runs->count, 99) : NAN;
        count_in_total(table->times, &row);
    }
    row.typical = row.self.p50;
    ETS_PUSH(arena, table->rows, row);
}

/* A file's runs are together, since runs are in their stored order. */
void ets_add_file_rows(ets_arena *arena, const ets_time_tables *tables, ets_report_table *table) {
    const ets_analysis *analysis = tables->analysis;
    const ets_time_table *times = table->times;
    double *totals = ETS_NEW(arena, double, times->runs.count);
    ETS_RESERVE(arena, table->rows, table->file_count);
    for (size_t i = 0, counted = 0; i < times->kind.runs.count;) {
        file_runs found = {ets_track_of_run(analysis, times->kind.runs.items[i])->file,
                           ETS_NEW(arena, ets_shared_labels, 1), .totals = totals};
        for (; i < times->kind.runs.count &&
               ets_track_of_run(analysis, times->kind.runs.items[i])->file == found.file;
             i++) {
            uint32_t run = times->kind.runs.items[i];
            ets_share_labels(arena, found.labels, ets_track_of_run(analysis, run));
            if (counted < times->runs.count && times->runs.items[counted] == run) {
                counted++;
                totals[found.count++] = tables->run_totals[run];
            } else {
                found.left_out[ets_run_at(analysis, run)->state]++;
            }
        }
        add_file_row(arena, &found, table);
    }
}

/* `*first` is the value that the first track to have the key gave it. */
static bool differs(const ets_track *track, const char *key, const char **first) {
    const char *value = ets_track_attribute(track, key);
    *first = *first ? *first : value;
    return value && strcmp(value, *first) != 0;
}

void ets_survey_files(ets_arena *arena, const ets_analysis *analysis, ets_report_table *table) {
    const ets_indices *runs = &table->times->kind.runs;
    const char *device = NULL, *processor = NULL;
    for (size_t i = 0; i < runs->count; i++) {
        const ets_track *track = ets_track_of_run(analysis, runs->items[i]),
                        *latest = table->app_labels.latest;
        if (track != latest) {
            table->file_count += !latest || track->file != latest->file;
            table->has_several_devices |=
                differs(track, "device", &device) || differs(track, "processor", &processor);
            ets_share_labels(arena, &table->app_labels, track);
        }
    }
}
