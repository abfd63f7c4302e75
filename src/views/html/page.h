/* The HTML report: a fixed page, and the data that its scripts draw. Every list in it has a limit.
 *
 * The page holds the analyser's one table, a row for each instruction or delegated event, which it calls a
 * place. Typical times add up, so the scripts get any selection's time by summing places, and it is the time
 * that `report` gives for the same filter. */
#ifndef ETS_VIEWS_HTML_PAGE_H
#define ETS_VIEWS_HTML_PAGE_H

#include "analysis/check/check.h"
#include "analysis/diff/diff.h"
#include "analysis/explain/explain.h"
#include "analysis/memory/memory.h"
#include "analysis/tensors/first_nan.h"
#include "analysis/timeline/digest.h"
#include "views/output/writer.h"

enum {
    ETS_PAGE_TEXT = 400,        /* Bytes of one name or line. */
    ETS_PAGE_PROSE = 2000,      /* Bytes of one finding, cause or piece of advice. */
    ETS_PAGE_PLACES = 60000,    /* In all kinds of run together, on each side of a comparison. */
    ETS_PAGE_LABEL_ITEMS = 200, /* Operators, modules or source lines of one place. */
    ETS_PAGE_CALLERS = 24,      /* Of one source line; the nearest. */
    ETS_PAGE_CHANGES = 1000,    /* Rows in one table of changes. */
    ETS_PAGE_WEIGHTS = 5000,
    ETS_PAGE_INCIDENTS = 3,
    ETS_PAGE_NOTES = 50, /* Warnings, findings, files or allocators. */
    ETS_PAGE_ARENAS = 32,
    ETS_PAGE_BUFFERS = 1500,     /* Drawn in one arena. */
    ETS_PAGE_STEPS = 1000,       /* In one line of live bytes. */
    ETS_PAGE_PEAK_BUFFERS = 500, /* Listed for one arena. */
};

/* The first gives the places. The others say what each place's row is called under their grouping. */
typedef enum ets_page_report {
    ETS_PAGE_BY_INSTRUCTION,
    ETS_PAGE_BY_SOURCE,
    ETS_PAGE_BY_MODULE,
    ETS_PAGE_BY_BACKEND,
    ETS_PAGE_REPORT_COUNT,
} ets_page_report;

enum {
    ETS_PAGE_DIFF_COUNT = 3
};

typedef struct ets_page_side {
    const ets_analysis *analysis;
    /* Their tables are of the same kinds of run, in the same order. */
    ets_report_data reports[ETS_PAGE_REPORT_COUNT];
} ets_page_side;

/* A whole file of the model's source, which has every line that the ETRecord quotes from it. */
typedef struct ets_source_file {
    const char *path; /* As the ETRecord has it. */
    ets_texts lines;
} ets_source_file;

typedef ETS_LIST(ets_source_file) ets_source_files;

typedef struct ets_page {
    ets_page_side profile;
    ets_page_side baseline;              /* Zeroed if there is none, as are `diffs`. */
    ets_diff diffs[ETS_PAGE_DIFF_COUNT]; /* By operator, module and source. They pair the same tables. */
    ets_digest digest;
    ets_timeline *timeline;
    ets_explanation explanation;
    const ets_first_nan *first_nan; /* Or NULL. */
    ets_memory memory;
    ets_check check; /* Zeroed without a program. */
    ets_source_files source_files;
    ets_texts warnings;
} ets_page;

void ets_view_page(ets_writer *out, const ets_page *page);

#endif
