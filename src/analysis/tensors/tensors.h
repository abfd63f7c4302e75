/* What a trace's values show: the first NaN, the first infinity, the first divergence and the like. */
#ifndef ETS_ANALYSIS_TENSORS_TENSORS_H
#define ETS_ANALYSIS_TENSORS_TENSORS_H

#include "analysis/tensors/divergence.h"

typedef struct ets_tensors {
    const ets_values *values;
    const ets_divergence *divergence; /* NULL without a baseline. */
    const bool *selected;             /* By run. All below is of these runs. */
    size_t run_count, value_count;
    size_t counts[ETS_UNREADABLE + 1];          /* By presence. */
    size_t compared, not_compared;              /* Of the values that have a partner in the baseline. */
    double lowest_tolerance, highest_tolerance; /* The SNRs that were applied; not finite if none was. */
    uint32_t first_compared_run;                /* ETS_NONE if there is none. */
    bool has_made_up_inputs;

    /* Each is NULL if there is none. */
    const ets_logged_value *first_nan, *first_infinity, *first_divergence;
    const ets_logged_value *first_overflow;  /* Infinities in float16, among numbers near its limit. */
    const ets_logged_value *infinite_output; /* An output of the program whose elements are all infinite. */
    const ets_logged_value *different_input; /* An input of the model that is not the baseline's. */
    const ets_logged_value *largest_drop;    /* Only where every layer adds error. See rounding.h. */
    const ets_logged_value *output_with_lost_channels;
    const ets_logged_value *widest_outlier;
    uint32_t shown_run; /* The one to show, where there is room for only one. */

    ets_run_values **kept; /* By run; NULL for one that has to be examined again to be shown. */
} ets_tensors;

/* Examines every selected run, and keeps those that the values above are in. `baseline` may be NULL. */
ets_tensors ets_examine_tensors(ets_arena *arena, const ets_values *values, const bool *selected,
                                const ets_values *baseline, ets_tolerance tolerance);

/* The same for the runs that the user chose, with no baseline. */
ets_tensors ets_examine_chosen_runs(ets_arena *arena, const ets_analysis *analysis, const ets_inputs *inputs);

/* A run's values, measured and compared; none if it is not selected. Unless the run was kept, they are put in
 * `arena`. */
ets_run_values ets_examined_run(ets_arena *arena, const ets_tensors *tensors, uint32_t run);

#endif
