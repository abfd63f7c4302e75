#include "analysis/labels/describe.h"
#include "base/units.h"
#include "views/labels/label.h"
#include "views/output/table.h"
#include "views/report/report.h"

static const ets_column columns[] = {
    {"phase", ETS_COLUMN_TEXT},
    {"method", ETS_COLUMN_TEXT},
    {"runs"},
    {"name", ETS_COLUMN_TEXT},
    {"kind", ETS_COLUMN_TEXT},
    {"calls"},
    {"self"},
    {"p50"},
    {"p90"},
    {"min"},
    {"max"},
    {"stddev"},
    {"unit", ETS_COLUMN_TEXT},
    {"share"},
    {"estimated", ETS_COLUMN_TEXT},
    {"chain"},
    {"instruction"},
    {"backend", ETS_COLUMN_TEXT},
    {"ops", ETS_COLUMN_TEXT},
    {"modules", ETS_COLUMN_TEXT},
    {"source", ETS_COLUMN_TEXT},
    {"shapes", ETS_COLUMN_TEXT},
    {"flops"},
    {"gflops_per_second"},
    {"attribution", ETS_COLUMN_TEXT},
    {"detail", ETS_COLUMN_TEXT},
};

static const char *list_modules(ets_arena *arena, const ets_label *label) {
    const char **paths = ETS_NEW(arena, const char *, label->modules.count);
    for (size_t i = 0; i < label->modules.count; i++) {
        paths[i] = ets_describe_module(label->modules.items[i]);
    }
    return ets_join(arena, paths, label->modules.count, " ");
}

static void put_row(ets_writer *out, const ets_report_table *table, const ets_row *row) {
    ets_arena *arena = out->arena;
    const ets_label *label = &row->label;
    ets_texts sources = ets_source_lines(arena, label);
    const char *cells[ETS_COUNT(columns)] = {
        ets_phase_name(table->group->phase),
        table->group->method.name,
        ets_format_number(arena, (double)table->runs.count),
        row->name,
        ets_row_kind_name(row->kind),
        ets_format_number(arena, row->calls),
        ets_format_number(arena, row->self.mean),
        ets_format_number(arena, row->self.p50),
        ets_format_number(arena, row->self.p90),
        ets_format_number(arena, row->self.min),
        ets_format_number(arena, row->self.max),
        ets_format_number(arena, row->self.stddev),
        ets_unit_name(row->unit),
        ets_format_number(arena, row->share),
        row->estimated ? "true" : "false",
        row->chain < 0 ? NULL : ets_format_number(arena, row->chain),
        row->instruction < 0 ? NULL : ets_format_number(arena, row->instruction),
        label->backend,
        ets_join(arena, label->ops.items, label->ops.count, " "),
        list_modules(arena, label),
        ets_join(arena, sources.items, sources.count, " "),
        ets_describe_shapes(arena, label),
        label->flops > 0 ? ets_format_number(arena, label->flops) : NULL,
        row->flop_rate > 0 ? ets_format_number(arena, row->flop_rate) : NULL,
        ets_attribution_name(label->attribution),
        row->detail,
    };
    ets_put_csv_row(out, columns, cells, ETS_COUNT(columns));
}

void ets_view_report_csv(ets_writer *out, const ets_report_data *report) {
    ets_put_csv_row(out, columns, NULL, ETS_COUNT(columns));
    for (size_t i = 0; i < report->tables.count; i++) {
        const ets_report_table *table = &report->tables.items[i];
        for (size_t j = 0; j < table->rows.count; j++) {
            put_row(out, table, &table->rows.items[j]);
        }
    }
}
