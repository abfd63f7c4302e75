/* Aligns what a delegate ran with what it was given to run, when both are in the same order but either has
 * items that the other lacks. This is an edit distance. The caller says what each move costs, and is told of
 * every alignment of the least cost, so that it can refuse to label an event on which they disagree. */
#ifndef ETS_ANALYSIS_BACKENDS_ALIGNMENT_H
#define ETS_ANALYSIS_BACKENDS_ALIGNMENT_H

#include <stdbool.h>

#include "base/list.h"

enum {
    ETS_IMPOSSIBLE_MOVE = UINT16_MAX,
    ETS_MAX_ALIGNMENT_STATES = 1 << 26, /* Each takes three bytes. */
};

/* The costs of the three moves from an event and a step. */
typedef struct ets_moves {
    uint32_t pair, skip_event, skip_step;
} ets_moves;

typedef struct ets_alignment_problem {
    size_t event_count, step_count;
    size_t lag;              /* The most events that an alignment may leave out. */
    uint32_t tolerated_cost; /* Below ETS_IMPOSSIBLE_MOVE. */
    void *context;
    /* Either index may be its count, and the costs of the moves that need that item are then ignored. */
    ets_moves (*costs)(const void *context, size_t event, size_t step);
    /* Some cheapest alignment pairs the two, or leaves the event out if `step` is ETS_NONE. Events come in
     * order, and so do the steps of one event. */
    void (*found)(void *context, size_t event, size_t step);
} ets_alignment_problem;

/* Returns the least cost. If that is not tolerated, or the problem is too large, it returns
 * ETS_IMPOSSIBLE_MOVE and finds nothing. */
uint32_t ets_align(ets_arena *arena, const ets_alignment_problem *problem);

#endif
