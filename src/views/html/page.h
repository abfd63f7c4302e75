/* The HTML report: a fixed page, and the data that its scripts draw. Every list in it has a limit. */
#ifndef ETS_VIEWS_HTML_PAGE_H
#define ETS_VIEWS_HTML_PAGE_H

#include "analysis/explain/explain.h"
#include "analysis/memory/memory.h"
#include "analysis/tensors/first_nan.h"
#include "analysis/timeline/digest.h"
#include "views/output/writer.h"

enum {
    ETS_PAGE_TEXT = 400,      /* Bytes of one name or line. */
    ETS_PAGE_ROWS = 1000,     /* In each table. */
    ETS_PAGE_BRANCHES = 3000, /* In each flame graph. */
    ETS_PAGE_LABEL_ITEMS = 6, /* Operators, modules or source lines of one row. */
    ETS_PAGE_INCIDENTS = 3,
    ETS_PAGE_NOTES = 50, /* Warnings, files or allocators. */
    ETS_PAGE_ARENAS = 32,
    ETS_PAGE_BUFFERS = 1500,    /* Drawn in one arena. */
    ETS_PAGE_STEPS = 1000,      /* In one line of live bytes. */
    ETS_PAGE_PEAK_BUFFERS = 12, /* Listed for one arena. */
};

typedef enum ets_page_report {
    ETS_PAGE_BY_OP,
    ETS_PAGE_BY_INSTRUCTION,
    ETS_PAGE_BY_SOURCE,
    ETS_PAGE_BY_MODULE,
    ETS_PAGE_BY_FOLDED_MODULE,
    ETS_PAGE_REPORT_COUNT,
} ets_page_report;

typedef struct ets_page {
    const ets_analysis *analysis;
    /* Their tables are of the same kinds of run, in the same order. */
    ets_report_data reports[ETS_PAGE_REPORT_COUNT];
    ets_digest digest;
    ets_timeline *timeline;
    ets_explanation explanation;
    const ets_first_nan *first_nan; /* Or NULL. */
    ets_memory memory;
    ets_texts warnings;
} ets_page;

void ets_view_page(ets_writer *out, const ets_page *page);

#endif
