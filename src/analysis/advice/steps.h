/* A workload as the rules see it: a list of steps, each a kernel, a delegate's kernel or a delegate call. */
#ifndef ETS_ANALYSIS_ADVICE_STEPS_H
#define ETS_ANALYSIS_ADVICE_STEPS_H

#include "analysis/advice/advice.h"

typedef enum ets_step_kind {
    ETS_STEP_KERNEL,        /* Outside any delegate. */
    ETS_STEP_DELEGATED,     /* Inside a delegate. */
    ETS_STEP_DELEGATE_CALL, /* What a call takes beyond its own steps, which it follows. */
} ets_step_kind;

typedef struct ets_step {
    ets_step_kind kind;
    const ets_cost *cost;
    const ets_label *label;
    const ets_instruction *instruction; /* NULL without a program. */
    /* The ATen operator that it computes, without namespace or overload, as "expand_copy"; "" if unknown. */
    const char *op;
    /* Never NULL: one that is unknown has no type and no dimensions. A dynamic one has its bounds. */
    const ets_shape *first, *second, *result;
    double time;       /* Measured, or roughly estimated for a program that was not run. */
    bool is_explained; /* A rule has found why it is slow. */
    size_t finding;    /* The number of the last finding that counted its time. */
} ets_step;

typedef ETS_LIST(ets_step) ets_steps;

/* What the program was exported for, which decides what advice fits. */
typedef enum ets_target {
    ETS_TARGET_XNNPACK,
    ETS_TARGET_UNDELEGATED, /* Nothing is delegated, and nothing shows that XNNPACK could not be used. */
    ETS_TARGET_OTHER_BACKEND,
    ETS_TARGET_EMBEDDED, /* A microcontroller or a DSP, whose fast path is its own kernels. */
} ets_target;

/* In the order of their instructions. The framework's own time makes no step. */
ets_steps ets_list_steps(ets_arena *arena, const ets_workload *workload);

ets_target ets_find_target(const ets_workload *workload, ets_steps steps);

/* Whether the step's operator is one of `names`, which are separated by spaces. */
bool ets_step_is(const ets_step *step, const char *names);

/* The same, and it runs outside any delegate. */
bool ets_is_kernel(const ets_step *step, const char *names);

/* Whether it only copies or rearranges elements. */
bool ets_only_moves(const ets_step *step);

/* Whether it is a change of layout that the backend added. */
bool ets_is_added_transpose(const ets_step *step);

enum {
    ETS_MOST_DEPTHWISE_TAPS = 25
};

/* Whether it is a depthwise convolution whose filter is too large for XNNPACK's depthwise kernels. */
bool ets_is_large_depthwise(const ets_step *step);

/* The size of a dimension, counted from the end if negative. 0 if there is no such dimension. */
int64_t ets_size_at(const ets_shape *shape, int dimension);

/* The first input may be only a mask, an index or a bias. */
const ets_shape *ets_largest_input(const ets_step *step);

/* A kernel's argument, by its place in the operator's schema. Of kind ETS_PLAN_OTHER if it is unknown. */
const ets_plan_value *ets_step_argument(const ets_workload *workload, const ets_step *step, size_t place);

/* A linear layer, as a kernel or a delegate computes it. */
typedef struct ets_linear {
    const ets_shape *weights;
    double features_in, features_out;
    /* How many rows of input one call multiplies. NaN if that is dynamic and the trace does not say. */
    double rows;
} ets_linear;

/* False if the step is not a linear layer with known shapes. */
bool ets_read_linear(const ets_step *step, ets_linear *linear);

/* How many times as long the layer took as reading its weights once would. NaN if it was not timed. */
double ets_passes_over_weights(const ets_workload *workload, const ets_step *step, const ets_linear *linear);

#endif
