/* The parts of ets_check_program, which check.c calls in this order. */
#ifndef ETS_ANALYSIS_CHECK_STAGES_H
#define ETS_ANALYSIS_CHECK_STAGES_H

#include "analysis/check/check.h"

/* What the methods of one program share while they are checked. */
typedef struct ets_checker {
    ets_arena *arena;
    ets_check *check;
    ets_weight_finder *weights;
    size_t nodes_left; /* How many more nodes may be read from payloads, which many calls may share. */
} ets_checker;

/* Fills the method's costs, partitions and FLOPs, and tells the weight finder of the weights that they use.
 * Returns NULL, or the reason why the ETRecord cannot be this method's. */
const char *ets_list_costs(ets_checker *checker, ets_checked_method *checked);

/* Groups the costs by operator and by module. */
void ets_sum_costs(ets_arena *arena, ets_checked_method *checked);

/* Fills the inputs, outputs, state and planned memory. */
void ets_read_interface(ets_arena *arena, ets_checked_method *checked);

/* Gives the advice that needs no times. */
void ets_advise_on_program(ets_arena *arena, ets_check *check);

#endif
