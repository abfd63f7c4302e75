/* The tree of one run's spans, and their self times. nesting.c explains the method. */
#ifndef ETS_ANALYSIS_CORE_NESTING_H
#define ETS_ANALYSIS_CORE_NESTING_H

#include "analysis/core/analysis.h"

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

/* What one event does in a tree that is used again. The numbers are indices within the run, or one of the two
 * after its last. */
typedef struct ets_known_link {
    uint32_t takes_from; /* The parent that its time is taken from. */
    uint32_t follows;    /* The sibling that it must begin after for the tree to hold; or ETS_NONE. */
} ets_known_link;

typedef struct ets_nester {
    ets_arena *arena;
    const ets_analysis *analysis;
    const struct ets_nesting_rule *rules; /* By site. */
    ETS_LIST(ets_waiting_span) waiting;   /* Spans on the host's clock. */
    ets_indices waiting_foreign;          /* Those that have no place on it. */
    /* The latest run's tree, if it can serve for another of the same pattern. */
    ETS_LIST(ets_known_link) links;
    ETS_LIST(double) children_times;
    bool has_links;
    size_t backward_spans;                /* Those so far that end before they start. */
} ets_nester;

/* It copies what it needs of the sites, so open another if they change. */
ets_nester ets_open_nester(ets_arena *arena, const ets_analysis *analysis);

/* `spans` come in with their sites and no parents. Returns the run's total. */
double ets_nest_run(ets_nester *nester, const ets_run *run, const ets_event *events, ets_span_time *spans);

/* The same for a run with the group and the pattern of the one that `spans` were last nested for. Returns false if
 * its times need another tree, and `spans` must then be nested anew. */
bool ets_nest_as_before(ets_nester *nester, const ets_run *run, const ets_event *events, ets_span_time *spans,
                        double *total);

/* Adds a warning if any span so far ended before it started. */
void ets_warn_of_backward_spans(ets_arena *arena, const ets_nester *nester, ets_texts *warnings);

#endif
