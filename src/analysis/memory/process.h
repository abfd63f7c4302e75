/* What a real process took, from the readings of its resident memory that a trace holds. Sizes are in bytes.
 */
#ifndef ETS_ANALYSIS_MEMORY_PROCESS_H
#define ETS_ANALYSIS_MEMORY_PROCESS_H

#include "analysis/core/analysis.h"

typedef enum ets_moment {
    ETS_MOMENT_BEFORE_LOAD,
    ETS_MOMENT_AFTER_LOAD,
    ETS_MOMENT_AFTER_FIRST_RUN,
    ETS_MOMENT_AFTER_LAST_RUN,
    ETS_MOMENT_COUNT,
} ets_moment;

typedef enum ets_part_kind {
    ETS_PART_BEFORE, /* What the process had before it opened the program. */
    ETS_PART_FILES,  /* Pages of mapped files that were touched: the program's, and libraries' code. */
    ETS_PART_PLAN,
    ETS_PART_POOLS,
    ETS_PART_DELEGATE_LOAD, /* What one delegate took as it was initialised, such as packed weights. */
    ETS_PART_DELEGATE_RUN,  /* What one delegate call took in the first run, such as a workspace. */
    ETS_PART_RECORDER,
    ETS_PART_OTHER_LOAD,
    ETS_PART_OTHER_RUN,
    ETS_PART_FREED, /* Held at the peak, but at none of the readings. */
} ets_part_kind;

typedef struct ets_memory_part {
    ets_part_kind kind;
    uint64_t size;
    /* Of a delegate; for any other part they are NULL, -1 and empty. */
    const char *method;
    int32_t instruction; /* Its call; -1 for a load without the program. */
    ets_label label;
} ets_memory_part;

/* A method's first load or run, which pays for pages and caches that later ones find ready. */
typedef struct ets_first_time {
    const char *method; /* Or NULL. */
    ets_phase phase;
    ets_unit unit;
    double first;
    double later; /* The median of the others, or of an even sample of them; NaN if there are none. */
    size_t later_count;
} ets_first_time;

typedef struct ets_process_use {
    const char *file;                    /* The trace. */
    uint64_t resident[ETS_MOMENT_COUNT]; /* 0 for a reading that was not taken. */
    uint64_t peak;
    /* The process had been larger before the load, so `peak` is only the largest of the readings. */
    bool peak_is_hidden;
    ETS_LIST(ets_memory_part) parts; /* Largest first. They add up to `peak`. */
    ETS_LIST(ets_first_time) first_times;
} ets_process_use;

/* Of the trace whose process was largest; NULL if none has readings. `pools` is what the allocators need. */
const ets_process_use *ets_account_for_process(ets_arena *arena, const ets_analysis *analysis,
                                               uint64_t pools);

/* "before_load", "after_load", "after_first_run" or "after_last_run". */
const char *ets_moment_name(ets_moment moment);

/* As JSON and CSV give it, such as "plan" or "delegate_load". */
const char *ets_part_kind_name(ets_part_kind kind);

#endif
