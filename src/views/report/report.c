/* A report for people: in a terminal, or as Markdown. */
#include "views/report/report.h"
#include "analysis/labels/describe.h"
#include "views/advice/advice.h"
#include "views/report/report_fields.h"

enum {
    MOST_COLUMNS = 16,
    PIECES_OF_ADVICE = 3,
};

/* clang-format off */
#define NUMBERS \
    {"shown_share", {"share"}}, \
    {"shown_time", {"typical"}}, \
    {"shown_spread", {"spread", ETS_COLUMN_NUMBER, 5}}, \
    {"calls", {"calls", ETS_COLUMN_NUMBER, 2}}, \
    {"typical_gflops_per_second", {"GFLOP/s", ETS_COLUMN_NUMBER, 3}}
#define LIMITS \
    {"gbytes_per_second", {"GB/s", ETS_COLUMN_NUMBER, 4}}, \
    {"bound", {"bound", ETS_COLUMN_TEXT, 6}}, \
    {"dtype", {"type", ETS_COLUMN_TEXT, 8}}

static const ets_layout_column layouts[][MOST_COLUMNS] = {
    [ETS_BY_OP] = {
        NUMBERS, LIMITS,
        {"name", {"operator", ETS_COLUMN_TEXT}},
        {"shown_place", {"runs in", ETS_COLUMN_TEXT, 7}},
        {"shown_source", {"source", ETS_COLUMN_PATH, 1}},
        {"shown_shapes", {"shapes", ETS_COLUMN_TEXT, 9}},
    },
    [ETS_BY_INSTRUCTION] = {
        {"instruction", {"#"}},
        {"shown_share", {"share"}},
        {"shown_time", {"typical"}},
        {"shown_spread", {"spread", ETS_COLUMN_NUMBER, 3}},
        {"calls", {"calls", ETS_COLUMN_NUMBER, 10}},
        {"typical_gflops_per_second", {"GFLOP/s", ETS_COLUMN_NUMBER, 4}},
        {"gbytes_per_second", {"GB/s", ETS_COLUMN_NUMBER, 7}},
        {"bound", {"bound", ETS_COLUMN_TEXT, 8}},
        {"dtype", {"type", ETS_COLUMN_TEXT, 9}},
        {"name", {"operator", ETS_COLUMN_TEXT}},
        {"shown_module", {"module", ETS_COLUMN_PATH, 1}},
        {"shown_source", {"source", ETS_COLUMN_PATH, 2}},
        {"shown_shapes", {"shapes", ETS_COLUMN_TEXT, 6}},
        {"detail", {"detail", ETS_COLUMN_TEXT, 5}},
    },
    [ETS_BY_MODULE] = {NUMBERS, {"name", {"module", ETS_COLUMN_PATH}}},
    [ETS_BY_CLASS] = {NUMBERS, {"name", {"class", ETS_COLUMN_PATH}}},
    [ETS_BY_SOURCE] = {NUMBERS, {"name", {"source", ETS_COLUMN_PATH}}, {"detail", {"line", ETS_COLUMN_TEXT}}},
    [ETS_BY_BACKEND] = {NUMBERS, {"name", {"backend", ETS_COLUMN_TEXT}}},
    [ETS_BY_RUN] = {
        {"name", {"run", ETS_COLUMN_TEXT}},
        {"shown_time", {"time"}},
        {"share", {"share"}},
        {"detail", {"left out", ETS_COLUMN_TEXT}},
        {"file", {"trace", ETS_COLUMN_PATH}},
    },
    [ETS_BY_FILE] = {
        {"p50", {"median"}},
        {"p90", {"p90", ETS_COLUMN_NUMBER, 3}},
        {"max", {"max", ETS_COLUMN_NUMBER, 4}},
        {"calls", {"runs"}},
        {"name", {"trace", ETS_COLUMN_PATH}},
        {"labels", {"labels", ETS_COLUMN_TEXT, 1}},
        {"detail", {"left out", ETS_COLUMN_TEXT, 2}},
    },
};

static const ets_layout_column aside_layout[MOST_COLUMNS] = {
    {"shown_time", {"typical"}},
    {"name", {"reported by the backend", ETS_COLUMN_TEXT}},
    {"detail", {"detail", ETS_COLUMN_TEXT, 1}},
};
/* clang-format on */

static ets_layout begin_rows(ets_writer *out, const ets_report_options *options, const ets_row *first) {
    ets_layout_column columns[MOST_COLUMNS + 1] = {{"wasted", {"wasted"}}};
    bool is_aside = first->section == ETS_SECTION_ASIDE && !ets_has_whole_runs(options->by);
    memcpy(columns + 1, is_aside ? aside_layout : layouts[options->by], sizeof layouts[0]);
    return ets_begin_layout(out, ets_report_fields, columns + (options->sort != ETS_SORT_WASTED));
}

/* Rows in a unit of their own have a table for each backend and unit, since their shares are of that. */
static bool go_together(const ets_row *a, const ets_row *b) {
    return a->section == b->section &&
           (a->section != ETS_SECTION_OWN_UNIT ||
            (a->unit == b->unit && ets_same_text(a->label.backend, b->label.backend)));
}

static bool is_listed(const ets_report_options *options, const ets_row *row) {
    bool is_in_tree =
        options->by == ETS_BY_MODULE && options->sort == ETS_SORT_TIME && ets_row_is_counted(row);
    bool says_nothing = options->fits_screen && row->section == ETS_SECTION_ASIDE && row->self.max == 0;
    return ets_has_whole_runs(options->by) || !(is_in_tree || says_nothing);
}

/* Writes those rows from `first` on that go with it, and marks them as written. */
static void put_section(ets_writer *out, const ets_report_options *options, const ets_report_table *table,
                        size_t first, bool *is_written) {
    const ets_row *rows = table->rows.items;
    ets_layout layout = begin_rows(out, options, &rows[first]);
    for (size_t i = first; i < table->rows.count; i++) {
        if (is_listed(options, &rows[i]) &&
            (ets_has_whole_runs(options->by) || go_together(&rows[first], &rows[i]))) {
            ets_layout_add(&layout, &(ets_report_line){table, &rows[i]});
            is_written[i] = true;
        }
    }
    ets_put(out, "\n");
    if (rows[first].section == ETS_SECTION_OWN_UNIT) {
        const char *backend = rows[first].label.backend;
        ets_put_paragraph(out, "",
                          ets_format(out->arena, "%s, in %s, which are not part of the total:",
                                     backend ? backend : "The delegate", ets_unit_name(rows[first].unit)));
        ets_put(out, ets_is_markdown(out) ? "\n" : "");
    }
    ets_table_write(&layout.table);
}

static void put_rows(ets_writer *out, const ets_report_options *options, const ets_report_table *table) {
    bool *is_written = ETS_NEW(out->arena, bool, table->rows.count);
    for (ets_row_section section = ETS_SECTION_COUNTED; section <= ETS_SECTION_ASIDE; section++) {
        for (size_t i = 0; i < table->rows.count; i++) {
            const ets_row *row = &table->rows.items[i];
            if (!is_written[i] && is_listed(options, row) &&
                (row->section == section || ets_has_whole_runs(options->by))) {
                put_section(out, options, table, i, is_written);
            }
        }
    }
}

typedef struct tree_line {
    const ets_branch *branch;
    ets_unit unit;
    bool has_whole_paths; /* Markdown would swallow the indentation. */
} tree_line;

static const char *branch_name(ets_arena *arena, const tree_line *line) {
    const ets_branch *branch = line->branch;
    const char *name = line->has_whole_paths && branch->depth
                           ? branch->path
                           : ets_format(arena, "%*s%s", 2 * (int)branch->depth, "", branch->name);
    return branch->instances > 1 ? ets_format(arena, "%s (x%u)", name, branch->instances) : name;
}

#define BRANCH line->branch
#define TREE_FIELDS(FIELD)                                                                                  \
    FIELD(share, share, ETS_IN_LAYOUTS, BRANCH->share, NULL)                                                \
    FIELD(total, amount, ETS_IN_LAYOUTS, ets_amount_of(BRANCH->total, line->unit), NULL)                    \
    FIELD(self, amount, ETS_IN_LAYOUTS, ets_amount_of(BRANCH->self != 0 ? BRANCH->self : NAN, line->unit),  \
          NULL)                                                                                             \
    FIELD(rate, positive, ETS_IN_LAYOUTS, BRANCH->flop_rate, NULL)                                          \
    FIELD(module, text, ETS_IN_LAYOUTS, branch_name(arena, line), NULL)                                     \
    FIELD(class, text, ETS_IN_LAYOUTS, BRANCH->class_name ? ets_after_last(BRANCH->class_name, '.') : NULL, \
          NULL)
ETS_DEFINE_FIELDS(tree_fields, tree_line, line, TREE_FIELDS);

static void put_tree(ets_writer *out, const ets_report_table *table) {
    static const ets_layout_column columns[] = {
        {"share", {"share"}},
        {"total", {"total"}},
        {"self", {"self"}},
        {"rate", {"GFLOP/s", ETS_COLUMN_NUMBER, 1}},
        {"module", {"module", ETS_COLUMN_TEXT}},
        {"class", {"class", ETS_COLUMN_TEXT, 2}},
        {0},
    };
    ets_layout layout = ets_begin_layout(out, &tree_fields, columns);
    for (size_t i = 0; i < table->tree.count; i++) {
        ets_layout_add(&layout,
                       &(tree_line){&table->tree.items[i], table->group->unit, ets_is_markdown(out)});
    }
    ets_put(out, table->tree.count ? "\n" : "");
    ets_table_write(&layout.table);
}

/* "10 runs; left out: 1 warm-up, 2 cut". */
static const char *count_runs(ets_arena *arena, const ets_time_table *table) {
    ets_texts parts = {0};
    for (ets_run_state state = ETS_STATE_COMPLETE; state < ETS_STATE_COUNT; state++) {
        size_t count = state == ETS_STATE_COMPLETE ? table->skipped_runs : table->left_out[state];
        if (count) {
            ets_add_text(arena, &parts, "%zu %s", count,
                         state == ETS_STATE_COMPLETE ? "skipped" : ets_run_state_name(state));
        }
    }
    const char *runs = ets_format(arena, "%zu run%s", table->runs.count, ets_plural(table->runs.count));
    return parts.count
               ? ets_format(arena, "%s; left out: %s", runs, ets_join(arena, parts.items, parts.count, ", "))
               : runs;
}

static const char *describe_lead(ets_arena *arena, const ets_report_table *table) {
    const ets_time_table *times = table->times;
    if (!times->runs.count) {
        return "no run to measure";
    }
    const char *lead = ets_format_amount(arena, times->typical, table->group->unit);
    if (times->tokens > 1) {
        lead = ets_format(arena, "%s for %.0f tokens", lead, times->tokens);
    }
    if (!isnan(table->tokens_per_second)) {
        lead = ets_format(arena, "%s, %.*f tokens/s", lead, table->tokens_per_second < 99.95,
                          table->tokens_per_second);
    }
    if (table->mean_tokens_per_second < 0.95 * table->tokens_per_second) {
        lead = ets_format(arena, "%s (%.1f with stalls)", lead, table->mean_tokens_per_second);
    }
    if (!isnan(table->delegated_share)) {
        lead = ets_format(arena, "%s, %s delegated", lead, ets_format_share(arena, table->delegated_share));
    }
    size_t calls = table->delegate_calls;
    return calls ? ets_format(arena, "%s in %zu partition%s", lead, calls, ets_plural(calls)) : lead;
}

static const char *describe_spread(ets_arena *arena, const ets_report_table *table) {
    const ets_time_table *times = table->times;
    const struct {
        const char *name;
        double time;
    } figures[] = {{"min", times->total.min}, {"median", times->total.p50}, {"mean", times->total.mean},
                   {"p90", times->total.p90}, {"p99", times->p99},          {"max", times->total.max}};
    ets_texts parts = {0};
    for (size_t i = 0; i < ETS_COUNT(figures) && times->runs.count > 1; i++) {
        if (!isnan(figures[i].time)) {
            ets_add_text(arena, &parts, "%s %s", figures[i].name,
                         ets_format_amount(arena, figures[i].time, table->group->unit));
        }
    }
    return ets_format(arena, "%s%s%s", ets_join(arena, parts.items, parts.count, ", "),
                      parts.count ? "; " : "", count_runs(arena, times));
}

/* On an NPU a module may have nothing in the run's own unit. */
static const char *describe_selection(ets_arena *arena, const ets_report_table *table) {
    const ets_selection *own = &table->selected_in_own_unit;
    ets_texts parts = {0};
    if (table->selected_time != 0 || !own->example) {
        ets_add_text(arena, &parts, "%s, %s of the run",
                     ets_format_amount(arena, table->selected_time, table->group->unit),
                     ets_format_share(arena, table->selected_time / table->times->typical));
    }
    if (own->example && !isnan(own->share)) {
        ets_add_text(arena, &parts, "%s, %s of the delegate's %s",
                     ets_format_amount(arena, own->amount, own->example->unit),
                     ets_format_share(arena, own->share), ets_unit_name(own->example->unit));
    }
    return parts.count ? ets_join(arena, parts.items, parts.count, "; ") : "no time";
}

static void put_heading(ets_writer *out, const ets_report_data *report, const ets_report_table *table) {
    ets_arena *arena = out->arena;
    const char *gap = ets_is_markdown(out) ? "\n" : "";
    ets_put_heading(out, ets_format(arena, "%s: %s", table->title, describe_lead(arena, table)));
    ets_put_paragraph(out, gap, describe_spread(arena, table));
    if (!isnan(table->first_token_time)) {
        ets_put_paragraph(out, gap,
                          ets_format(arena, "Time to first token: %s, without loading or sampling.",
                                     ets_format_amount(arena, table->first_token_time, table->group->unit)));
    }
    if (ets_filter_is_set(&report->filter) && table->times->typical > 0) {
        ets_put_paragraph(out, gap,
                          ets_format(arena, "%s: %s.", ets_describe_filter(arena, &report->filter),
                                     describe_selection(arena, table)));
    }
}

/* NULL if --top left nothing out. */
static const char *describe_hidden(ets_arena *arena, const ets_report_table *table,
                                   const ets_report_options *options) {
    ets_texts parts = {0};
    size_t apart = ets_has_whole_runs(options->by) ? 0 : table->hidden_apart;
    if (table->hidden_branches) {
        ets_add_text(arena, &parts, "%zu smaller", table->hidden_branches);
    } else if (options->by != ETS_BY_MODULE && table->hidden_rows > apart) {
        const char *share = ets_format_share(arena, table->hidden_share);
        ets_add_text(arena, &parts, "%zu more%s%s", table->hidden_rows - apart, share ? ", with " : "",
                     share ? share : "");
    }
    if (apart) {
        ets_add_text(arena, &parts, "%zu more outside the total", apart);
    }
    bool can_fold = table->hidden_branches && !options->fold;
    return parts.count ? ets_format(arena, "and %s; %s--top 0 shows all",
                                    ets_join(arena, parts.items, parts.count, ", and "),
                                    can_fold ? "--fold merges numbered layers, and " : "")
                       : NULL;
}

static void put_footer(ets_writer *out, const ets_report_table *table, const ets_report_options *options) {
    const char *gap = ets_is_markdown(out) ? "\n" : "";
    const char *hidden = describe_hidden(out->arena, table, options);
    if (hidden) {
        ets_put_paragraph(out, gap, hidden);
    }
    bool is_estimated = false;
    for (size_t i = 0; i < table->rows.count; i++) {
        is_estimated = is_estimated || table->rows.items[i].estimated;
    }
    if (is_estimated) {
        ets_put_paragraph(out, gap, "Times marked ~ are the backend's estimates, not measurements.");
    }
}

/* They are of the whole run, so a report of a part of it has none. */
static void put_findings(ets_writer *out, const ets_report_data *report, const ets_report_table *table) {
    if (ets_filter_is_set(&report->filter)) {
        return;
    }
    for (size_t i = 0; i < table->findings.count; i++) {
        ets_put(out, i ? "" : "\n");
        ets_put_paragraph(out, "- ", table->findings.items[i]);
    }
    bool is_brief = report->options.fits_screen && table->times->kind.stage != ETS_NO_STAGE;
    bool wants_all = !report->options.fits_screen && !report->options.top;
    ets_view_advice(out, &table->advice, is_brief ? 1 : wants_all ? SIZE_MAX : PIECES_OF_ADVICE);
}

static bool has_bound(const ets_report_table *table) {
    for (size_t i = 0; i < table->rows.count; i++) {
        if (table->rows.items[i].roofline.bound != ETS_BOUND_UNKNOWN) {
            return true;
        }
    }
    return false;
}

/* NULL unless the report shows what bounds its rows. */
static const char *describe_limits(ets_arena *arena, const ets_report_data *report) {
    ets_texts limits = {0};
    bool shows_bounds = report->options.by == ETS_BY_OP || report->options.by == ETS_BY_INSTRUCTION ||
                        report->options.sort == ETS_SORT_WASTED;
    for (size_t i = 0; shows_bounds && i < report->tables.count && limits.count < MOST_COLUMNS; i++) {
        const char *peaks = ets_describe_peaks(arena, &report->tables.items[i].workload.peaks);
        if (peaks && has_bound(&report->tables.items[i])) {
            ets_add_distinct(arena, &limits, peaks);
        }
    }
    return limits.count ? ets_format(arena, "Limits: %s.", ets_join(arena, limits.items, limits.count, "; "))
                        : NULL;
}

/* Beside executions, a load is worth only a line. */
static void put_loads(ets_writer *out, const ets_report_data *report) {
    ets_arena *arena = out->arena;
    ets_texts loads = {0};
    for (size_t i = 0; report->tables.items[i].group->phase == ETS_PHASE_LOAD; i++) {
        const ets_report_table *table = &report->tables.items[i];
        const char *name = table->group->method.name;
        const char *time = table->times->runs.count
                               ? ets_format_amount(arena, table->times->total.p50, table->group->unit)
                               : "not measured";
        time = table->times->runs.count > 1
                   ? ets_format(arena, "%s (median of %zu)", time, table->times->runs.count)
                   : time;
        ETS_PUSH(arena, loads, name ? ets_format(arena, "%s %s", name, time) : time);
    }
    ets_put_paragraph(out, "",
                      ets_format(arena, "Load: %s.", ets_join(arena, loads.items, loads.count, ", ")));
}

static void put_table(ets_writer *out, const ets_report_data *report, const ets_report_table *table) {
    put_heading(out, report, table);
    if (report->options.sort == ETS_SORT_TIME) {
        put_tree(out, table);
    }
    put_rows(out, &report->options, table);
    put_footer(out, table, &report->options);
    put_findings(out, report, table);
}

static void put_document(ets_writer *out, const ets_report_data *report) {
    size_t loads = 0;
    const ets_group *assumed = NULL;
    for (size_t i = 0; i < report->tables.count; i++) {
        const ets_group *group = report->tables.items[i].group;
        loads += group->phase == ETS_PHASE_LOAD;
        assumed = group->unit_assumed ? group : assumed;
    }
    size_t brief = loads < report->tables.count ? loads : 0;
    for (size_t i = brief; i < report->tables.count; i++) {
        ets_put(out, i > brief ? "\n" : "");
        put_table(out, report, &report->tables.items[i]);
    }
    const char *limits = describe_limits(out->arena, report);
    ets_put(out, brief || assumed || limits ? "\n" : "");
    if (limits) {
        ets_put_paragraph(out, "", limits);
    }
    if (brief) {
        put_loads(out, report);
    }
    if (assumed) {
        ets_put_paragraph(
            out, "",
            ets_format(out->arena, "An ETDump has no clock rate, so its ticks are assumed to be %s; %s.",
                       ets_unit_name(assumed->unit),
                       assumed->unit == ETS_UNIT_CYCLES ? "for a trace from Linux, give --tick-rate 1e9"
                                                        : "see --tick-rate"));
    }
}

void ets_view_report(ets_writer *out, const ets_report_data *report) {
    if (out->format == ETS_FORMAT_JSON) {
        ets_view_report_json(out, report);
    } else if (out->format == ETS_FORMAT_CSV) {
        ets_view_report_csv(out, report);
    } else {
        put_document(out, report);
    }
}
