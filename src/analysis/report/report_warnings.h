/* What a report must say about its input, beside its numbers. */
#ifndef ETS_ANALYSIS_REPORT_REPORT_WARNINGS_H
#define ETS_ANALYSIS_REPORT_REPORT_WARNINGS_H

#include "analysis/report/report.h"

/* Fills the warnings of a report whose tables are made. */
void ets_add_report_warnings(ets_arena *arena, ets_report_data *report);

/* Fails with ETS_NOT_FOUND, naming the methods that did run. */
ets_status ets_refuse_method(ets_arena *arena, const ets_analysis *analysis, const char *method,
                             ets_error *error);

/* The error for a filter that no row passes. */
ets_status ets_refuse_filter(ets_arena *arena, const ets_report_data *report, ets_error *error);

#endif
