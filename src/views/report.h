/* A report in each format. */
#ifndef ETS_VIEWS_REPORT_H
#define ETS_VIEWS_REPORT_H

#include "analysis/report.h"
#include "views/json.h"

/* Text or Markdown. */
void ets_write_report_text(ets_writer *out, const ets_report_data *report);

void ets_write_report_csv(ets_writer *out, const ets_report_data *report);

/* A whole document. */
void ets_write_report_json(ets_writer *out, const ets_report_data *report);

/* One of its "groups". */
void ets_json_report_table(ets_json *json, const ets_report_table *table);

#endif
