#include "cli/run/scaling.h"

#include <math.h>
#include <unistd.h>

#include "base/keys.h"
#include "base/units.h"
#include "views/output/table.h"

#define LEAST_GAIN 1.15    /* A row that speeds up by less than this factor does not scale. */
#define NOTABLE_SHARE 0.05 /* Of the run, for such rows to be worth a note. */

enum {
    ROWS_ON_A_SCREEN = 15
};

/* The rows of one name in every report. */
typedef struct scaled_row {
    const ets_report_row *row;
    double *times; /* By thread count; NaN where there is no such row. */
    double last;   /* The time on the most threads, or 0. */
} scaled_row;

typedef ETS_LIST(scaled_row) scaled_rows;

typedef struct scaling {
    ets_writer *out;
    ets_indices thread_counts;
    ets_report **reports;
    ets_report_options options;
    size_t top;
} scaling;

static double *new_times(const scaling *work) {
    double *times = ETS_NEW(work->out->arena, double, work->thread_counts.count);
    for (size_t i = 0; i < work->thread_counts.count; i++) {
        times[i] = NAN;
    }
    return times;
}

/* The group's index, or one past the last if the report has none of that title. */
static size_t find_group(const ets_report *report, const ets_report_group *wanted) {
    for (size_t index = 0;; index++) {
        const ets_report_group *group = ets_report_group_at(report, index);
        if (!group || (group->phase == wanted->phase && ets_same_text(group->title, wanted->title))) {
            return index;
        }
    }
}

static int slowest_first(const void *left, const void *right) {
    const scaled_row *a = left, *b = right;
    return a->last != b->last ? ETS_COMPARE(b->last, a->last)
                              : ETS_COMPARE(a->row->instruction, b->row->instruction);
}

/* Fills `totals`, and gives the rows sorted by their time on the most threads, slowest first. */
static scaled_rows gather_rows(const scaling *work, const ets_report_group *wanted, double *totals) {
    ets_arena *arena = work->out->arena;
    scaled_rows rows = {0};
    ets_keys names = {0};
    for (size_t i = 0; i < work->thread_counts.count; i++) {
        size_t index = find_group(work->reports[i], wanted);
        const ets_report_group *group = ets_report_group_at(work->reports[i], index);
        for (size_t j = 0; group && j < group->row_count; j++) {
            const ets_report_row *row = ets_report_row_at(work->reports[i], index, j);
            if (isnan(row->share)) {
                continue; /* It is no part of the run's time. */
            }
            const char *key =
                ets_format(arena, "%d %d %s", row->instruction, row->kind, row->name ? row->name : "");
            uint32_t number = ets_keys_add_text(arena, &names, key);
            if (number >= rows.count) {
                ETS_PUSH(arena, rows, (scaled_row){row, new_times(work)});
            }
            scaled_row *scaled = &rows.items[number];
            scaled->times[i] = row->typical + (isnan(scaled->times[i]) ? 0 : scaled->times[i]);
            scaled->last = i + 1 == work->thread_counts.count ? scaled->times[i] : 0;
        }
        totals[i] = group ? group->typical : NAN;
    }
    ETS_SORT(rows, slowest_first);
    return rows;
}

static double speedup(const scaling *work, const double *times) {
    return times[0] / times[work->thread_counts.count - 1];
}

static const char *name_threads(const scaling *work, size_t index) {
    uint32_t threads = work->thread_counts.items[index];
    return ets_format(work->out->arena, "%u thread%s", threads, ets_plural(threads));
}

static void add_row(const scaling *work, ets_table *table, const double *times, ets_unit unit,
                    const char *name) {
    ets_arena *arena = work->out->arena;
    for (size_t i = 0; i < work->thread_counts.count; i++) {
        ets_table_add(table, ets_format_amount(arena, times[i], unit));
    }
    double factor = speedup(work, times);
    ets_table_add(table, isnormal(factor) ? ets_format(arena, "%.2fx", factor) : NULL);
    ets_table_add(table, name);
}

static void put_table(const scaling *work, scaled_rows rows, const double *totals, ets_unit unit) {
    ets_arena *arena = work->out->arena;
    size_t count = work->thread_counts.count, shown = work->top ? ETS_MIN(work->top, rows.count) : rows.count;
    ets_column *columns = ETS_NEW(arena, ets_column, count + 2);
    for (size_t i = 0; i < count; i++) {
        columns[i] = (ets_column){name_threads(work, i), ETS_COLUMN_NUMBER};
    }
    columns[count] = (ets_column){"speed-up", ETS_COLUMN_NUMBER};
    columns[count + 1] = (ets_column){"name", ETS_COLUMN_TEXT};
    ets_table table = {work->out, columns, count + 2};
    add_row(work, &table, totals, unit, "(the whole run)");
    for (size_t i = 0; i < shown; i++) {
        const ets_report_row *row = rows.items[i].row;
        const char *name = row->name && *row->name ? row->name : "(root)";
        bool is_placed = work->options.by == ETS_BY_INSTRUCTION && row->instruction >= 0;
        add_row(work, &table, rows.items[i].times, unit,
                is_placed ? ets_format(arena, "%d: %s", row->instruction, name) : name);
    }
    ets_table_write(&table);
    if (shown < rows.count) {
        ets_print(work->out, "%sand %zu more; --top 0 shows all\n", ets_is_markdown(work->out) ? "\n" : "",
                  rows.count - shown);
    }
}

static void put_notes(const scaling *work, scaled_rows rows, const double *totals) {
    ets_arena *arena = work->out->arena;
    size_t last = work->thread_counts.count - 1, fastest = 0;
    for (size_t i = 1; i <= last; i++) {
        fastest = totals[i] < totals[fastest] ? i : fastest;
    }
    ets_put_paragraph(work->out, "- ",
                      ets_format(arena, "It is fastest on %s.", name_threads(work, fastest)));
    double unscaled = 0;
    for (size_t i = 0; i < rows.count; i++) {
        unscaled += speedup(work, rows.items[i].times) < LEAST_GAIN ? rows.items[i].last : 0;
    }
    if (unscaled / totals[last] >= NOTABLE_SHARE) {
        ets_put_paragraph(work->out, "- ",
                          ets_format(arena,
                                     "On %s, %s of the time is in rows that speed up less than %.2f times.",
                                     name_threads(work, last),
                                     ets_format_share(arena, unscaled / totals[last]), LEAST_GAIN));
    }
}

static void put_groups(const scaling *work) {
    const ets_report_group *group = NULL;
    const char *separator = "";
    for (size_t i = 0; (group = ets_report_group_at(work->reports[0], i)); i++) {
        if (group->phase == ETS_PHASE_EXECUTE) {
            double *totals = new_times(work);
            scaled_rows rows = gather_rows(work, group, totals);
            ets_put(work->out, separator);
            ets_put_heading(work->out, ets_format(work->out->arena, "%s: typical time by number of threads",
                                                  group->title));
            ets_put(work->out, "\n");
            put_table(work, rows, totals, group->unit);
            ets_put(work->out, "\n");
            put_notes(work, rows, totals);
            separator = "\n";
        }
    }
}

static void close_report(void *report) {
    ets_report_close(report);
}

int cli_print_scaling(const cli_arguments *arguments, const ets_profile *const *profiles,
                      ets_indices thread_counts) {
    ets_arena *arena = arguments->arena;
    ets_output output = cli_output(arguments);
    ets_writer *out = ETS_NEW(arena, ets_writer, 1);
    *out = (ets_writer){arena, output.format, output.width, output.write, output.context};
    scaling work = {out, thread_counts, ETS_NEW(arena, ets_report *, thread_counts.count),
                    cli_report_options(arguments), cli_count(arguments, &cli_top_option, ROWS_ON_A_SCREEN)};
    work.options.top = 0;
    ets_error error;
    for (size_t i = 0; i < thread_counts.count; i++) {
        if (ets_report_open(&work.reports[i], profiles[i], &work.options, &error) != ETS_OK) {
            return cli_error("%s", error.message);
        }
        ets_arena_defer(arena, close_report, work.reports[i]);
    }
    long processors = sysconf(_SC_NPROCESSORS_ONLN);
    if (processors > 0 && ETS_LAST(thread_counts) > processors) {
        cli_warn("this machine has %ld processor%s, so %u threads take turns", processors,
                 ets_plural((size_t)processors), ETS_LAST(thread_counts));
    }
    put_groups(&work);
    ets_flush(out);
    return out->failed ? cli_error("cannot write to standard output") : CLI_DONE;
}
