/* A report in the writer's format. */
#ifndef ETS_VIEWS_REPORT_REPORT_H
#define ETS_VIEWS_REPORT_REPORT_H

#include "analysis/report/report.h"
#include "views/output/writer.h"

void ets_view_report(ets_writer *out, const ets_report_data *report);

/* The forms for programs, which ets_view_report chooses among the others. */
void ets_view_report_json(ets_writer *out, const ets_report_data *report);
void ets_view_report_csv(ets_writer *out, const ets_report_data *report);

#endif
