/* Where the time went: a group's sites gathered into rows, with statistics over its runs. */
#ifndef ETS_ANALYSIS_REPORT_REPORT_H
#define ETS_ANALYSIS_REPORT_REPORT_H

#include "analysis/core/analysis.h"

typedef struct ets_row {
    const char *name;
    ets_row_kind kind; /* Of the sites that take most of its time. */
    ets_unit unit;
    bool counted; /* Part of the run's total. */
    bool estimated;
    bool is_remainder; /* It stands for time that has no place under the grouping, such as the framework's. */
    size_t order;      /* Of first appearance. */
    double calls;      /* Mean per run. */
    /* Its self time in each of the table's runs, in order. By run, a row is one run and has one sample. */
    const double *samples;
    ets_summary self;
    double spread;              /* The standard deviation of `self` over its mean; NaN if that is 0. */
    double share;               /* Of the mean total; NaN if it is not counted. */
    int32_t chain, instruction; /* -1 unless all its sites agree. */
    ets_label label;            /* Its sites' labels together. `flops` is the mean per run. */
    double flop_rate;           /* In GFLOP/s; 0 if unknown. */
    const char *detail;         /* Decoded metadata, or the text of a source line; or NULL. */
    const char *file;           /* By run, if there are several tracks: the one that has the run. */
    ets_indices sites;
} ets_row;

/* A module with everything beneath it. */
typedef struct ets_branch {
    const char *path;       /* "" for the root. A row that belongs to no module hangs there under its name. */
    const char *name;       /* The path without its parent's. */
    const char *class_name; /* Or NULL. */
    uint32_t depth;
    uint32_t instances; /* How many numbered siblings were folded into it. */
    double total, self; /* Means per run. */
    double share;       /* Of `total`. */
    double flop_rate;
} ets_branch;

typedef struct ets_report_table {
    const ets_group *group;
    ets_indices runs;     /* Those in the statistics. */
    const double *totals; /* One for each of `runs`. */
    ets_indices sites;    /* Those that occur in `runs`, in order of first appearance there. */
    ets_summary total;
    size_t left_out[ETS_STATE_COUNT]; /* Runs that are not complete, by their state. */
    size_t skipped_runs;
    double kind_shares[ETS_ROW_COUNTER + 1];
    double inserted_share;
    double delegated_share; /* Of time inside delegate calls; NaN if the trace does not tell. */
    size_t delegate_calls;  /* Distinct ones. */
    ETS_LIST(ets_row) rows; /* Largest first; by instruction or run, in execution order. */
    size_t hidden_rows;     /* Left out by `top`. */
    size_t hidden_apart;    /* Those of them that are not part of the total. */
    double hidden_share;
    ETS_LIST(ets_branch) tree; /* By module only: parents first, siblings largest first. */
    size_t hidden_branches;
    ets_texts findings;
} ets_report_table;

typedef struct ets_report_data {
    const ets_analysis *analysis;
    ets_report_options options;
    ETS_LIST(ets_report_table) tables; /* Loads first. A group with no run to count has no rows. */
    ets_texts warnings;                /* The analysis's, then its own. */
} ets_report_data;

/* Fails if there is no trace, or no method of the name that was asked for. */
ets_status ets_make_report(ets_arena *arena, const ets_analysis *analysis, const ets_report_options *options,
                           ets_report_data *report, ets_error *error);

/* The kind of row that a site's self time goes to. */
ets_row_kind ets_site_kind(const ets_site *site);

#endif
