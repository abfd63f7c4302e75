#include "analysis/tensors/tensors.h"

#include <math.h>

#include "analysis/tensors/comparison.h"
#include "analysis/tensors/rounding.h"

enum {
    /* A listing needs every run a second time. This many values, about 10 MB, are kept so that a trace of the
     * usual size has its tensors read only once. */
    KEPT_VALUES = 1 << 15,
    MOST_KEPT_RUNS = 64,
    NEAR_HALF_LIMIT = 1 << 14,
};

/* ---- What is looked for ----
 *
 * Each function scores a value for one finding. The value with the highest score above 0 becomes the finding,
 * and among equal scores the earliest does. */

static double has_nan(const ets_tensors *tensors, const ets_logged_value *value) {
    (void)tensors;
    return value->statistics.nan_count > 0;
}

static double has_infinity(const ets_tensors *tensors, const ets_logged_value *value) {
    (void)tensors;
    return value->statistics.infinity_count > 0;
}

/* An overflow leaves large finite numbers beside its infinities. An attention mask does not: its other
 * elements are zeros or very negative. */
static double overflows(const ets_tensors *tensors, const ets_logged_value *value) {
    const ets_tensor_statistics *of = &value->statistics;
    return has_infinity(tensors, value) > 0 && value->tensor->shape.type == ETS_FLOAT16 &&
           of->max >= (double)NEAR_HALF_LIMIT;
}

static double is_infinite_output(const ets_tensors *tensors, const ets_logged_value *value) {
    uint64_t count = value->statistics.infinity_count;
    return ets_slot_of(tensors->values, value)->role == ETS_VALUE_RESULT && count > 0 &&
           count == (uint64_t)ets_shape_elements(&value->tensor->shape);
}

static double diverges(const ets_tensors *tensors, const ets_logged_value *value) {
    (void)tensors;
    return value->comparison.verdict == ETS_DIVERGES || value->comparison.verdict == ETS_SHAPES_DIFFER;
}

static double is_different_input(const ets_tensors *tensors, const ets_logged_value *value) {
    return ets_slot_of(tensors->values, value)->is_model_input ? diverges(tensors, value) : 0;
}

/* A value's cost counts only if it, or a value that is charged to it, diverges. */
static double cost(const ets_tensors *tensors, const ets_logged_value *value) {
    const ets_comparison *comparison = &value->comparison;
    return ets_has_metrics(comparison) && diverges(tensors, comparison->shows_in) > 0 ? comparison->cost : 0;
}

static double has_lost_output_channels(const ets_tensors *tensors, const ets_logged_value *value) {
    const ets_lost_channels *lost = &value->comparison.lost;
    return lost->channels.count > 0 && diverges(tensors, value) > 0 &&
           ets_holds_program_output(tensors->values, ets_slot_of(tensors->values, value));
}

static double outlier_ratio(const ets_tensors *tensors, const ets_logged_value *value) {
    (void)tensors;
    return value->outlier.ratio;
}

/* The run that is shown is that of the first of these findings that the trace has. */
static const struct {
    size_t offset; /* Of its member of ets_tensors. */
    double (*score)(const ets_tensors *tensors, const ets_logged_value *value);
} findings[] = {
    {offsetof(ets_tensors, first_divergence), diverges},
    {offsetof(ets_tensors, first_nan), has_nan},
    {offsetof(ets_tensors, infinite_output), is_infinite_output},
    {offsetof(ets_tensors, first_infinity), has_infinity},
    {offsetof(ets_tensors, first_overflow), overflows},
    {offsetof(ets_tensors, different_input), is_different_input},
    {offsetof(ets_tensors, largest_drop), cost},
    {offsetof(ets_tensors, output_with_lost_channels), has_lost_output_channels},
    {offsetof(ets_tensors, widest_outlier), outlier_ratio},
};

/* The value with the best score so far. It is kept as two numbers, since its run may have been freed. */
typedef struct leader {
    double score;
    uint32_t run, index;
} leader;

/* ---- Runs ---- */

ets_tensors ets_examine_chosen_runs(ets_arena *arena, const ets_analysis *analysis,
                                    const ets_inputs *inputs) {
    bool *selected = ETS_NEW(arena, bool, analysis->runs.count);
    for (size_t i = 0; i < analysis->runs.count; i++) {
        selected[i] = ets_run_is_chosen(inputs, i);
    }
    return ets_examine_tensors(arena, ets_collect_values(arena, analysis, inputs), selected, NULL,
                               (ets_tolerance){0});
}

ets_run_values ets_examined_run(ets_arena *arena, const ets_tensors *tensors, uint32_t run) {
    const ets_values *values = tensors->values;
    if (tensors->kept[run]) {
        return *tensors->kept[run];
    }
    if (!tensors->selected[run] || values->runs[run].value_count == 0) {
        return (ets_run_values){0};
    }
    ets_run_values examined = ets_load_values(arena, values, run);
    if (tensors->divergence) {
        ets_compare_run(arena, tensors->divergence, run, examined);
    }
    for (size_t i = 0; i < examined.count; i++) {
        ets_logged_value *value = &examined.items[i];
        ets_measure_value(values, value);
        value->step = ets_rounding_step(values, value);
        if (value->step > 0 && value->presence == ETS_PRESENT) {
            ets_elements elements = ets_real_elements(values, value);
            value->outlier = ets_find_outlier(arena, &elements, value->step);
        }
    }
    return examined;
}

static ets_run_values keep_run(ets_arena *arena, ets_tensors *tensors, uint32_t run) {
    ets_run_values *kept = ETS_NEW(arena, ets_run_values, 1);
    *kept = ets_examined_run(arena, tensors, run);
    tensors->kept[run] = kept;
    return *kept;
}

static void count_value(ets_tensors *tensors, ets_divergence *divergence, const ets_logged_value *value) {
    const ets_comparison *comparison = &value->comparison;
    tensors->value_count++;
    tensors->counts[value->presence]++;
    if (comparison->verdict == ETS_UNPAIRED) {
        return;
    }
    tensors->first_compared_run = ETS_MIN(tensors->first_compared_run, value->run);
    *(comparison->verdict == ETS_NOT_COMPARED ? &tensors->not_compared : &tensors->compared) += 1;
    if (ets_has_metrics(comparison) && isfinite(comparison->min_snr)) {
        tensors->lowest_tolerance = fmin(tensors->lowest_tolerance, comparison->min_snr);
        tensors->highest_tolerance = fmax(tensors->highest_tolerance, comparison->min_snr);
        divergence->is_approximate |= value->tensor->shape.type != comparison->baseline->tensor->shape.type;
    }
}

static void note_run(ets_tensors *tensors, ets_divergence *divergence, ets_run_values run, leader *leaders) {
    for (uint32_t i = 0; i < run.count; i++) {
        count_value(tensors, divergence, &run.items[i]);
        for (size_t j = 0; j < ETS_COUNT(findings); j++) {
            double score = findings[j].score(tensors, &run.items[i]);
            leaders[j] = score > leaders[j].score ? (leader){score, run.items[i].run, i} : leaders[j];
        }
    }
}

static void keep_findings(ets_arena *arena, ets_tensors *tensors, const leader *leaders, uint32_t first_run) {
    tensors->shown_run = tensors->first_compared_run == ETS_NONE ? first_run : tensors->first_compared_run;
    for (size_t i = ETS_COUNT(findings); i-- > 0;) {
        ets_run_values run =
            leaders[i].score > 0 ? keep_run(arena, tensors, leaders[i].run) : (ets_run_values){0};
        if (leaders[i].index < run.count) {
            *(const ets_logged_value **)(void *)((char *)tensors + findings[i].offset) =
                &run.items[leaders[i].index];
            tensors->shown_run = leaders[i].run;
        }
    }
    if (tensors->divergence && !tensors->divergence->is_approximate) {
        tensors->largest_drop = NULL;
    }
}

ets_tensors ets_examine_tensors(ets_arena *arena, const ets_values *values, const bool *selected,
                                const ets_values *baseline, ets_tolerance tolerance) {
    size_t runs = values->analysis->runs.count;
    ets_divergence *divergence =
        baseline ? ets_pair_traces(arena, values, selected, baseline, tolerance) : NULL;
    ets_tensors tensors = {values,
                           divergence,
                           selected,
                           .lowest_tolerance = INFINITY,
                           .highest_tolerance = -INFINITY,
                           .first_compared_run = ETS_NONE,
                           .kept = ETS_NEW(arena, ets_run_values *, runs)};
    leader leaders[ETS_COUNT(findings)] = {0};
    uint32_t first_run = ETS_NONE;
    for (uint32_t run = 0; run < runs; run++) {
        if (!selected[run] || values->runs[run].value_count == 0) {
            continue;
        }
        first_run = ETS_MIN(first_run, run);
        const ets_track *track = ets_track_of_run(values->analysis, run);
        tensors.has_made_up_inputs |= ets_same_text(ets_track_attribute(track, "inputs"), "made up");
        ets_arena *scratch = ets_arena_open_child(arena);
        bool has_room = tensors.run_count++ < MOST_KEPT_RUNS && tensors.value_count < KEPT_VALUES;
        note_run(&tensors, divergence,
                 has_room ? keep_run(arena, &tensors, run) : ets_examined_run(scratch, &tensors, run),
                 leaders);
        ets_arena_close(scratch);
    }
    keep_findings(arena, &tensors, leaders, first_run);
    return tensors;
}
