/* A few sentences on what stands out in a table. */
#ifndef ETS_ANALYSIS_ADVICE_FINDINGS_H
#define ETS_ANALYSIS_ADVICE_FINDINGS_H

#include "analysis/report/report.h"

/* `times` is each site's self time, summed over the table's runs, whose mean total must not be 0. `skip`
 * is the report's option. */
ets_texts ets_find_findings(ets_arena *arena, const ets_analysis *analysis, const ets_report_table *table,
                            const double *times, uint32_t skip);

#endif
