/* Which of a baseline's slots each slot of a method is to be compared with. */
#ifndef ETS_ANALYSIS_TENSORS_SLOT_PAIRS_H
#define ETS_ANALYSIS_TENSORS_SLOT_PAIRS_H

#include "analysis/tensors/values.h"

typedef enum ets_slot_pairing {
    ETS_PAIRED_BY_INSTRUCTION, /* Both ran the same instructions. */
    ETS_PAIRED_BY_GRAPH,       /* Different exports, through their ETRecords. */
    ETS_PAIRED_BY_RESULT, /* Different exports, and an ETRecord is missing: only the program's outputs. */
} ets_slot_pairing;

/* A slot's nearest compared ancestors are followed up to this many. */
enum {
    ETS_MAX_SLOT_INPUTS = 8
};

typedef struct ets_slot_pair {
    uint32_t baseline;  /* ETS_NONE if it has none. */
    bool is_reshaped;   /* One is a view of the other, so their sizes need not agree. */
    ets_indices inputs; /* The nearest slots with a pair that this one was computed from. */
} ets_slot_pair;

/* Fills the entries of `pairs`, which has one for each of `values`' slots, that belong to `group`. */
ets_slot_pairing ets_pair_slots(ets_arena *arena, const ets_values *values, uint32_t group,
                                const ets_values *baseline, uint32_t baseline_group, ets_slot_pair *pairs);

#endif
