#include <etscope/analysis/report.h>

#include "analysis/report/findings.h"
#include "analysis/report/report_warnings.h"
#include "analysis/report/titles.h"
#include "api/call.h"
#include "views/report/report.h"

typedef struct published_table {
    ets_report_group group;
    ets_report_row *rows;
} published_table;

struct ets_report {
    ets_arena *arena;
    const ets_profile *profile;
    ets_report_data data;
    published_table *tables;
};

typedef struct opening {
    ets_arena *arena;
    const ets_profile *profile;
    ets_report_options options;
    ets_report *report;
    ets_error *error;
} opening;

static ets_report_row publish_row(const ets_row *row) {
    const ets_label *label = &row->label;
    const ets_frame *frame = label->sources.count == 1 ? label->sources.items[0].frame : NULL;
    return (ets_report_row){
        .size = sizeof(ets_report_row),
        .name = row->name,
        .kind = row->kind,
        .unit = row->unit,
        .calls = row->calls,
        .self = row->self,
        .share = row->share,
        .instruction = row->instruction,
        .backend = label->backend,
        .module = label->modules.count == 1 ? ets_innermost_path(label->modules.items[0]) : NULL,
        .file = frame ? frame->file : NULL,
        .line = frame ? frame->line : 0,
        .flops = label->flops,
        .attribution = label->attribution,
        .typical = row->typical,
        .typical_share = row->typical_share,
    };
}

static published_table publish_table(ets_arena *arena, const ets_report_table *table) {
    const ets_group *group = table->group;
    published_table published = {
        {sizeof(ets_report_group), group->phase, group->method.name, table->times->runs.count, group->unit,
         table->times->total, table->rows.count, table->title, table->times->typical,
         ets_stage_name(table->times->kind.stage), table->times->kind.threads,
         ets_describe_inputs(arena, &table->times->kind)},
        ETS_NEW(arena, ets_report_row, table->rows.count),
    };
    for (size_t i = 0; i < table->rows.count; i++) {
        published.rows[i] = publish_row(&table->rows.items[i]);
    }
    return published;
}

static ets_status make_report(void *context) {
    opening *work = context;
    ets_report *report = work->report = ETS_NEW(work->arena, ets_report, 1);
    *report = (ets_report){work->arena, work->profile};
    const char **texts[] = {&work->options.method, &work->options.module, &work->options.op,
                            &work->options.line};
    for (size_t i = 0; i < ETS_COUNT(texts); i++) {
        *texts[i] =
            *texts[i] ? ets_format(work->arena, "%s", *texts[i]) : NULL; /* The report outlives them. */
    }
    const ets_analysis *analysis =
        ets_analyse_with(work->arena, &work->profile->inputs, (ets_hints){.method = work->options.method});
    ets_time_tables *times = ets_plan_tables(work->arena, analysis, work->options.method, work->options.skip);
    ETS_TRY(ets_make_reports(work->arena, times, &work->options, &report->data, 1, work->error));
    if (ets_filter_is_set(&report->data.filter) && !report->data.filtered_sites) {
        return ets_refuse_filter(work->arena, &report->data, work->error);
    }
    ets_add_findings(work->arena, &report->data);
    report->tables = ETS_NEW(work->arena, published_table, report->data.tables.count);
    for (size_t i = 0; i < report->data.tables.count; i++) {
        report->tables[i] = publish_table(work->arena, &report->data.tables.items[i]);
    }
    return ETS_OK;
}

ets_status ets_report_open(ets_report **report, const ets_profile *profile, const ets_report_options *options,
                           ets_error *error) {
    if (report) {
        *report = NULL;
    }
    if (!report || !profile) {
        return ets_fail(error, ETS_INVALID_ARGUMENT, "a report needs a profile, and somewhere to be put");
    }
    opening work = {.profile = profile, .error = error};
    ETS_COPY_SIZED(&work.options, options, fold);
    ETS_TRY(ets_require_trace(profile, error));
    ETS_TRY(ets_open_guarded(&work.arena, make_report, &work, error));
    *report = work.report;
    return ETS_OK;
}

void ets_report_close(ets_report *report) {
    ets_arena_close(report ? report->arena : NULL);
}

const ets_report_group *ets_report_group_at(const ets_report *report, size_t group) {
    return report && group < report->data.tables.count ? &report->tables[group].group : NULL;
}

const ets_report_row *ets_report_row_at(const ets_report *report, size_t group, size_t row) {
    const ets_report_group *found = ets_report_group_at(report, group);
    return found && row < found->row_count ? &report->tables[group].rows[row] : NULL;
}

static ets_status write_report(ets_call *call, void *context) {
    const ets_report_data *data = context;
    ets_call_warn(call, data->warnings);
    ets_view_report(call->out, data);
    return ETS_OK;
}

ets_status ets_report_write(const ets_report *report, const ets_output *output, ets_error *error) {
    if (!report) {
        return ets_fail(error, ETS_INVALID_ARGUMENT, "no report was given");
    }
    return ets_answer(report->profile, output, error, write_report, (void *)&report->data);
}
