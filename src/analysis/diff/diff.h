/* Two analyses side by side: their methods and rows paired, and each change measured against noise. */
#ifndef ETS_ANALYSIS_DIFF_DIFF_H
#define ETS_ANALYSIS_DIFF_DIFF_H

#include <etscope/analysis/diff.h>

#include "analysis/diff/change.h"
#include "analysis/report/report.h"

/* The chance that noise is called a change: for a total, and for all the rows of a table together. */
#define ETS_DIFF_RISK 0.05

typedef enum ets_side {
    ETS_SIDE_BASE,
    ETS_SIDE_NEW,
    ETS_SIDE_COUNT,
} ets_side;

typedef enum ets_change_verdict {
    ETS_CHANGE_NOISE,
    ETS_CHANGE_SLOWER,
    ETS_CHANGE_FASTER,
    ETS_CHANGE_ADDED,
    ETS_CHANGE_REMOVED,
    ETS_CHANGE_TOO_FEW_RUNS,
} ets_change_verdict;

/* What cannot be known is NaN. A side that lacks the row counts as 0 in `amount`. */
typedef struct ets_change {
    double levels[ETS_SIDE_COUNT];
    double amount, low, high;                     /* New less base, and its confidence interval. */
    double margin;                                /* Half that interval. */
    double relative, relative_low, relative_high; /* The same as fractions of the base. */
    ets_change_verdict verdict;
} ets_change;

typedef struct ets_diff_row {
    const ets_row *row; /* The new side's, if it has one. */
    double calls[ETS_SIDE_COUNT];
    double means[ETS_SIDE_COUNT];
    ets_change change;
} ets_diff_row;

typedef struct ets_diff_side {
    const ets_report_table *table; /* NULL if only the other side has the method. */
    uint32_t *processes;           /* For each of its runs, numbered from 0. */
    size_t process_count;
} ets_diff_side;

typedef struct ets_diff_table {
    ets_phase phase;
    const char *method; /* NULL if neither side knows it. */
    const char *title;
    ets_language_stage stage;
    bool is_paired; /* The nth run of one side was made beside the nth of the other. */
    ets_unit unit;
    bool unit_assumed;
    ets_diff_side sides[ETS_SIDE_COUNT];
    ets_change total;
    double drift; /* Between processes, as a fraction: what was assumed for a side with too few of them. */
    /* The relative change in the recorder's own cost, if the total changed in the same direction; or 0. */
    double machine_change;
    bool regressed;
    ETS_LIST(ets_diff_row) rows; /* Largest change first; those outside the total come last. */
    size_t hidden_rows;          /* Left out by `top`. */
    ets_texts notes;
} ets_diff_table;

typedef struct ets_diff {
    ets_diff_options options;
    ETS_LIST(ets_diff_table) tables; /* Executions first. */
    ets_gate gate;
    ets_texts warnings;
} ets_diff;

/* Fails if the sides have no method in common, or measure one in different units. */
ets_status ets_make_diff(ets_arena *arena, const ets_analysis *base, const ets_analysis *changed,
                         const ets_diff_options *options, ets_diff *diff, ets_error *error);

#endif
