/* Sums for each channel of a tensor, which show what its overall statistics hide. */
#ifndef ETS_ANALYSIS_NUMERICS_CHANNELS_H
#define ETS_ANALYSIS_NUMERICS_CHANNELS_H

#include "analysis/numerics/elements.h"

enum {
    ETS_MAX_CHANNELS = 1 << 16
};

/* Of the elements that are finite in both tensors. */
typedef struct ets_channel {
    double count, nonzero_references;
    double min, max, largest_reference, largest_error; /* The last two are absolute. */
    double total, reference_total;
    double power, reference_power, product, error_power;
} ets_channel;

typedef ETS_LIST(ets_channel) ets_channels;

/* The dimensions that may be a tensor's channels: 1, as in an image, and the last, as in a sequence. Returns
 * how many there are, leaving out those with fewer than 2 channels or more than ETS_MAX_CHANNELS. */
size_t ets_channel_dimensions(const ets_shape *shape, uint32_t dimensions[2]);

/* `dimension` is one of those, or ETS_NONE to take the whole tensor as one channel. `reference` has as many
 * elements as `actual`, and may be the same tensor. */
ets_channels ets_sum_channels(ets_arena *arena, const ets_elements *actual, const ets_elements *reference,
                              uint32_t dimension);

#endif
