/* What the files that make findings share. findings.c lists those that there are. */
#ifndef ETS_ANALYSIS_REPORT_FINDER_H
#define ETS_ANALYSIS_REPORT_FINDER_H

#include "analysis/report/report.h"
#include "base/units.h"

typedef struct ets_finder {
    ets_arena *arena;
    const ets_report_data *report;
    const ets_time_table *times;
    ets_report_table *table;
    bool has_slow_start; /* It has been said, so the first run is not called a stall too. */
    bool has_growth;     /* It has been said, so it is not called drift too. */
} ets_finder;

#define ETS_FIND(finder, ...) ets_add_text((finder)->arena, &(finder)->table->findings, __VA_ARGS__)

static inline const char *ets_time_text(const ets_finder *finder, double time) {
    return ets_format_amount(finder->arena, time, finder->table->group->unit);
}

/* The sites of one operator at one source line. */
typedef struct ets_culprit {
    const char *name;             /* "aten::relu.out at model.py:14". */
    const ets_site_time *largest; /* By the amount. */
    double amount;
} ets_culprit;

typedef ETS_LIST(ets_culprit) ets_culprits;

/* The counted sites, gathered and ranked by an amount, largest first. */
ets_culprits ets_rank_culprits(const ets_finder *finder, double (*amount)(const ets_site_time *part));

/* In run_findings.c. */
void ets_find_slow_start(ets_finder *finder);
void ets_find_stalls(ets_finder *finder);
void ets_find_recurrent_rows(ets_finder *finder);
void ets_find_growth(ets_finder *finder);
void ets_find_drift(ets_finder *finder);

/* In tracing_cost.c. */
void ets_find_tracing_cost(ets_finder *finder);

#endif
