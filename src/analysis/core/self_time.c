/* The problem. A span's self time is its duration less its children's, and a run's rows must add up to the
 * run. That fails for a delegate's events if they are in another unit, or if they add up to more than their
 * call took, because they ran side by side or their clock is not what it seems. Subtracting those would give
 * the call a negative time. So each site is either counted, and part of its run's total, or shown apart.
 *
 * The method. A site starts as counted if it is in the run's unit. A sample of the runs is then nested, and
 * each site's self time is summed. Where a sum is negative, the call is overdrawn. Its spans on a device's
 * clock are set aside first, since they are the likelier cause, and if it is still overdrawn, all its spans
 * are. The choice is made for a site and not for each span, so that a row means the same in every run.
 *
 * An example. A DELEGATE_CALL takes 10. Its backend logs "copy in", of 2 on the host's clock, and two cores
 * of 7 each on the device's. The call's self time is 10 - 2 - 14 = -6, so the cores are set aside. That
 * leaves 8, so "copy in" stays counted, and the rows are 8 and 2, with the cores listed below them without a
 * share. */
#include <assert.h>

#include "analysis/core/run_reader.h"
#include "analysis/core/stages.h"

enum {
    SAMPLED_RUNS = 32 /* Of each group, besides those in which a site first appears. */
};

static const double rounding_allowance = 1;

typedef struct site_auditor {
    ets_arena *scratch;
    ets_analysis *analysis;
    ets_indices runs;
    double *self_times; /* By site, over those runs. */
} site_auditor;

/* Only a delegate's events can be set aside, so other groups need not be read. */
static bool has_delegated_site(const ets_analysis *analysis, const ets_group *group) {
    for (size_t i = 0; i < group->sites.count; i++) {
        if (analysis->sites.items[group->sites.items[i]].role == ETS_ROLE_DELEGATED) {
            return true;
        }
    }
    return false;
}

static ets_indices choose_runs(const ets_stage *stage) {
    const ets_analysis *analysis = stage->analysis;
    ets_indices runs = {0};
    ETS_APPEND(stage->scratch, runs, stage->first_runs);
    for (size_t i = 0; i < analysis->groups.count; i++) {
        if (has_delegated_site(analysis, &analysis->groups.items[i])) {
            ets_indices sample =
                ets_sample_runs(stage->scratch, analysis->groups.items[i].runs, SAMPLED_RUNS);
            ETS_APPEND(stage->scratch, runs, sample);
        }
    }
    ets_sort_runs(&runs);
    return runs;
}

static bool find_overdrawn(const site_auditor *auditor) {
    const ets_analysis *analysis = auditor->analysis;
    memset(auditor->self_times, 0, analysis->sites.count * sizeof *auditor->self_times);
    ets_run_reader reader = ets_open_run_reader(auditor->scratch, analysis, "checking delegates' times");
    for (size_t i = 0; i < auditor->runs.count; i++) {
        ets_run_events run = ets_read_run(&reader, auditor->runs.items[i], NULL);
        for (const ets_span_time *span = run.spans; span < run.spans + run.count; span++) {
            if (span->site != ETS_NONE) {
                auditor->self_times[span->site] += span->self;
            }
        }
    }
    bool any = false;
    for (size_t i = 0; i < analysis->sites.count; i++) {
        any |= auditor->self_times[i] < -rounding_allowance;
    }
    return any;
}

/* Sets aside the other sites of the culprit's call too, since they share its clock. */
static void set_aside(const ets_analysis *analysis, const ets_site *culprit, bool host_spans_too) {
    const ets_group *group = &analysis->groups.items[culprit->group];
    const ets_executed *call = &group->instructions.items[culprit->executed];
    for (size_t i = 0; i < call->inner.count; i++) {
        ets_site *site = &analysis->sites.items[call->inner.items[i]];
        if (!ets_site_is_on_host_clock(site)) {
            site->counted = false;
        } else if (host_spans_too) {
            /* Spans that outlast their call were not timed by the host's clock after all. */
            site->counted = false;
            site->unit = group->unit_assumed ? ETS_UNIT_TICKS : site->unit;
        }
    }
}

static bool set_aside_excess(const site_auditor *auditor, bool host_spans_too) {
    const ets_analysis *analysis = auditor->analysis;
    ets_run_reader reader = ets_open_run_reader(auditor->scratch, analysis, "checking delegates' times");
    bool any = false;
    for (size_t i = 0; i < auditor->runs.count; i++) {
        ets_run_events run = ets_read_run(&reader, auditor->runs.items[i], NULL);
        for (const ets_span_time *span = run.spans; span < run.spans + run.count; span++) {
            if (span->site == ETS_NONE || span->parent == ETS_NONE ||
                auditor->self_times[run.spans[span->parent].site] >= -rounding_allowance) {
                continue;
            }
            const ets_site *site = &analysis->sites.items[span->site];
            if (site->counted && site->role == ETS_ROLE_DELEGATED &&
                (host_spans_too || !ets_site_is_on_host_clock(site))) {
                set_aside(analysis, site, host_spans_too);
                any = true;
            }
        }
    }
    return any;
}

/* With the call's events set aside or absent, its own row is all of it and not just its overhead. */
static void name_delegate_call(const ets_stage *stage, ets_site *call) {
    const ets_analysis *analysis = stage->analysis;
    const ets_executed *executed = &analysis->groups.items[call->group].instructions.items[call->executed];
    call->wraps = false;
    for (size_t i = 0; i < executed->inner.count; i++) {
        call->wraps |= analysis->sites.items[executed->inner.items[i]].counted;
    }
    call->name = call->op =
        ets_format(stage->arena, "%s %s", call->label.backend ? call->label.backend : "delegate",
                   call->wraps ? "overhead" : "call");
}

void ets_settle_sites(ets_stage *stage) {
    ets_analysis *analysis = stage->analysis;
    for (size_t i = 0; i < analysis->sites.count; i++) {
        ets_site *site = &analysis->sites.items[i];
        ets_unit host_unit = analysis->groups.items[site->group].unit;
        site->unit = ets_site_is_on_host_clock(site) ? host_unit : site->reading.unit;
        /* Two clocks' cycles or ticks are not one unit. */
        site->counted =
            !site->reading.aside && site->reading.timing != ETS_TIMING_IGNORED &&
            (ets_site_is_on_host_clock(site) || (site->unit == ETS_UNIT_NS && host_unit == ETS_UNIT_NS));
    }
    site_auditor auditor = {stage->scratch, analysis, choose_runs(stage),
                            ETS_NEW(stage->scratch, double, analysis->sites.count)};
    bool any_aside = false;
    for (int round = 0; round < 2 && find_overdrawn(&auditor); round++) {
        any_aside |= set_aside_excess(&auditor, round == 1);
    }
    if (any_aside) {
        ETS_PUSH(stage->arena, analysis->warnings,
                 "a delegate's events add up to more than its call took, so they are listed without a share");
    }
    for (size_t i = 0; i < analysis->sites.count; i++) {
        ets_site *site = &analysis->sites.items[i];
        assert(!site->counted || site->unit == analysis->groups.items[site->group].unit);
        if (site->role == ETS_ROLE_DELEGATE_CALL && site->executed != ETS_NONE) {
            name_delegate_call(stage, site);
        }
    }
}
