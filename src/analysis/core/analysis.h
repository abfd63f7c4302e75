/* A trace made sense of: its runs, grouped by method; its spans, nested and measured; its sites, labelled.
 * Every question about time starts from here. */
#ifndef ETS_ANALYSIS_CORE_ANALYSIS_H
#define ETS_ANALYSIS_CORE_ANALYSIS_H

#include "analysis/labels/site.h"
#include "formats/inputs.h"

/* An instruction that a group's runs executed. For a load there is one, with the chain -1. */
typedef struct ets_executed {
    int32_t chain, instruction;
    uint32_t call;     /* The site of its OPERATOR_CALL, DELEGATE_CALL or the like; or ETS_NONE. */
    ets_indices inner; /* The sites within that call. */
    bool is_delegate;
} ets_executed;

/* The runs of one method in one phase, measured in one unit. */
typedef struct ets_group {
    ets_phase phase;
    ets_method method;
    ets_texts alike;   /* If its runs fit several methods alike, their names; `method` is then empty. */
    ets_unit unit;     /* Of host time: ns, cycles or ticks. */
    bool unit_assumed; /* Nothing stated the clock's rate. */
    ets_indices runs;
    ets_indices sites;                   /* In order of first appearance. */
    ETS_LIST(ets_executed) instructions; /* Likewise. */
} ets_group;

typedef enum ets_run_state {
    ETS_STATE_COMPLETE,
    ETS_STATE_WARMUP,
    ETS_STATE_CUT, /* Some of its events were lost. */
    ETS_STATE_FAILED,
    ETS_STATE_UNFINISHED, /* No end was recorded. */
    ETS_STATE_COUNT,
} ets_run_state;

/* A load or an execution. It is a whole block, unless the method was stepped through. */
typedef struct ets_run {
    uint32_t block, track, group;
    size_t first_event, event_count;
    ets_run_state state;
    double total; /* In the group's unit: the sum of its counted spans' self times. */
} ets_run;

static inline bool ets_ran_to_the_end(const ets_run *run) {
    return run->state == ETS_STATE_COMPLETE || run->state == ETS_STATE_WARMUP;
}

/* One for each event of the trace. Only `site` means anything for an event that is not a span. */
typedef struct ets_span_time {
    uint32_t site;   /* ETS_NONE if it is not a span. */
    uint32_t parent; /* An event's index, or ETS_NONE. */
    double duration; /* In its site's unit. */
    double self;     /* The duration less those of its counted children. */
} ets_span_time;

typedef struct ets_analysis {
    const ets_trace *trace;
    const ets_program *program;   /* NULL if none was given, or it is not the one that ran. */
    const ets_etrecord *etrecord; /* Likewise. */
    ETS_LIST(ets_group) groups;
    ETS_LIST(ets_run) runs; /* In stored order. */
    ETS_LIST(ets_site) sites;
    ets_span_time *spans;
    double *tick_lengths; /* By track: one tick of its clock, in its groups' unit. */
    ets_dropped dropped;
    ets_texts warnings; /* The inputs', then its own. */
} ets_analysis;

/* With no trace there are no groups, and the companions are only checked against each other. */
ets_analysis *ets_analyse(ets_arena *arena, const ets_inputs *inputs);

/* What a question knows besides its inputs. Either may be NULL. */
typedef struct ets_hints {
    const ets_inputs *lender; /* If the inputs have no companions, these are used where they match. */
    const char *method;       /* Settles it when runs fit several methods alike. */
} ets_hints;

ets_analysis *ets_analyse_with(ets_arena *arena, const ets_inputs *inputs, ets_hints hints);

/* The named method's plan and record, from the companions that matched. */
ets_method ets_analysis_method(const ets_analysis *analysis, const char *name);

/* `to` less `from` on a clock that wraps at `width` bits. With 0, for a width that is not known, the clock
 * is taken to be 32 bits wide if both values fit in that. */
uint64_t ets_ticks_between(uint64_t from, uint64_t to, uint32_t width);

#endif
