#include "analysis/numerics/channels.h"

#include <math.h>

enum {
    BLOCK = 1024
};

size_t ets_channel_dimensions(const ets_shape *shape, uint32_t dimensions[2]) {
    size_t count = 0;
    for (uint32_t i = 1; i < shape->rank && ets_shape_elements(shape) > 0; i++) {
        if ((i == 1 || i + 1 == shape->rank) && shape->sizes[i] >= 2 && shape->sizes[i] <= ETS_MAX_CHANNELS) {
            dimensions[count++] = i;
        }
    }
    return count;
}

static inline void add_element(ets_channel *channel, double actual, double reference) {
    double error = fabs(actual - reference);
    if (!isfinite(error)) {
        return;
    }
    channel->count++;
    channel->nonzero_references += reference != 0;
    channel->min = ETS_MIN(channel->min, actual);
    channel->max = ETS_MAX(channel->max, actual);
    channel->largest_reference = ETS_MAX(channel->largest_reference, fabs(reference));
    channel->largest_error = ETS_MAX(channel->largest_error, error);
    channel->total += actual;
    channel->reference_total += reference;
    channel->power += actual * actual;
    channel->reference_power += reference * reference;
    channel->product += actual * reference;
    channel->error_power += error * error;
}

ets_channels ets_sum_channels(ets_arena *arena, const ets_elements *actual, const ets_elements *reference,
                              uint32_t dimension) {
    size_t count = dimension == ETS_NONE ? 1 : (size_t)actual->shape.sizes[dimension];
    ets_channels channels = {ETS_NEW(arena, ets_channel, count), count, count};
    for (size_t i = 0; i < count; i++) {
        channels.items[i] = (ets_channel){.min = INFINITY, .max = -INFINITY};
    }
    /* In row-major order, `stretch` elements in a row are of one channel. */
    size_t stretch = 1, used = 0, channel = 0;
    for (uint32_t i = actual->shape.rank; dimension != ETS_NONE && --i > dimension;) {
        stretch *= (size_t)actual->shape.sizes[i];
    }
    double decoded[2][BLOCK];
    const double *references = decoded[reference != actual];
    for (size_t first = 0; first < actual->count; first += BLOCK) {
        size_t size = ETS_MIN(actual->count - first, (size_t)BLOCK);
        ets_read_elements(actual, first, size, decoded[0]);
        ets_release_elements(actual, first, size);
        if (reference != actual) {
            ets_read_elements(reference, first, size, decoded[1]);
            ets_release_elements(reference, first, size);
        }
        for (size_t i = 0; i < size; i++) {
            add_element(&channels.items[channel], decoded[0][i], references[i]);
            if (++used == stretch) {
                used = 0;
                channel = channel + 1 == count ? 0 : channel + 1;
            }
        }
    }
    return channels;
}
