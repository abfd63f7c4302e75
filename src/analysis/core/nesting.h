/* The tree of one run's spans, and their self times. nesting.c explains the method. */
#ifndef ETS_ANALYSIS_CORE_NESTING_H
#define ETS_ANALYSIS_CORE_NESTING_H

#include "analysis/core/analysis.h"
#include "formats/traces/block_reader.h"

/* One for each event of a run. Only `site` means anything for an event that is not a span. */
typedef struct ets_span_time {
    uint32_t site;   /* ETS_NONE if it is not a span. */
    uint32_t parent; /* An index within the run, or ETS_NONE. */
    double duration; /* In its site's unit. */
    double self;     /* The duration less those of its counted children. */
} ets_span_time;

/* A span that has no parent yet, and the part of its duration that it will take from that parent. */
typedef struct ets_waiting_span {
    uint32_t index;
    double share;
} ets_waiting_span;

/* A tree holds for another run only if each such span begins after the sibling that it follows. */
typedef struct ets_sibling_pair {
    uint32_t span, follows;
} ets_sibling_pair;

typedef struct ets_nester {
    ets_arena *arena;
    const ets_analysis *analysis;
    const struct ets_nesting_rule *rules; /* By site. */
    ETS_LIST(ets_waiting_span) waiting;   /* Spans on the host's clock. */
    ets_indices waiting_foreign;          /* Those that have no place on it. */
    /* The latest run's tree, which may serve for another of the same pattern if `has_links` is set. */
    ets_indices takes_from; /* By event: the parent that its time is taken from, or a place after the last. */
    ETS_LIST(ets_sibling_pair) siblings;
    ETS_LIST(uint64_t) children_ticks;
    bool has_links;
    size_t backward_spans; /* Those so far that end before they start. */
} ets_nester;

/* It copies what it needs of the sites, so open another if they change. */
ets_nester ets_open_nester(ets_arena *arena, const ets_analysis *analysis);

/* `spans` come in with their sites and no parents. Returns the run's total. */
double ets_nest_run(ets_nester *nester, const ets_run *run, const ets_event *events, ets_span_time *spans);

/* Gives the self times and the total of a run that has the group and the pattern of the one nested last. The
 * nester must have links. Returns false if the run's times need another tree, and it must be nested anew. */
bool ets_nest_as_before(ets_nester *nester, const ets_run *run, const ets_span_ticks *ticks,
                        double *self_times, double *total);

/* Adds a warning if any span so far ended before it started. */
void ets_warn_of_backward_spans(ets_arena *arena, const ets_nester *nester, ets_texts *warnings);

#endif
