/* A trace of any size cut down to what one page can hold: which runs to draw, and what to merge. */
#ifndef ETS_ANALYSIS_TIMELINE_DIGEST_H
#define ETS_ANALYSIS_TIMELINE_DIGEST_H

#include "analysis/report/report.h"
#include "analysis/timeline/timeline.h"

enum {
    ETS_DIGEST_GROUPS = 32,        /* Kinds of run, each phase counting as one. */
    ETS_DIGEST_POINTS = 400,       /* In a group's latency across runs. */
    ETS_DIGEST_ALL_POINTS = 800,   /* In all groups together, since each point has a timeline. */
    ETS_DIGEST_POSITIONS = 200,    /* In a group's latency against position. */
    ETS_DIGEST_RUNS = 200,         /* With a full timeline, in all groups together. */
    ETS_DIGEST_EVENTS = 36000,     /* In all full timelines together. */
    ETS_DIGEST_RUN_EVENTS = 6000,  /* In one full timeline. Shorter spans are merged. */
    ETS_DIGEST_RUN_LOGS = 100,     /* The latest of one run. */
    ETS_DIGEST_MERGED_PARTS = 500, /* Merging stops at the length of the run divided by this. */
    ETS_DIGEST_SKETCH_EVENTS = 40, /* A sketch's limit on spans, and on log lines. */
};

/* Consecutive runs of one group. */
typedef struct ets_latency_point {
    uint32_t first, last; /* Among the analysis's runs. */
    uint32_t worst;       /* The slowest of those that have the point's state. It always has a timeline. */
    size_t count;
    ets_summary total;
    ets_run_state state; /* The worst, but a warm-up only if all are. */
} ets_latency_point;

/* The steps of decoding that were at one position, or at a few next to each other. */
typedef struct ets_position_point {
    double position; /* Their mean. */
    ets_summary total;
} ets_position_point;

typedef struct ets_digest_group {
    uint32_t table; /* In the report. */
    ETS_LIST(ets_latency_point) latency;
    ETS_LIST(ets_position_point) by_position; /* Rising. Empty unless its table has positions. */
} ets_digest_group;

typedef struct ets_chosen_run {
    uint32_t run;
    uint32_t group;   /* In the digest. */
    const char *rank; /* "median", "slowest", "fastest" or NULL. */
    bool is_sketch;   /* There is room for only its longest spans, which is enough to show a stall. */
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

ets_thinned_run ets_thin_run(ets_arena *arena, const ets_timeline *timeline, const ets_placed_run *placed,
                             bool is_sketch);

/* Returns a threshold that at most `most` of the values exceed, or -1 if all may stay. It may sort them. */
double ets_cutoff(double *values, size_t count, size_t most);

/* The greatest of each of at most `most` equal stretches. `*count` becomes how many there are. */
uint64_t *ets_stretch_maxima(ets_arena *arena, const uint64_t *values, size_t *count, size_t most);

#endif
