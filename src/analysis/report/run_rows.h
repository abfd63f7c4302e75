/* The rows of a report by run or by file, which are of whole runs. */
#ifndef ETS_ANALYSIS_REPORT_RUN_ROWS_H
#define ETS_ANALYSIS_REPORT_RUN_ROWS_H

#include "analysis/report/report.h"

void ets_add_run_rows(ets_arena *arena, const ets_time_tables *tables, ets_report_table *table);
void ets_add_file_rows(ets_arena *arena, const ets_time_tables *tables, ets_report_table *table);

/* Sets the table's count of files, and what they have in common. */
void ets_survey_files(ets_arena *arena, const ets_analysis *analysis, ets_report_table *table);

#endif
