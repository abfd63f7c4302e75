#include <etscope/analysis/export.h>

#include "analysis/report/findings.h"
#include "api/call.h"
#include "api/source_files.h"

/* A side with no companions borrows those of `other`, which may be NULL. */
static ets_status make_side(const ets_call *call, const ets_export_options *asked, const ets_profile *profile,
                            const ets_profile *other, ets_page_side *side) {
    static const ets_grouping groupings[] = {[ETS_PAGE_BY_INSTRUCTION] = ETS_BY_INSTRUCTION,
                                             [ETS_PAGE_BY_SOURCE] = ETS_BY_SOURCE,
                                             [ETS_PAGE_BY_MODULE] = ETS_BY_MODULE,
                                             [ETS_PAGE_BY_BACKEND] = ETS_BY_BACKEND};
    ETS_TRY(ets_require_trace(profile, call->error));
    ets_report_options options[ETS_PAGE_REPORT_COUNT];
    for (size_t i = 0; i < ETS_COUNT(options); i++) {
        options[i] = (ets_report_options){.by = groupings[i],
                                          .method = asked->method,
                                          .skip = asked->skip,
                                          .peak_gflops = asked->peak_gflops,
                                          .peak_gbytes_per_second = asked->peak_gbytes_per_second};
    }
    side->analysis = ets_analyse_with(call->arena, &profile->inputs,
                                      (ets_hints){other ? &other->inputs : NULL, asked->method});
    ets_time_tables *times = ets_plan_tables(call->arena, side->analysis, asked->method, asked->skip);
    return ets_make_reports(call->arena, times, options, side->reports, ETS_COUNT(options), call->error);
}

static ets_status compare(const ets_call *call, const ets_export_options *asked, ets_page *page) {
    static const ets_grouping groupings[ETS_PAGE_DIFF_COUNT] = {ETS_BY_OP, ETS_BY_MODULE, ETS_BY_SOURCE};
    ETS_TRY(ets_require_unchanged(asked->baseline, call->error));
    ETS_TRY(ets_spare_inputs(asked->baseline, call->output.path, call->error));
    ETS_TRY(make_side(call, asked, asked->baseline, call->profile, &page->baseline));
    for (size_t i = 0; i < ETS_COUNT(groupings); i++) {
        ets_diff_options options = {
            .by = groupings[i], .method = asked->method, .skip = asked->skip, .top = ETS_PAGE_CHANGES};
        ETS_TRY(ets_make_diff(call->arena, page->baseline.analysis, page->profile.analysis, &options,
                              &page->diffs[i], call->error));
    }
    return ETS_OK;
}

static ets_indices runs_with_problems(ets_arena *arena, const ets_page *page) {
    ets_indices runs = {0};
    for (size_t i = 0; i < ETS_MIN(page->explanation.incidents.count, (size_t)ETS_PAGE_INCIDENTS); i++) {
        ETS_PUSH(arena, runs, page->explanation.incidents.items[i].run);
    }
    if (page->first_nan) {
        ETS_PUSH(arena, runs, page->first_nan->run);
    }
    return runs;
}

static void gather_warnings(ets_arena *arena, ets_page *page) {
    const ets_report_data *report = &page->profile.reports[ETS_PAGE_BY_INSTRUCTION];
    const ets_diff *diff = &page->diffs[0];
    size_t hidden = report->tables.count - page->digest.groups.count;
    if (hidden > 0) {
        ets_add_text(arena, &page->warnings, "the page has no room for %zu of the methods and loads", hidden);
    }
    /* A diff has both sides' warnings. */
    const ets_texts lists[] = {page->baseline.analysis ? diff->warnings : report->warnings,
                               page->memory.warnings};
    for (size_t i = 0; i < ETS_COUNT(lists); i++) {
        ETS_APPEND(arena, page->warnings, lists[i]);
    }
    for (size_t i = 0; i < diff->tables.count; i++) {
        const ets_diff_table *table = &diff->tables.items[i];
        if (table->phase == ETS_PHASE_EXECUTE && !table->sides[ETS_SIDE_NEW].table) {
            ets_add_text(arena, &page->warnings, "%s ran only in the baseline, so the page leaves it out",
                         table->title);
        }
    }
}

static ets_status answer(ets_call *call, void *context) {
    const ets_export_options *asked = context;
    ets_arena *arena = call->arena;
    ets_page *page = ETS_NEW(arena, ets_page, 1);
    ETS_TRY(make_side(call, asked, call->profile, asked->baseline, &page->profile));
    if (asked->baseline) {
        ETS_TRY(compare(call, asked, page));
    }
    const ets_analysis *analysis = page->profile.analysis;
    ets_report_data *report = &page->profile.reports[ETS_PAGE_BY_INSTRUCTION];
    ets_add_findings(arena, report);
    page->explanation = ets_explain(arena, analysis, NULL);
    page->first_nan = ets_find_first_nan(arena, analysis, call->inputs);
    page->memory = ets_analyse_memory(arena, analysis, NULL);
    if (analysis->program) {
        page->check = ets_check_program(arena, analysis, call->inputs->data_files, NULL);
    }
    page->digest = ets_make_digest(arena, report, runs_with_problems(arena, page));
    page->timeline = ets_make_timeline(arena, analysis);
    gather_warnings(arena, page);
    if (!asked->no_source_files) {
        ETS_TRY(ets_find_source_files(arena, page, asked->source_folder, call->error));
    }
    ets_call_warn(call, page->warnings);
    ets_view_page(call->out, page);
    return ETS_OK;
}

ets_status ets_export_page(const ets_profile *profile, const ets_export_options *options,
                           const ets_output *output, ets_error *error) {
    ets_export_options copy;
    ETS_COPY_SIZED(&copy, options, no_source_files);
    return ets_answer(profile, output, error, answer, &copy);
}

ets_status ets_export_html(const ets_profile *profile, const ets_output *output, ets_error *error) {
    ets_export_options options = {.size = sizeof options, .no_source_files = true};
    return ets_export_page(profile, &options, output, error);
}
