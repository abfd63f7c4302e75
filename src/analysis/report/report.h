/* Where the time went: the table's rows, filtered and gathered into the rows that were asked for. */
#ifndef ETS_ANALYSIS_REPORT_REPORT_H
#define ETS_ANALYSIS_REPORT_REPORT_H

#include "analysis/advice/advice.h"
#include "analysis/table/filter.h"
#include "formats/traces/app_labels.h"

/* Whether a row is of whole runs, and not of a part of each. */
static inline bool ets_has_whole_runs(ets_grouping by) {
    return by == ETS_BY_RUN || by == ETS_BY_FILE;
}

/* A time in every `stride`th run of a table. */
typedef struct ets_series {
    const double *items; /* NULL for a row that is not there. */
    size_t stride;
} ets_series;

typedef enum ets_row_section {
    ETS_SECTION_COUNTED,  /* Part of the run's total. */
    ETS_SECTION_OWN_UNIT, /* A delegate's work that is not, mostly because it is in another unit. */
    ETS_SECTION_ASIDE, /* What a backend reports besides its work: counters, and figures of the whole call. */
} ets_row_section;

/* Its amounts are for one run, and its times are self times. */
typedef struct ets_row {
    const char *name;
    ets_row_kind kind; /* Of the sites that take most of its time. */
    ets_unit unit;
    ets_row_section section;
    bool estimated;
    bool is_remainder; /* It stands for time that has no place under the grouping, such as the framework's. */
    size_t order;      /* Of first appearance. */
    double calls;
    ets_series series; /* A row of whole runs has none. */
    ets_summary self;
    double p99;    /* NaN with too few runs. */
    double spread; /* The standard deviation of `self` over its mean; NaN if that is 0. */
    double share;  /* Of the mean total; NaN if it is not counted. */
    double typical, typical_share;
    double share_in_unit; /* For a row in its own unit: of its backend's work in that unit. Otherwise NaN. */
    double growth;        /* For each token of position; NaN unless that was measured. */
    int32_t chain, instruction;  /* -1 unless all its sites agree. */
    ets_label label;             /* Its sites' labels together, with the FLOPs and bytes of a whole run. */
    double flop_rate, byte_rate; /* In GFLOP/s and GB/s; 0 if unknown. */
    double mean_flop_rate;       /* With stalls. */
    ets_roofline roofline;
    const char *detail;                  /* Decoded metadata, or the text of a source line; or NULL. */
    const char *file;                    /* By file; and by run if there are several tracks. */
    const ets_shared_labels *app_labels; /* By run and by file; otherwise NULL. */
    ets_indices parts;                   /* Its rows in the one table, the slowest first. */
} ets_row;

static inline bool ets_row_is_counted(const ets_row *row) {
    return row->section == ETS_SECTION_COUNTED;
}

/* A module with everything beneath it. */
typedef struct ets_branch {
    const char *path;       /* "" for the root. A row that belongs to no module hangs there under its name. */
    const char *name;       /* The path without its parent's. */
    const char *class_name; /* Or NULL. */
    uint32_t depth;
    uint32_t instances; /* How many numbered siblings were folded into it. */
    double total, self; /* Typical times. */
    double share;       /* Of `total`. */
    double flop_rate;
} ets_branch;

/* The sum of the rows that share the backend and the unit of the first. */
typedef struct ets_selection {
    const ets_site *example; /* NULL if there are none. */
    double amount, share;
} ets_selection;

typedef struct ets_report_table {
    const ets_time_table *times;
    const ets_group *group; /* Its kind's. */
    const char *title;      /* Tells it from the report's other tables: "forward, 2 threads". */
    size_t file_count;      /* Of those that have its runs. */
    ets_shared_labels app_labels;
    bool has_several_devices; /* As far as its traces say. */

    /* These are of the whole run, whatever the filter. The shares are typical ones. */
    double kind_shares[ETS_ROW_COUNTER + 1];
    double inserted_share;
    double delegated_share, mean_delegated_share; /* Inside delegate calls; NaN if the trace does not tell. */
    size_t delegate_calls;                        /* Distinct ones. */
    double tokens_per_second, first_token_time;   /* NaN unless it is a stage of a language model. */
    double mean_tokens_per_second;                /* With stalls, as a runner would count it. */
    ets_workload workload;

    double selected_time; /* The typical time of the counted rows that pass the filter. */
    ets_selection selected_in_own_unit;
    ETS_LIST(ets_row) rows; /* By section, and largest first; by instruction or run, in execution order. */
    size_t hidden_rows;     /* Left out by `top`. */
    size_t hidden_apart;    /* Those of them that are not part of the total. */
    double hidden_share;
    ETS_LIST(ets_branch) tree; /* By module only: parents first, siblings largest first. */
    size_t hidden_branches;

    ets_texts findings; /* These two are empty until ets_add_findings. */
    ets_advice_list advice;
} ets_report_table;

typedef struct ets_report_data {
    const ets_analysis *analysis;
    const ets_time_tables *times;
    ets_report_options options;
    ets_filter filter;
    size_t filtered_sites;             /* How many pass it. */
    ETS_LIST(ets_report_table) tables; /* One for each of `times`. One with no run to count has no rows. */
    ets_texts warnings;                /* The analysis's, then its own. */
} ets_report_data;

/* Makes a report for each of the options, and measures the tables for them all in one pass. The tables were
 * planned with the options' `method` and `skip`. Fails if there is no method of that name, or none of the
 * runs that were asked for. */
ets_status ets_make_reports(ets_arena *arena, ets_time_tables *times, const ets_report_options *options,
                            ets_report_data *reports, size_t count, ets_error *error);

#endif
