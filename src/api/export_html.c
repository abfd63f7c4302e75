#include <etscope/analysis/export.h>

#include "analysis/report/findings.h"
#include "api/call.h"
#include "views/html/page.h"

static ets_status make_reports(const ets_call *call, ets_page *page) {
    static const ets_report_options options[] = {
        [ETS_PAGE_BY_OP] = {.by = ETS_BY_OP, .top = ETS_PAGE_ROWS},
        [ETS_PAGE_BY_INSTRUCTION] = {.by = ETS_BY_INSTRUCTION, .top = ETS_PAGE_ROWS},
        [ETS_PAGE_BY_SOURCE] = {.by = ETS_BY_SOURCE, .top = ETS_PAGE_ROWS},
        [ETS_PAGE_BY_MODULE] = {.by = ETS_BY_MODULE, .top = ETS_PAGE_BRANCHES},
        [ETS_PAGE_BY_FOLDED_MODULE] = {.by = ETS_BY_MODULE, .top = ETS_PAGE_BRANCHES, .fold = true},
    };
    ets_time_tables *times = ets_plan_tables(call->arena, page->analysis, NULL, 0);
    ETS_TRY(ets_make_reports(call->arena, times, options, page->reports, ETS_COUNT(options), call->error));
    ets_add_findings(call->arena, &page->reports[ETS_PAGE_BY_OP]);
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
    size_t hidden = page->reports[ETS_PAGE_BY_OP].tables.count - page->digest.groups.count;
    if (hidden > 0) {
        ets_add_text(arena, &page->warnings, "the page has no room for %zu of the methods and loads", hidden);
    }
    const ets_texts lists[] = {page->reports[ETS_PAGE_BY_OP].warnings, page->memory.warnings};
    for (size_t i = 0; i < ETS_COUNT(lists); i++) {
        ETS_APPEND(arena, page->warnings, lists[i]);
    }
}

static ets_status answer(ets_call *call, void *context) {
    (void)context;
    ets_arena *arena = call->arena;
    ETS_TRY(ets_require_trace(call->profile, call->error));
    ets_page page = {ets_analyse(arena, call->inputs)};
    ETS_TRY(make_reports(call, &page));
    page.explanation = ets_explain(arena, page.analysis, NULL);
    page.first_nan = ets_find_first_nan(arena, page.analysis, call->inputs);
    page.memory = ets_analyse_memory(arena, page.analysis, NULL);
    page.digest = ets_make_digest(arena, &page.reports[ETS_PAGE_BY_OP], runs_with_problems(arena, &page));
    page.timeline = ets_make_timeline(arena, page.analysis);
    gather_warnings(arena, &page);
    ets_call_warn(call, page.warnings);
    ets_view_page(call->out, &page);
    return ETS_OK;
}

ets_status ets_export_html(const ets_profile *profile, const ets_output *output, ets_error *error) {
    return ets_answer(profile, output, error, answer, NULL);
}
