/* A checked program, or what changed in it, in each format. */
#ifndef ETS_VIEWS_CHECK_CHECK_H
#define ETS_VIEWS_CHECK_CHECK_H

#include "analysis/check/facts.h"
#include "views/output/writer.h"

/* With `changes`, JSON has both the check and those, and the other formats have only those. Text and Markdown
 * keep `top` rows of each list. */
void ets_view_check(ets_writer *out, const ets_check *check, const ets_program_changes *changes, size_t top);

/* For the function above. */
void ets_view_check_json(ets_writer *out, const ets_check *check, const ets_program_changes *changes);
void ets_view_check_csv(ets_writer *out, const ets_check *check, const ets_program_changes *changes);
void ets_view_program_changes(ets_writer *out, const ets_check *check, const ets_program_changes *changes,
                              size_t top);

/* An amount as people read it: "1.23 GFLOP", "7.00 MiB" or "12". NULL for NaN. */
const char *ets_format_fact(ets_arena *arena, double amount, ets_fact_unit unit);

#endif
