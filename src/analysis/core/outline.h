/* A run's outline: the instructions that it executed. An ETDump does not name its methods, so runs are told
 * apart by this. */
#ifndef ETS_ANALYSIS_CORE_OUTLINE_H
#define ETS_ANALYSIS_CORE_OUTLINE_H

#include "analysis/core/stages.h"

typedef struct ets_outlined_call {
    int32_t place[2]; /* Chain and instruction. */
    ets_name_id call, kernel;
    uint64_t delegated; /* A digest of the delegate's events, if they are the same in every call; or 0. */
} ets_outlined_call;

typedef struct ets_outline {
    ETS_LIST(ets_outlined_call) calls;
    ets_keys places; /* Numbered as `calls`. Only an outline that others were merged into has them. */
    bool jumps, has_spans;
} ets_outline;

typedef struct ets_outliner {
    ets_stage *stage;
    bool *is_kernel, *always_repeats; /* By name. */
    ets_name_id jump;
    ets_outline latest;
} ets_outliner;

ets_outliner ets_open_outliner(ets_stage *stage);

/* It lasts until the next call. */
const ets_outline *ets_outline_run(ets_outliner *outliner, const ets_run *run);

/* Adds the calls that `merged` lacks. */
void ets_merge_outline(ets_arena *arena, ets_outline *merged, const ets_outline *run);

/* Runs of one method agree on every instruction that both executed. With no jumps those are all of them, if
 * the run `is_whole`. */
bool ets_outlines_agree(const ets_outline *merged, const ets_outline *run, bool is_whole);

#endif
