#include "analysis/report/findings.h"

#include <math.h>

#include "analysis/report/finder.h"
#include "analysis/report/titles.h"

static const double notable_share = 0.1;

static void find_shares(ets_finder *finder) {
    const ets_report_table *table = finder->table;
    if (isnan(table->delegated_share) || !table->delegate_calls) {
        return;
    }
    if (1 - table->delegated_share >= notable_share) {
        ETS_FIND(finder, "%s of the time is outside delegates: %s in kernels and %s in the framework.",
                 ets_format_share(finder->arena, 1 - table->delegated_share),
                 ets_format_share(finder->arena, table->kind_shares[ETS_ROW_KERNEL]),
                 ets_format_share(finder->arena, table->kind_shares[ETS_ROW_FRAMEWORK]));
    }
    if (table->inserted_share >= notable_share) {
        ETS_FIND(finder, "%s of the time goes to layout changes and conversions that the backend added.",
                 ets_format_share(finder->arena, table->inserted_share));
    }
}

static bool has_dynamic_input(const ets_plan *plan) {
    for (size_t i = 0; plan && i < plan->inputs.count; i++) {
        if (plan->values.items[plan->inputs.items[i]].shape.dynamic) {
            return true;
        }
    }
    return false;
}

/* `etscope run` makes up a dynamic input at its largest, unless it is told how many tokens to give. */
static void find_made_up_sizes(ets_finder *finder) {
    const ets_track *track = ets_table_track(finder->report->analysis, finder->times);
    const char *inputs = ets_describe_inputs(finder->arena, &finder->times->kind);
    if (ets_same_text(ets_track_attribute(track, "inputs"), "made up") && inputs &&
        !ets_track_attribute(track, "prompt_tokens") &&
        has_dynamic_input(finder->table->group->method.plan)) {
        ETS_FIND(finder,
                 "The inputs were made up at their upper bound, %s, so smaller ones will be faster. Give %s.",
                 inputs, finder->times->kind.stage ? "--prompt N --generate M" : "real ones with --input");
    }
}

/* In the order that they are shown. */
static void (*const finders[])(ets_finder *finder) = {
    find_made_up_sizes,      find_shares,     ets_find_slow_start, ets_find_stalls,
    ets_find_recurrent_rows, ets_find_growth, ets_find_drift,      ets_find_tracing_cost,
};

void ets_add_findings(ets_arena *arena, ets_report_data *report) {
    for (size_t i = 0; i < report->tables.count; i++) {
        ets_report_table *table = &report->tables.items[i];
        if (table->group->phase != ETS_PHASE_EXECUTE || !(table->times->typical > 0)) {
            continue;
        }
        ets_finder finder = {arena, report, table->times, table};
        for (size_t j = 0; j < ETS_COUNT(finders); j++) {
            finders[j](&finder);
        }
        table->advice = ets_advise(arena, &table->workload);
        ETS_APPEND(arena, table->findings, table->advice.notes);
    }
}
