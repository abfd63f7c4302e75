/* A journal's record of a run's input sizes and position. */
#ifndef ETS_FORMATS_TRACES_RUN_SIZES_H
#define ETS_FORMATS_TRACES_RUN_SIZES_H

#include "formats/traces/journal_records.h"

enum {
    ETS_MAX_RUN_INPUTS = 256 /* The sizes of later inputs are not read. */
};

/* Sets the block's `sizes` and `position`. The trace keeps each distinct set of sizes once. */
void ets_index_run_sizes(ets_block_decoder *decoder, ets_block *block, const ets_record *record);

/* The index in the trace's `sizes` of those that have this key, as another trace's `size_keys` has it. */
uint32_t ets_number_run_sizes(ets_arena *arena, ets_trace *trace, const void *key, size_t size);

#endif
