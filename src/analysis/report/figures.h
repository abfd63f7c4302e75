/* A report's numbers, once the table is measured: shares, rates, and the distance from the machine's limits.
 */
#ifndef ETS_ANALYSIS_REPORT_FIGURES_H
#define ETS_ANALYSIS_REPORT_FIGURES_H

#include "analysis/report/report.h"

/* Those of the whole run, which come first. */
void ets_figure_table(ets_arena *arena, const ets_report_data *report, ets_report_table *table);

/* Those of each row. `sums` are numbered as the rows. */
void ets_figure_rows(ets_arena *arena, const ets_analysis *analysis, const ets_row_sums *sums,
                     ets_report_table *table);

/* Gives each table of prefill the time to the first token. */
void ets_figure_first_token(ets_arena *arena, ets_report_data *report);

#endif
