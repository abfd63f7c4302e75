/* What quantising a tensor with one scale does to its channels, which its overall SNR does not show. */
#ifndef ETS_ANALYSIS_TENSORS_CHANNEL_FAULTS_H
#define ETS_ANALYSIS_TENSORS_CHANNEL_FAULTS_H

#include "analysis/numerics/elements.h"

/* A channel whose values are so much larger than all others' that it alone sets the tensor's scale. */
typedef struct ets_outlier {
    double ratio; /* The tensor's range over what it would be without the channel; 0 if there is none. */
    uint32_t dimension, channel;
} ets_outlier;

/* Channels in which the error is about as large as the baseline's values. */
typedef struct ets_lost_channels {
    ets_indices channels; /* Empty if there are none. */
    uint32_t dimension;
    bool are_zero;            /* All their elements are 0. */
    double largest_reference; /* The baseline's largest absolute value in them. */
} ets_lost_channels;

/* `step` is the one that the elements were rounded to. */
ets_outlier ets_find_outlier(ets_arena *arena, const ets_elements *elements, double step);

/* A channel that is nowhere off by more than `atol` is not lost. */
ets_lost_channels ets_find_lost_channels(ets_arena *arena, const ets_elements *actual,
                                         const ets_elements *reference, double atol);

#endif
