/* One method of a program, for program.c. */
#ifndef ETS_FORMATS_PROGRAM_PROGRAM_PLAN_H
#define ETS_FORMATS_PROGRAM_PROGRAM_PLAN_H

#include "formats/program/program.h"
#include "formats/program/segments.h"

/* Tensors' values, which lie at offsets within one segment. */
typedef struct ets_subsegments {
    ets_bytes segment;
    ets_flat_vector offsets;
} ets_subsegments;

/* Where a delegate's payload or a tensor's value may be. */
typedef struct ets_program_data {
    ets_blobs inline_payloads, segments;
    ets_blobs inline_constants; /* Old programs have these in place of `constants`. */
    ets_subsegments constants;
    ETS_LIST(ets_subsegments) initial_values;
    bool *is_payload; /* For each segment; set as delegates refer to it. */
} ets_program_data;

/* A fault goes to `stored`'s buffer, and leaves the plan unfit for use. */
ets_plan ets_read_plan(ets_arena *arena, ets_flat_table stored, const ets_program_data *data);

#endif
