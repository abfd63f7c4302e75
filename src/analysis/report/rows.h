/* Which row of a report each row of the one table goes to, under each grouping. */
#ifndef ETS_ANALYSIS_REPORT_ROWS_H
#define ETS_ANALYSIS_REPORT_ROWS_H

#include "analysis/report/module_tree.h"

/* Gives the table its rows, with their names and parts but no numbers. By module, it fills `modules` too.
 * Returns each part's row, which is ETS_NONE if it measures nothing or does not pass the report's filter. */
const uint32_t *ets_gather_rows(ets_arena *arena, ets_report_data *report, ets_module_tree *modules,
                                ets_report_table *table);

/* Gives the rows their labels, once their parts have times. */
void ets_label_rows(ets_arena *arena, ets_report_table *table);

#endif
