#include "analysis/report/report.h"

#include <assert.h>
#include <math.h>

#include "analysis/report/figures.h"
#include "analysis/report/report_warnings.h"
#include "analysis/report/rows.h"
#include "analysis/report/run_rows.h"
#include "analysis/report/titles.h"

/* Each run gives a sample to each row. Real runs are alike, so that is about one for each event. */
enum {
    SAMPLES_FOR_EACH_EVENT = 16,
    SPARE_SAMPLES = 1 << 22,
    /* With `fits_screen`, for each stage of a language model. */
    ROWS_OF_A_STAGE = 5,
};

/* A table of a report, between the gathering of its rows and their measuring. */
typedef struct draft {
    ets_module_tree modules;
    const ets_row_sums *sums;
} draft;

static int compare_sizes(const void *a, const void *b) {
    const ets_row *first = a;
    const ets_row *second = b;
    int order = ETS_COMPARE(first->section, second->section);
    order = order ? order : ETS_COMPARE(first->unit, second->unit);
    order = order ? order : ETS_COMPARE(second->typical, first->typical);
    return order ? order : ETS_COMPARE(first->order, second->order);
}

static int compare_waste(const void *a, const void *b) {
    int order = ETS_COMPARE(fmax(((const ets_row *)b)->roofline.wasted, -1),
                            fmax(((const ets_row *)a)->roofline.wasted, -1));
    return order ? order : compare_sizes(a, b);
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

/* For a screen, each section keeps its own largest, or an NPU's rows would be crowded out. */
static void keep_largest(const ets_report_options *options, size_t top, ets_report_table *table) {
    size_t kept = 0, kept_in[ETS_SECTION_ASIDE + 1] = {0};
    for (size_t i = 0; i < table->rows.count; i++) {
        const ets_row *row = &table->rows.items[i];
        if (!top || (options->fits_screen ? kept_in[row->section]++ : kept) < top) {
            table->rows.items[kept++] = *row;
            continue;
        }
        table->hidden_rows++;
        table->hidden_apart += !ets_row_is_counted(row);
        table->hidden_share += ets_row_is_counted(row) ? row->typical_share : 0;
    }
    table->rows.count = kept;
}

static void arrange_rows(const ets_report_options *options, size_t top, ets_report_table *table) {
    for (size_t i = 0; i < table->rows.count; i++) {
        table->rows.items[i].order = i;
    }
    ETS_SORT(table->rows, options->sort == ETS_SORT_WASTED ? compare_waste : compare_sizes);
    keep_largest(options, top, table);
    if (options->sort == ETS_SORT_TIME && (options->by == ETS_BY_INSTRUCTION || options->by == ETS_BY_RUN)) {
        ETS_SORT(table->rows, options->by == ETS_BY_RUN ? compare_orders : compare_places);
    }
}

static ets_status begin_table(ets_arena *arena, ets_report_data *report, ets_time_table *times, draft *made,
                              ets_error *error) {
    const ets_report_options *options = &report->options;
    ETS_PUSH(arena, report->tables, (ets_report_table){times, times->kind.group});
    if (ets_has_whole_runs(options->by)) {
        return ETS_OK;
    }
    ets_report_table *table = &ETS_LAST(report->tables);
    bool by_module = options->by == ETS_BY_MODULE;
    made->modules = (ets_module_tree){arena, by_module && options->fold, by_module ? options->depth : 0};
    const uint32_t *row_of_part = ets_gather_rows(arena, report, &made->modules, table);
    const ets_trace *trace = report->analysis->trace;
    if ((uint64_t)table->rows.count * times->runs.count >
        trace->event_count * SAMPLES_FOR_EACH_EVENT + SPARE_SAMPLES) {
        return ets_fail(error, ETS_OVER_LIMIT,
                        "%s: its runs have so little in common that %zu runs would need %zu rows",
                        trace->tracks.items[0].file, times->runs.count, table->rows.count);
    }
    made->sums = ets_add_row_sums(arena, times, row_of_part, table->rows.count);
    return ETS_OK;
}

#ifndef NDEBUG
static bool rows_add_up(const ets_report_table *table) {
    double size = 1 + fabs(table->times->total.max);
    for (size_t i = 0; i < table->times->rows.count; i++) {
        size += fabs(table->times->rows.items[i].typical);
    }
    return fabs(table->selected_time - table->times->typical) <= 1e-6 * size;
}
#endif

static void finish_table(ets_arena *arena, const ets_report_data *report, const draft *made,
                         ets_report_table *table) {
    const ets_report_options *options = &report->options;
    size_t top = options->top;
    if (options->fits_screen && top && table->times->kind.stage != ETS_NO_STAGE &&
        options->by != ETS_BY_MODULE) {
        top = ETS_MIN(top, (size_t)ROWS_OF_A_STAGE);
    }
    ets_figure_table(arena, report, table);
    ets_survey_files(arena, report->analysis, table);
    if (ets_has_whole_runs(options->by)) {
        (options->by == ETS_BY_RUN ? ets_add_run_rows : ets_add_file_rows)(arena, report->times, table);
    } else {
        ets_label_rows(arena, table);
        ets_figure_rows(arena, report->analysis, made->sums, table);
        assert(ets_filter_is_set(&report->filter) || rows_add_up(table));
    }
    if (options->by == ETS_BY_MODULE) {
        ets_grow_branches(&made->modules, table, top);
    }
    arrange_rows(options, top, table);
}

static ets_status check_options(const ets_report_options *options, ets_error *error) {
    if ((uint32_t)options->by > ETS_BY_FILE || (uint32_t)options->sort > ETS_SORT_WASTED) {
        return ets_fail(error, ETS_INVALID_ARGUMENT, "a report needs a known grouping and order");
    }
    if (ets_has_whole_runs(options->by) && (options->module || options->op || options->line)) {
        return ets_fail(error, ETS_INVALID_ARGUMENT, "a report by %s has whole runs, so it takes no filter",
                        options->by == ETS_BY_RUN ? "run" : "file");
    }
    return ETS_OK;
}

ets_status ets_make_reports(ets_arena *arena, ets_time_tables *times, const ets_report_options *options,
                            ets_report_data *reports, size_t count, ets_error *error) {
    const ets_analysis *analysis = times->analysis;
    ETS_TRY(check_options(options, error));
    ETS_TRY(ets_require_chosen_runs(analysis->inputs, analysis->runs.count, error));
    size_t tables = times->list.count;
    if (options->method && !tables) {
        return ets_refuse_method(arena, analysis, options->method, error);
    }
    draft *drafts = ets_allocate(arena, count, tables * sizeof(draft));
    for (size_t i = 0; i < count; i++) {
        reports[i] = (ets_report_data){
            analysis, times, options[i], {options[i].module, options[i].op, options[i].line, options[i].own}};
        ets_prepare_filter(arena, analysis, &reports[i].filter);
        for (size_t j = 0; j < tables; j++) {
            ETS_TRY(begin_table(arena, &reports[i], &times->list.items[j], &drafts[i * tables + j], error));
        }
    }
    ets_measure_tables(arena, times);
    ets_arena_set_task(arena, "making the report's rows");
    for (size_t i = 0; i < count; i++) {
        for (size_t j = 0; j < tables; j++) {
            finish_table(arena, &reports[i], &drafts[i * tables + j], &reports[i].tables.items[j]);
        }
        ets_figure_first_token(arena, &reports[i]);
        ets_give_titles(arena, &reports[i]);
        ets_add_report_warnings(arena, &reports[i]);
    }
    return ETS_OK;
}
