/* A trace made sense of: its runs, grouped by method, and its sites, labelled. Every question starts from
 * here. It holds no events; run_reader.h gives those of one run at a time. */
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

/* A program with its ETRecord. Either may be NULL. */
typedef struct ets_model {
    const ets_program *program;
    const ets_etrecord *etrecord;
} ets_model;

/* The runs of one program's method in one phase, measured in one unit. */
typedef struct ets_group {
    ets_phase phase;
    ets_model model; /* What it was matched against. `method` has the parts of that which it does match. */
    ets_method method;
    ets_texts alike;      /* If its runs fit several methods alike, their names; `method` is then empty. */
    ets_unit unit;        /* Of host time: ns, cycles or ticks. */
    bool unit_assumed;    /* Nothing stated the clock's rate. */
    uint64_t fingerprint; /* Of the program; 0 if no run's track has one. */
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

/* "complete", "warm-up" and so on. */
const char *ets_run_state_name(ets_run_state state);

/* A load or an execution. It is a whole block, unless the method was stepped through. */
typedef struct ets_run {
    uint32_t block, track, group;
    uint32_t first_in_block, event_count;
    uint32_t pattern;  /* As a block's, and the block's own if the run is all of it. */
    uint32_t site_map; /* An index into the analysis's, or ETS_NONE. */
    ets_run_state state;
    bool is_stepped; /* An inference through Method::step. */
} ets_run;

static inline bool ets_ran_to_the_end(const ets_run *run) {
    return run->state == ETS_STATE_COMPLETE || run->state == ETS_STATE_WARMUP;
}

typedef struct ets_analysis {
    const ets_inputs *inputs;
    const ets_trace *trace;       /* The inputs'. */
    const ets_program *program;   /* NULL if none was given, it is not the one that ran, or several ran. */
    const ets_etrecord *etrecord; /* Likewise. */
    bool has_etrecord;            /* For any of the groups. */
    ETS_LIST(ets_group) groups;
    ETS_LIST(ets_run) runs; /* In stored order. */
    ETS_LIST(ets_site) sites;
    ets_keys site_keys; /* Numbered as `sites`. */
    /* The site of each event, for all the runs that have one group and pattern. It saves looking them up. */
    ETS_LIST(const uint32_t *) site_maps;
    double *tick_lengths; /* By track: one tick of its clock, in its groups' unit. */
    ets_dropped dropped;
    ets_texts warnings; /* The inputs', then its own. */
} ets_analysis;

/* With no trace there are no groups, and the companions are only checked against each other. If the trace's
 * index spills, `arena` does from here on, since much of what follows has an entry for each run. */
ets_analysis *ets_analyse(ets_arena *arena, const ets_inputs *inputs);

/* What a question knows besides its inputs. Either may be NULL. */
typedef struct ets_hints {
    const ets_inputs *lender; /* If the inputs have no companions, these are used where they match. */
    const char *method;       /* Settles it when runs fit several methods alike. */
} ets_hints;

ets_analysis *ets_analyse_with(ets_arena *arena, const ets_inputs *inputs, ets_hints hints);

static inline ets_run *ets_run_at(const ets_analysis *analysis, size_t run) {
    return ets_use_indexed(analysis->trace, &analysis->runs.items[run]);
}

static inline const ets_block *ets_block_of_run(const ets_analysis *analysis, size_t run) {
    return ets_block_at(analysis->trace, ets_run_at(analysis, run)->block);
}

static inline const ets_track *ets_track_of_run(const ets_analysis *analysis, size_t run) {
    return ets_track_at(analysis->trace, ets_run_at(analysis, run)->track);
}

/* Up to `most` of the runs, evenly spread. They stand for the rest where a choice must be made beforehand. */
ets_indices ets_sample_runs(ets_arena *arena, ets_indices runs, size_t most);

/* Puts runs in their stored order, which is the quickest to read them in, and takes out repeats. */
void ets_sort_runs(ets_indices *runs);

/* The named method's plan and ETRecord, from the companions that matched. */
ets_method ets_analysis_method(const ets_analysis *analysis, const char *name);

/* The same for one of several models. */
ets_method ets_model_method(const ets_analysis *analysis, ets_model model, const char *name);

/* `to` less `from` on a clock that wraps at `width` bits. With 0, for a width that is not known, the clock
 * is taken to be 32 bits wide if both values fit in that. */
uint64_t ets_ticks_between(uint64_t from, uint64_t to, uint32_t width);

#endif
