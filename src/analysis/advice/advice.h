/* Why a method is slow and what to change, from what each of its sites costs. */
#ifndef ETS_ANALYSIS_ADVICE_ADVICE_H
#define ETS_ANALYSIS_ADVICE_ADVICE_H

#include "analysis/advice/roofline.h"

/* One kind of run, or one method of a program that was not run. */
typedef struct ets_workload {
    ets_costs costs; /* Of all its sites, in the order that they first ran. */
    double total;    /* The typical time of a run; NaN if it was not run. */
    ets_unit unit;   /* Of the times. */
    const ets_method *method;
    uint32_t threads;      /* 0 if unknown. */
    const char *processor; /* As the recording names it, or NULL. */
    bool is_firmware;      /* The trace came from a board. */
    ets_peaks peaks;       /* Zeroed, unless the times are in nanoseconds. */
} ets_workload;

typedef ETS_LIST(const ets_site *) ets_site_list;

typedef struct ets_advice {
    const char *rule;
    const char *cause;  /* Whole sentences, like `change` and `results`. */
    const char *change; /* What to do. */
    const char *code;   /* Lines of Python that do it, or NULL if it depends on the model. */
    const char *results;
    bool changes_results; /* By more than rounding. */
    ets_label label;      /* The operators, modules and source lines that it is about, the costliest first. */
    /* The time of its sites in one run, and the share of the run that the change may save. Two changes may
     * save the same time, so gains do not add up. Both are NaN for a program that was not run. */
    double time, gain;
    ets_site_list sites; /* Those whose time that is. */
} ets_advice;

typedef struct ets_advice_list {
    ETS_LIST(ets_advice) pieces; /* The largest gain first. Very small ones are left out. */
    ets_texts notes;             /* Sentences on what stands out but has no change to make. */
    double total;                /* The workload's, like `unit`. */
    ets_unit unit;
} ets_advice_list;

ets_advice_list ets_advise(ets_arena *arena, const ets_workload *workload);

#endif
