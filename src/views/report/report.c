/* A report for people: in a terminal, or as Markdown. */
#include <math.h>

#include "analysis/labels/describe.h"
#include "base/units.h"
#include "views/labels/label.h"
#include "views/output/table.h"
#include "views/report/report.h"

typedef enum field {
    FIELD_END,
    FIELD_INSTRUCTION,
    FIELD_SHARE,
    FIELD_MEDIAN,
    FIELD_SPREAD,
    FIELD_CALLS,
    FIELD_RATE,
    FIELD_NAME,
    FIELD_WHERE,
    FIELD_MODULE,
    FIELD_SOURCE,
    FIELD_SHAPES,
    FIELD_DETAIL,
    FIELD_FILE,
} field;

typedef struct layout_column {
    field shows;
    ets_column column;
} layout_column;

enum {
    MOST_COLUMNS = 12
};

/* clang-format off */
#define NUMBERS \
    {FIELD_SHARE, {"share"}}, \
    {FIELD_MEDIAN, {"median"}}, \
    {FIELD_SPREAD, {"spread", ETS_COLUMN_NUMBER, 1}}, \
    {FIELD_CALLS, {"calls", ETS_COLUMN_NUMBER, 2}}, \
    {FIELD_RATE, {"GFLOP/s", ETS_COLUMN_NUMBER, 4}}

static const layout_column layouts[][MOST_COLUMNS] = {
    [ETS_BY_OP] = {
        NUMBERS,
        {FIELD_NAME, {"operator", ETS_COLUMN_TEXT}},
        {FIELD_WHERE, {"runs in", ETS_COLUMN_TEXT, 5}},
        {FIELD_SOURCE, {"source", ETS_COLUMN_PATH, 3}},
        {FIELD_SHAPES, {"shapes", ETS_COLUMN_TEXT, 6}},
    },
    [ETS_BY_INSTRUCTION] = {
        {FIELD_INSTRUCTION, {"#"}},
        {FIELD_SHARE, {"share"}},
        {FIELD_MEDIAN, {"median"}},
        {FIELD_SPREAD, {"spread", ETS_COLUMN_NUMBER, 3}},
        {FIELD_CALLS, {"calls", ETS_COLUMN_NUMBER, 7}},
        {FIELD_RATE, {"GFLOP/s", ETS_COLUMN_NUMBER, 4}},
        {FIELD_NAME, {"operator", ETS_COLUMN_TEXT}},
        {FIELD_MODULE, {"module", ETS_COLUMN_PATH, 1}},
        {FIELD_SOURCE, {"source", ETS_COLUMN_PATH, 2}},
        {FIELD_SHAPES, {"shapes", ETS_COLUMN_TEXT, 6}},
        {FIELD_DETAIL, {"detail", ETS_COLUMN_TEXT, 5}},
    },
    [ETS_BY_MODULE] = {NUMBERS, {FIELD_NAME, {"not part of the total", ETS_COLUMN_PATH}}},
    [ETS_BY_CLASS] = {NUMBERS, {FIELD_NAME, {"class", ETS_COLUMN_PATH}}},
    [ETS_BY_SOURCE] = {
        NUMBERS,
        {FIELD_NAME, {"source", ETS_COLUMN_PATH}},
        {FIELD_DETAIL, {"line", ETS_COLUMN_TEXT}},
    },
    [ETS_BY_BACKEND] = {NUMBERS, {FIELD_NAME, {"backend", ETS_COLUMN_TEXT}}},
    [ETS_BY_RUN] = {
        {FIELD_NAME, {"run", ETS_COLUMN_TEXT}},
        {FIELD_MEDIAN, {"time"}},
        {FIELD_SHARE, {"share"}},
        {FIELD_DETAIL, {"left out", ETS_COLUMN_TEXT}},
        {FIELD_FILE, {"trace", ETS_COLUMN_PATH}},
    },
};
/* clang-format on */

static const char *format_rate(ets_arena *arena, double rate) {
    return rate > 0 ? ets_format(arena, "%.*f", rate < 9.995 ? 2 : 1, rate) : NULL;
}

static const char *module_cell(ets_arena *arena, const ets_label *label) {
    return label->attribution == ETS_ATTRIBUTION_INSERTED ? "(added by the backend)"
                                                          : ets_describe_modules(arena, label);
}

static const char *cell(ets_arena *arena, const ets_report_table *table, const ets_row *row, field shows) {
    bool is_work = row->kind == ETS_ROW_KERNEL || row->kind == ETS_ROW_DELEGATED;
    switch (shows) {
    case FIELD_INSTRUCTION:
        return row->instruction < 0 ? NULL : ets_format(arena, "%d", row->instruction);
    case FIELD_SHARE:
        return ets_format_share(arena, row->share);
    case FIELD_MEDIAN:
        return ets_format(arena, "%s%s", row->estimated ? "~" : "",
                          ets_format_amount(arena, row->self.p50, row->unit));
    case FIELD_SPREAD:
        return table->runs.count > 1 && !isnan(row->spread) ? ets_format(arena, "%.0f%%", row->spread * 100)
                                                            : NULL;
    case FIELD_CALLS:
        return ets_format(arena, row->calls == floor(row->calls) ? "%.0f" : "%.2f", row->calls);
    case FIELD_RATE:
        return format_rate(arena, row->flop_rate);
    case FIELD_WHERE:
        return row->label.backend ? row->label.backend
               : row->kind == ETS_ROW_DELEGATE_OVERHEAD || row->kind == ETS_ROW_DELEGATED
                   ? "delegate"
                   : ets_row_kind_name(row->kind);
    case FIELD_MODULE:
        return module_cell(arena, &row->label);
    case FIELD_SOURCE:
        return row->label.attribution > ETS_ATTRIBUTION_INSERTED || row->label.sources.count == 1
                   ? ets_describe_sources(arena, &row->label)
                   : NULL;
    case FIELD_SHAPES:
        return is_work ? ets_describe_shapes(arena, &row->label) : NULL;
    case FIELD_DETAIL:
        return row->detail;
    case FIELD_FILE:
        return row->file;
    default:
        return row->name;
    }
}

static void put_rows(ets_writer *out, ets_grouping by, const ets_report_table *table) {
    ets_column columns[MOST_COLUMNS];
    ets_table text = {out, columns};
    for (; layouts[by][text.column_count].shows != FIELD_END; text.column_count++) {
        columns[text.column_count] = layouts[by][text.column_count].column;
    }
    for (size_t i = 0; i < table->rows.count; i++) {
        const ets_row *row = &table->rows.items[i];
        for (size_t j = 0; j < text.column_count && !(by == ETS_BY_MODULE && row->counted); j++) {
            ets_table_add(&text, cell(out->arena, table, row, layouts[by][j].shows));
        }
    }
    ets_put(out, text.cells.count ? "\n" : "");
    ets_table_write(&text);
}

static void put_tree(ets_writer *out, const ets_report_table *table) {
    static const ets_column columns[] = {
        {"share"},
        {"total"},
        {"self"},
        {"GFLOP/s", ETS_COLUMN_NUMBER, 1},
        {"module", ETS_COLUMN_TEXT},
        {"class", ETS_COLUMN_TEXT, 2},
    };
    ets_arena *arena = out->arena;
    ets_table text = {out, columns, ETS_COUNT(columns)};
    for (size_t i = 0; i < table->tree.count; i++) {
        const ets_branch *branch = &table->tree.items[i];
        /* Markdown would swallow the indentation, so it gets whole paths. */
        const char *name = ets_is_markdown(out) && branch->depth
                               ? branch->path
                               : ets_format(arena, "%*s%s", 2 * (int)branch->depth, "", branch->name);
        ets_table_add(&text, ets_format_share(arena, branch->share));
        ets_table_add(&text, ets_format_amount(arena, branch->total, table->group->unit));
        ets_table_add(&text,
                      branch->self != 0 ? ets_format_amount(arena, branch->self, table->group->unit) : NULL);
        ets_table_add(&text, format_rate(arena, branch->flop_rate));
        ets_table_add(&text,
                      branch->instances > 1 ? ets_format(arena, "%s (x%u)", name, branch->instances) : name);
        ets_table_add(&text, branch->class_name ? ets_after_last(branch->class_name, '.') : NULL);
    }
    ets_put(out, text.cells.count ? "\n" : "");
    ets_table_write(&text);
}

/* "10 runs; left out: 1 warm-up, 2 cut". */
static const char *count_runs(ets_arena *arena, const ets_report_table *table) {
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

static void put_heading(ets_writer *out, const ets_report_table *table, const char *title) {
    ets_arena *arena = out->arena;
    ets_unit unit = table->group->unit;
    const ets_summary *total = &table->total;
    const char *lead = table->runs.count ? ets_format_amount(arena, total->p50, unit) : "no run to measure";
    if (table->runs.count && !isnan(table->delegated_share)) {
        lead = ets_format(arena, "%s, %s delegated", lead, ets_format_share(arena, table->delegated_share));
    }
    if (table->delegate_calls) {
        lead = ets_format(arena, "%s in %zu partition%s", lead, table->delegate_calls,
                          ets_plural(table->delegate_calls));
    }

    ets_put_heading(out, ets_format(arena, "%s: %s", title, lead));
    const char *runs = count_runs(arena, table);
    if (table->runs.count > 1) {
        runs = ets_format(
            arena, "min %s, mean %s, p90 %s, max %s; median of %s",
            ets_format_amount(arena, total->min, unit), ets_format_amount(arena, total->mean, unit),
            ets_format_amount(arena, total->p90, unit), ets_format_amount(arena, total->max, unit), runs);
    }
    ets_put_paragraph(out, ets_is_markdown(out) ? "\n" : "", runs);
}

/* NULL if --top left nothing out. */
static const char *describe_hidden(ets_arena *arena, const ets_report_table *table,
                                   const ets_report_options *options) {
    ets_texts parts = {0};
    size_t apart = options->by == ETS_BY_RUN ? 0 : table->hidden_apart;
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
    for (size_t i = 0; i < table->findings.count; i++) {
        ets_put(out, i ? "" : "\n");
        ets_put_paragraph(out, "- ", table->findings.items[i]);
    }
}

static const char *title_of(ets_arena *arena, const ets_group *group, size_t unnamed, size_t *number) {
    const char *name = group->method.name;
    if (group->phase == ETS_PHASE_LOAD) {
        return name ? ets_format(arena, "load of %s", name) : "load";
    }
    if (name) {
        return name;
    }
    if (group->alike.count) {
        return ets_join(arena, group->alike.items, group->alike.count, " or ");
    }
    return unnamed > 1 ? ets_format(arena, "method %zu", ++*number) : "execution";
}

/* Beside executions, a load is worth only a line. */
static void put_loads(ets_writer *out, const ets_report_data *report) {
    ets_arena *arena = out->arena;
    ets_texts loads = {0};
    for (size_t i = 0; report->tables.items[i].group->phase == ETS_PHASE_LOAD; i++) {
        const ets_report_table *table = &report->tables.items[i];
        const char *name = table->group->method.name;
        const char *time = table->runs.count ? ets_format_amount(arena, table->total.p50, table->group->unit)
                                             : "not measured";
        time =
            table->runs.count > 1 ? ets_format(arena, "%s (median of %zu)", time, table->runs.count) : time;
        ETS_PUSH(arena, loads, name ? ets_format(arena, "%s %s", name, time) : time);
    }
    ets_put_paragraph(out, "",
                      ets_format(arena, "Load: %s.", ets_join(arena, loads.items, loads.count, ", ")));
}

/* The tables from `first` on. A method has several if its runs differ in their instructions or their unit. */
static void put_tables(ets_writer *out, const ets_report_data *report, size_t first) {
    size_t unnamed = 0, number = 0;
    for (size_t i = first; i < report->tables.count; i++) {
        unnamed += !report->tables.items[i].group->method.name && !report->tables.items[i].group->alike.count;
    }
    ets_keys titles = {0};
    for (size_t i = first; i < report->tables.count; i++) {
        const ets_report_table *table = &report->tables.items[i];
        const char *title = title_of(out->arena, table->group, unnamed, &number);
        size_t known = titles.list.count;
        if (ets_keys_add_text(out->arena, &titles, title) < known) {
            title = ets_format(out->arena, "%s, as it ran in run %u", title, table->group->runs.items[0]);
        }
        ets_put(out, i > first ? "\n" : "");
        put_heading(out, table, title);
        put_tree(out, table);
        put_rows(out, report->options.by, table);
        put_footer(out, table, &report->options);
    }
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
    put_tables(out, report, brief);
    ets_put(out, brief || assumed ? "\n" : "");
    if (brief) {
        put_loads(out, report);
    }
    if (assumed) {
        ets_put_paragraph(
            out, "",
            ets_format(out->arena,
                       "An ETDump has no clock rate, so its ticks are assumed to be %s; see --tick-rate.",
                       ets_unit_name(assumed->unit)));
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
