/* Which table of the baseline each table of the new side is compared with. */
#ifndef ETS_ANALYSIS_DIFF_PAIRING_H
#define ETS_ANALYSIS_DIFF_PAIRING_H

#include "analysis/diff/diff.h"

typedef struct ets_table_pairing {
    uint32_t *partners[ETS_SIDE_COUNT]; /* By table: the other side's, or ETS_NONE. */
} ets_table_pairing;

/* Pairs like with like, whatever the order of the files. It warns of a trace that is left over because it is
 * of another program, and of pairs that were a guess. */
ets_table_pairing ets_pair_tables(ets_arena *arena, const ets_report_data *const reports[ETS_SIDE_COUNT],
                                  ets_texts *warnings);

#endif
