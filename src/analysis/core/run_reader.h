/* One run at a time: its events, and each span's site, parent and self time. */
#ifndef ETS_ANALYSIS_CORE_RUN_READER_H
#define ETS_ANALYSIS_CORE_RUN_READER_H

#include "analysis/core/nesting.h"
#include "formats/traces/block_reader.h"

typedef struct ets_run_events {
    const ets_event *events;
    const ets_span_time *spans; /* One for each event. */
    size_t count;
    double total; /* In the group's unit: the sum of the counted spans' self times. */
} ets_run_events;

typedef struct ets_run_reader {
    const ets_analysis *analysis;
    ets_block_reader blocks;
    ets_nester nester;
    ETS_LIST(ets_span_time) spans;
    ETS_LIST(double) self_times;
    const ets_run *latest; /* The run that `spans` are of, or NULL. */
} ets_run_reader;

/* It allocates from `arena`, and as much as the longest run needs. `task` is as for a block reader. */
ets_run_reader ets_open_run_reader(ets_arena *arena, const ets_analysis *analysis, const char *task);

/* The result lasts until the next call. So do the values, log lines and the like that its events point to,
 * unless `keep` is an arena for those to be put in. Runs are read soonest in their stored order. */
ets_run_events ets_read_run(ets_run_reader *reader, uint32_t index, ets_arena *keep);

typedef struct ets_run_times {
    const ets_span_time *spans; /* Only their sites are this run's. */
    double *self_times;         /* One for each event. The caller may change them. */
    size_t count;
    double total;
} ets_run_times;

/* Reads only what a table needs, which is much quicker for a run that repeats the one before. */
ets_run_times ets_read_run_times(ets_run_reader *reader, uint32_t index);

/* What makes a span one site's and not another's. */
typedef struct ets_site_key {
    uint32_t group;
    ets_name_id name, delegate_name;
    int32_t chain, instruction, delegate_id;
    uint32_t other_clock;
} ets_site_key;

static inline ets_site_key ets_site_key_of(uint32_t group, const ets_event *span) {
    return (ets_site_key){group,
                          span->name,
                          span->delegate_name,
                          span->chain,
                          span->instruction,
                          span->delegate_id,
                          span->flags & ETS_EVENT_OTHER_CLOCK};
}

#endif
