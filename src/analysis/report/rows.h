/* Which row each site goes to, under each grouping. */
#ifndef ETS_ANALYSIS_REPORT_ROWS_H
#define ETS_ANALYSIS_REPORT_ROWS_H

#include "analysis/report/module_tree.h"

/* Fills the table's rows with their names, sites and labels, but no numbers. By module, it fills `modules`
 * too. Sites that measure nothing get no row. `times` is each site's self time over the table's runs. */
void ets_gather_rows(ets_arena *arena, const ets_analysis *analysis, ets_grouping by, const double *times,
                     ets_module_tree *modules, ets_report_table *table);

#endif
