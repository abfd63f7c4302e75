/* What changed between two profiles, and whether it is more than noise. docs/diff.md has the method. */
#ifndef ETSCOPE_ANALYSIS_DIFF_H
#define ETSCOPE_ANALYSIS_DIFF_H

#include <etscope/analysis/report.h>

#ifdef __cplusplus
extern "C" {
#endif

typedef struct ets_diff_options {
    size_t size;        /* sizeof(ets_diff_options) */
    ets_grouping by;    /* Any but ETS_BY_RUN and ETS_BY_FILE. */
    const char *method; /* NULL for all. */
    uint32_t skip;      /* As for a report. */
    uint32_t top;       /* Keep this many of the largest changes. 0 keeps all. */
    bool gate;          /* Whether to judge the executions by `fail_over`. */
    double fail_over;   /* In percent of the baseline. */
    /* Filters, as for a report. They choose the rows; the total and the gate are of the whole run. */
    const char *module, *op, *line;
    bool own;
} ets_diff_options;

typedef enum ets_gate {
    ETS_GATE_PASSED = 0,    /* Also when no gate was asked for. */
    ETS_GATE_FAILED = 1,    /* A method is slower by more than `fail_over`, and that is not noise. */
    ETS_GATE_UNDECIDED = 2, /* None failed, but one has too few runs to tell. */
} ets_gate;

/* Compares `profile` with `baseline`. Traces of separate recordings within a profile are repeats. A profile
 * with no companions borrows the other's if they match. A slowdown is an answer and not a failure: it is
 * told in `gate`. `options` and `gate` may be NULL. */
ETS_API ets_status ets_write_diff(const ets_profile *profile, const ets_profile *baseline,
                                  const ets_diff_options *options, const ets_output *output, ets_gate *gate,
                                  ets_error *error);

#ifdef __cplusplus
}
#endif

#endif
