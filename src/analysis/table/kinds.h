/* Kinds of run. Runs of one group may still do different work, because their inputs or their number of
 * threads differ, and a statistic over such runs describes none of them. So each kind has a table of its own.
 */
#ifndef ETS_ANALYSIS_TABLE_KINDS_H
#define ETS_ANALYSIS_TABLE_KINDS_H

#include "analysis/core/analysis.h"
#include "analysis/labels/language_inputs.h"

enum {
    ETS_MOST_SIZE_CLASSES = 4 /* More distinct sizes than this are put in as many ranges. */
};

typedef enum ets_language_stage {
    ETS_NO_STAGE,
    ETS_PREFILL,
    ETS_DECODE,
} ets_language_stage;

/* Where nothing was recorded to tell runs apart, but their times clearly do. */
typedef enum ets_pace {
    ETS_ONE_PACE,
    ETS_SHORT_RUNS,
    ETS_LONG_RUNS,
} ets_pace;

typedef struct ets_run_kind {
    const ets_group *group;
    ets_indices runs; /* In any state, and in stored order. Only those that the user chose. */
    uint32_t threads; /* 0 if unknown. */
    const ets_run_sizes *smallest, *largest; /* Of the inputs, by their elements; NULL if unknown. */
    ets_language_inputs language;
    ets_language_stage stage;
    bool is_stage_inferred;
    ets_pace pace;
} ets_run_kind;

typedef ETS_LIST(ets_run_kind) ets_run_kinds;

/* Appends the group's kinds. */
void ets_find_run_kinds(ets_arena *arena, const ets_analysis *analysis, const ets_group *group,
                        ets_run_kinds *kinds);

/* The elements of all of a run's inputs together. */
double ets_input_elements(const ets_run_sizes *sizes);

/* How many tokens a language model's run was given; 0 if that is not known. */
int64_t ets_run_tokens(const ets_analysis *analysis, const ets_run_kind *kind, uint32_t run);

/* The most by which any input of the kind's largest run outgrows that of its smallest; 1 if they are alike.
 */
double ets_size_ratio(const ets_run_kind *kind);

/* "prefill" or "decode"; NULL for no stage. */
const char *ets_stage_name(ets_language_stage stage);

#endif
