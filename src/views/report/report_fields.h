/* The fields of a report's rows and of its module tree. */
#ifndef ETS_VIEWS_REPORT_REPORT_FIELDS_H
#define ETS_VIEWS_REPORT_REPORT_FIELDS_H

#include "analysis/report/report.h"
#include "views/labels/label.h"

typedef struct ets_report_line {
    const ets_report_table *table;
    const ets_row *row;
} ets_report_line;

/* Of an ets_report_line. */
extern const ets_fields *const ets_report_fields;

/* The table's findings, and then its advice in a sentence or two for each piece. */
ets_texts ets_all_findings(ets_arena *arena, const ets_report_table *table);

#endif
