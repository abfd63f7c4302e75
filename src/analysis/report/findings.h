/* Sentences on what stands out in a table. */
#ifndef ETS_ANALYSIS_REPORT_FINDINGS_H
#define ETS_ANALYSIS_REPORT_FINDINGS_H

#include "analysis/report/report.h"

/* Gives each table of executions its findings and its advice. They are of the whole run, whatever the filter.
 */
void ets_add_findings(ets_arena *arena, ets_report_data *report);

#endif
