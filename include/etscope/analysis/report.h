/* Where the time went. */
#ifndef ETSCOPE_ANALYSIS_REPORT_H
#define ETSCOPE_ANALYSIS_REPORT_H

#include <etscope/analysis/output.h>
#include <etscope/analysis/profile.h>
#include <stdbool.h>

#ifdef __cplusplus
extern "C" {
#endif

/* What one row stands for. */
typedef enum ets_grouping {
    ETS_BY_OP = 0,
    ETS_BY_INSTRUCTION = 1,
    ETS_BY_MODULE = 2,
    ETS_BY_CLASS = 3,
    ETS_BY_SOURCE = 4,
    ETS_BY_BACKEND = 5,
    ETS_BY_RUN = 6,
    ETS_BY_FILE = 7,
} ets_grouping;

typedef enum ets_row_order {
    ETS_SORT_TIME = 0,   /* By typical time; by instruction or run, in execution order. */
    ETS_SORT_WASTED = 1, /* By the time that a row takes beyond what the machine's limits allow. */
} ets_row_order;

typedef struct ets_report_options {
    size_t size; /* sizeof(ets_report_options) */
    ets_grouping by;
    const char *method; /* NULL for all. */
    uint32_t skip;      /* Executions of each method to leave out, after those flagged as warm-up. */
    uint32_t top;       /* Keep this many of the largest rows. 0 keeps all. */
    uint32_t depth;     /* By module: count deeper modules as their ancestor at this depth. 0 is no limit. */
    bool fold;          /* By module: merge numbered siblings, as in "layers.*.mlp". */
    /* Filters, each of which may be NULL. The first two are patterns, as in a shell; docs/report.md has the
     * rules. A filter that no row passes is ETS_NOT_FOUND. */
    const char *module; /* With its submodules, unless `own` is set. */
    const char *op;
    const char *line; /* "FILE:LINE", or a file alone. */
    bool own;
    bool fits_screen; /* `top` is only a default, which a report with several parts may share out among them.
                       */
    ets_row_order sort;
    /* The limits of the machine that ran. 0 takes those in the trace, or else the best rates in it. */
    double peak_gflops, peak_gbytes_per_second;
} ets_report_options;

typedef enum ets_phase {
    ETS_PHASE_LOAD = 0,
    ETS_PHASE_EXECUTE = 1,
} ets_phase;

typedef enum ets_unit {
    ETS_UNIT_NS = 0,
    ETS_UNIT_CYCLES = 1,
    ETS_UNIT_TICKS = 2,
    ETS_UNIT_BYTES = 3,
    ETS_UNIT_COUNT = 4,
} ets_unit;

typedef enum ets_row_kind {
    ETS_ROW_KERNEL = 0,
    ETS_ROW_DELEGATED = 1,         /* Inside a delegate. */
    ETS_ROW_DELEGATE_OVERHEAD = 2, /* The part of a delegate call that its events do not explain. */
    ETS_ROW_FRAMEWORK = 3,
    ETS_ROW_COUNTER = 4,
} ets_row_kind;

/* How sure a row's modules and source lines are. */
typedef enum ets_attribution {
    ETS_ATTRIBUTION_NONE = 0,
    ETS_ATTRIBUTION_PARTITION = 1, /* Only the whole delegate call is known. */
    ETS_ATTRIBUTION_INSERTED = 2,  /* Layout or conversion work that the backend added. */
    ETS_ATTRIBUTION_INFERRED = 3,
    ETS_ATTRIBUTION_EXACT = 4,
} ets_attribution;

typedef struct ets_summary {
    double mean, p50, p90, min, max;
    double stddev; /* Of the sample; 0 for a single run. */
} ets_summary;

/* The library owns these two, and later versions add fields at the end. They mean what the fields of the
 * same names in `etscope report --format json` do. For all the fields, write the report to an ets_data_table.
 */
typedef struct ets_report_group {
    size_t size;
    ets_phase phase;
    const char *method; /* NULL if unknown. */
    size_t runs;
    ets_unit unit;
    ets_summary total;
    size_t row_count;
    const char *title;
    double typical;
    const char *stage;  /* NULL unless it is of a language model. */
    uint32_t threads;   /* 0 if unknown. */
    const char *inputs; /* Their sizes, as in "[1, 8] [1]"; NULL if unknown. */
} ets_report_group;

typedef struct ets_report_row {
    size_t size;
    const char *name;
    ets_row_kind kind;
    ets_unit unit;
    double calls;
    ets_summary self;
    double share;        /* NaN if the row is not part of the run's total. */
    int32_t instruction; /* -1 unless the row is of one instruction. */
    const char *backend; /* NULL unless the row is of one backend. */
    const char *module;  /* NULL unless the row is of one module. */
    const char *file;    /* NULL unless the row is of one source line. */
    uint32_t line;
    double flops; /* 0 if unknown. */
    ets_attribution attribution;
    double typical, typical_share;
} ets_report_row;

/* It never changes once open, so threads may share it. */
typedef struct ets_report ets_report;

/* `options` may be NULL. On failure `*report` is NULL. */
ETS_API ets_status ets_report_open(ets_report **report, const ets_profile *profile,
                                   const ets_report_options *options, ets_error *error);

/* Takes NULL. */
ETS_API void ets_report_close(ets_report *report);

/* These return NULL past the end. What they return lives as long as the report. */
ETS_API const ets_report_group *ets_report_group_at(const ets_report *report, size_t group);
ETS_API const ets_report_row *ets_report_row_at(const ets_report *report, size_t group, size_t row);

ETS_API ets_status ets_report_write(const ets_report *report, const ets_output *output, ets_error *error);

#ifdef __cplusplus
}
#endif

#endif
