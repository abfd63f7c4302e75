/* What each table of a report is called. */
#ifndef ETS_ANALYSIS_REPORT_TITLES_H
#define ETS_ANALYSIS_REPORT_TITLES_H

#include "analysis/report/report.h"

/* A title is the method's name, with whatever tells the table from the others of that method. */
void ets_give_titles(ets_arena *arena, ets_report_data *report);

/* "[1, 8] [1]", or "[1, 8] to [1, 64]" for a range. NULL if the sizes were not recorded. */
const char *ets_describe_inputs(ets_arena *arena, const ets_run_kind *kind);

#endif
