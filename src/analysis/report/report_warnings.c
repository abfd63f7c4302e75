#include "analysis/report/report_warnings.h"

#include <math.h>

#include "analysis/labels/describe.h"

enum {
    MOST_METHODS_LISTED = 20
};

ets_status ets_refuse_method(ets_arena *arena, const ets_analysis *analysis, const char *method,
                             ets_error *error) {
    ets_texts names = {0};
    for (size_t i = 0; i < analysis->groups.count && names.count < MOST_METHODS_LISTED; i++) {
        const ets_group *group = &analysis->groups.items[i];
        if (group->method.name) {
            ets_add_distinct(arena, &names, group->method.name);
        }
        for (size_t j = 0; j < group->alike.count; j++) {
            ets_add_distinct(arena, &names, group->alike.items[j]);
        }
    }
    return ets_fail(
        error, ETS_NOT_FOUND, "%s: has no run of %s; %s%s", analysis->trace->tracks.items[0].file, method,
        names.count ? "it has " : "it names no methods, and no .pte or ETRecord that fits was given",
        ets_join(arena, names.items, names.count, ", "));
}

ets_status ets_refuse_filter(ets_arena *arena, const ets_report_data *report, ets_error *error) {
    const ets_filter *filter = &report->filter;
    bool lacks_labels = (filter->module || filter->line) && !report->analysis->has_etrecord;
    return ets_fail(error, ETS_NOT_FOUND, "%s: no row matches %s; %s",
                    report->analysis->trace->tracks.items[0].file, ets_describe_filter(arena, filter),
                    lacks_labels
                        ? "modules and lines come from the model's ETRecord, and none that matches was given"
                    : filter->module ? "--by module lists the modules"
                    : filter->line   ? "--by source lists the lines"
                                     : "--by op lists the operators");
}

static const char *about_the_clock(const ets_report_data *report) {
    for (size_t i = 0; i < report->tables.count; i++) {
        const ets_report_table *table = &report->tables.items[i];
        if (table->rows.count && table->times->runs.count && table->times->total.max == 0) {
            return "some runs took no time at all; check that the platform's clock counts "
                   "(et_pal_current_ticks)";
        }
    }
    return NULL;
}

/* Rounding can make a call's self time a little negative, but not by a tenth of the run. */
static const char *about_impossible_times(const ets_report_data *report) {
    for (size_t i = 0; i < report->tables.count; i++) {
        const ets_time_table *times = report->tables.items[i].times;
        for (size_t j = 0; j < times->rows.count; j++) {
            const ets_site_time *row = &times->rows.items[j];
            if (row->site->counted && row->typical < -1 - fabs(times->typical) / 10) {
                return "some spans last longer than the calls that hold them, so the trace is damaged or its "
                       "clock jumped, and the shares are wrong";
            }
        }
    }
    return NULL;
}

static const char *about_what_is_missing(ets_arena *arena, const ets_report_data *report) {
    const ets_analysis *analysis = report->analysis;
    if (!report->tables.count) {
        return ets_format(arena, "%s: has no %s", analysis->trace->tracks.items[0].file,
                          analysis->runs.count
                              ? "spans; is the runtime built with EXECUTORCH_ENABLE_EVENT_TRACER?"
                              : "runs");
    }
    ets_grouping by = report->options.by;
    if (!analysis->has_etrecord && (by == ETS_BY_MODULE || by == ETS_BY_CLASS || by == ETS_BY_SOURCE)) {
        return "modules, classes and source lines come from the model's ETRecord, and none that fits was "
               "given";
    }
    return NULL;
}

static const char *about_the_options(const ets_report_options *options) {
    bool are_idle = options->by != ETS_BY_MODULE && (options->fold || options->depth);
    if (are_idle) {
        return "--fold and --depth do nothing unless the report is by module";
    }
    return options->own && !options->module ? "--own does nothing without --module" : NULL;
}

static const char *about_the_order(const ets_report_data *report) {
    for (size_t i = 0; i < report->tables.count; i++) {
        for (size_t j = 0; j < report->tables.items[i].rows.count; j++) {
            if (!isnan(report->tables.items[i].rows.items[j].roofline.wasted)) {
                return NULL;
            }
        }
    }
    return report->options.sort == ETS_SORT_WASTED ? "no row's wasted time is known, so rows are in order of "
                                                     "time; it needs their FLOPs or bytes, "
                                                     "which come from the .pte or the ETRecord"
                                                   : NULL;
}

static const char *about_devices(const ets_report_data *report) {
    for (size_t i = 0; i < report->tables.count && !ets_has_whole_runs(report->options.by); i++) {
        if (report->tables.items[i].has_several_devices) {
            return "runs from different devices are pooled, so a slow device's may pass for stalls; "
                   "--by file keeps them apart";
        }
    }
    return NULL;
}

static const char *about_runs_left_out(ets_arena *arena, const ets_report_data *report, ets_run_state state) {
    size_t count = 0;
    for (size_t i = 0; i < report->tables.count; i++) {
        count += report->tables.items[i].times->left_out[state];
    }
    return count ? ets_format(arena, "%zu %s run%s left out of the statistics%s", count,
                              ets_run_state_name(state), count == 1 ? " is" : "s are",
                              state == ETS_STATE_CUT ? "" : "; see etscope explain")
                 : NULL;
}

void ets_add_report_warnings(ets_arena *arena, ets_report_data *report) {
    ETS_APPEND(arena, report->warnings, report->analysis->warnings);
    ETS_APPEND(arena, report->warnings, report->times->warnings);
    const char *warnings[] = {
        about_the_clock(report),
        about_impossible_times(report),
        about_what_is_missing(arena, report),
        about_the_options(&report->options),
        about_the_order(report),
        about_devices(report),
        about_runs_left_out(arena, report, ETS_STATE_CUT),
        about_runs_left_out(arena, report, ETS_STATE_FAILED),
        about_runs_left_out(arena, report, ETS_STATE_UNFINISHED),
    };
    for (size_t i = 0; i < ETS_COUNT(warnings); i++) {
        if (warnings[i]) {
            ETS_PUSH(arena, report->warnings, warnings[i]);
        }
    }
}
