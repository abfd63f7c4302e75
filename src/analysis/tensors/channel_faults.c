#include "analysis/tensors/channel_faults.h"

#include <math.h>

#include "analysis/numerics/channels.h"

enum {
    FEWEST_CHANNELS = 4, /* Among fewer, none is an outlier. */
    /* With fewer elements than these, a channel may be constant, or have a low SNR, by chance. */
    FEWEST_TO_BE_CONSTANT = 4,
    FEWEST_TO_BE_NOISE = 16,
};

#define OUTLIER_RATIO 8.0    /* The other channels then lose 3 of their bits. */
#define LOST_POWER_RATIO 2.0 /* An SNR of 3 dB. */
/* A channel with less than this share of the tensor's mean power may hold nothing but rounding errors. */
#define NEGLIGIBLE_POWER 1e-8

/* A quantiser's range always includes 0. */
static double range_without(ets_channels channels, size_t left_out) {
    double low = 0, high = 0;
    for (size_t i = 0; i < channels.count; i++) {
        if (i != left_out) {
            low = fmin(low, channels.items[i].min);
            high = fmax(high, channels.items[i].max);
        }
    }
    return high - low;
}

static ets_outlier find_outlier_along(ets_arena *arena, const ets_elements *elements, double step,
                                      uint32_t dimension) {
    ets_channels channels = ets_sum_channels(arena, elements, elements, dimension);
    uint32_t largest = 0;
    for (uint32_t i = 0; i < channels.count; i++) {
        largest =
            channels.items[i].largest_reference > channels.items[largest].largest_reference ? i : largest;
    }
    /* If the others were all rounded to 0, their range was at most one step. */
    double rest = fmax(range_without(channels, largest), step);
    double ratio = range_without(channels, SIZE_MAX) / rest;
    bool is_outlier = channels.count >= FEWEST_CHANNELS && ratio >= OUTLIER_RATIO;
    return is_outlier ? (ets_outlier){ratio, dimension, largest} : (ets_outlier){0};
}

ets_outlier ets_find_outlier(ets_arena *arena, const ets_elements *elements, double step) {
    ets_arena *scratch = ets_arena_open_child(arena);
    uint32_t dimensions[2];
    ets_outlier worst = {0};
    for (size_t i = ets_channel_dimensions(&elements->shape, dimensions); i-- > 0;) {
        ets_outlier found = find_outlier_along(scratch, elements, step, dimensions[i]);
        worst = found.ratio > worst.ratio ? found : worst;
    }
    ets_arena_close(scratch);
    return worst;
}

/* A channel that is mostly 0 in the baseline too, as many are after a ReLU, has little to lose. */
static bool is_lost(const ets_channel *channel, double mean_power, double atol) {
    if (channel->reference_power >= LOST_POWER_RATIO * channel->error_power ||
        channel->largest_error <= atol || 2 * channel->nonzero_references < channel->count) {
        return false;
    }
    return channel->min == channel->max ? channel->count >= (double)FEWEST_TO_BE_CONSTANT
                                        : channel->count >= (double)FEWEST_TO_BE_NOISE &&
                                              channel->reference_power > NEGLIGIBLE_POWER * mean_power;
}

static ets_lost_channels find_lost_along(ets_arena *arena, ets_channels channels, uint32_t dimension,
                                         double atol) {
    double mean_power = 0;
    for (size_t i = 0; i < channels.count; i++) {
        mean_power += channels.items[i].reference_power / (double)channels.count;
    }
    ets_lost_channels lost = {.dimension = dimension, .are_zero = true};
    for (uint32_t i = 0; i < channels.count; i++) {
        const ets_channel *channel = &channels.items[i];
        if (is_lost(channel, mean_power, atol)) {
            ETS_PUSH(arena, lost.channels, i);
            lost.are_zero &= channel->min == 0 && channel->max == 0;
            lost.largest_reference = fmax(lost.largest_reference, channel->largest_reference);
        }
    }
    return lost;
}

ets_lost_channels ets_find_lost_channels(ets_arena *arena, const ets_elements *actual,
                                         const ets_elements *reference, double atol) {
    ets_arena *scratch = ets_arena_open_child(arena);
    uint32_t dimensions[2];
    ets_lost_channels lost = {0};
    size_t count = ets_channel_dimensions(&actual->shape, dimensions);
    for (size_t i = 0; i < count && lost.channels.count == 0; i++) {
        lost = find_lost_along(arena, ets_sum_channels(scratch, actual, reference, dimensions[i]),
                               dimensions[i], atol);
    }
    ets_arena_close(scratch);
    return lost;
}
