/* A trace of any size cut down to what one page can hold: which runs to draw, and what to merge. */
#ifndef ETS_ANALYSIS_TIMELINE_DIGEST_H
#define ETS_ANALYSIS_TIMELINE_DIGEST_H

#include "analysis/report/report.h"
#include "analysis/timeline/timeline.h"

enum {
    ETS_DIGEST_GROUPS = 32,        /* Methods, each phase counting as one. */
    ETS_DIGEST_POINTS = 400,       /* In a group's latency across runs. */
    ETS_DIGEST_RUNS = 200,         /* With a timeline, in all groups together. */
    ETS_DIGEST_EVENTS = 36000,     /* In all timelines together. */
    ETS_DIGEST_RUN_EVENTS = 6000,  /* In one timeline. Shorter spans are merged. */
    ETS_DIGEST_RUN_LOGS = 100,     /* The latest of one run. */
    ETS_DIGEST_MERGED_PARTS = 500, /* Merged spans cover no more than this part of a run each. */
};

/* Consecutive runs of one group. */
typedef struct ets_latency_point {
    uint32_t first, last; /* Among the analysis's runs. */
    size_t count;
    ets_summary total;
    ets_run_state state; /* The worst, but a warm-up only if all are. */
} ets_latency_point;

typedef struct ets_digest_group {
    uint32_t table; /* In the report. */
    ETS_LIST(ets_latency_point) latency;
} ets_digest_group;

typedef struct ets_chosen_run {
    uint32_t run;
    uint32_t group;   /* In the digest. */
    const char *rank; /* "median", "slowest", "fastest" or NULL. */
} ets_chosen_run;

typedef struct ets_digest {
    ETS_LIST(ets_digest_group) groups; /* Executions first. */
    ETS_LIST(ets_chosen_run) runs;     /* In stored order. */
} ets_digest;

/* The runs in `wanted` are chosen before any other. */
ets_digest ets_make_digest(ets_arena *arena, const ets_report_data *report, ets_indices wanted);

typedef struct ets_thinned_span {
    ets_placement place; /* Its start is from the run's. */
    size_t merged;       /* How many spans it stands for; 0 if it is one that was kept. */
} ets_thinned_span;

typedef struct ets_thinned_run {
    ETS_LIST(ets_thinned_span) items;
    size_t lost; /* Events that were merged or left out. */
} ets_thinned_run;

ets_thinned_run ets_thin_run(ets_arena *arena, const ets_timeline *timeline, const ets_placed_run *placed);

/* No more than `most` of the values are above it; it is -1 if all may stay. It sorts them. */
double ets_cutoff(double *values, size_t count, size_t most);

/* The greatest of each of at most `most` equal stretches. `*count` becomes how many there are. */
uint64_t *ets_stretch_maxima(ets_arena *arena, const uint64_t *values, size_t *count, size_t most);

#endif
