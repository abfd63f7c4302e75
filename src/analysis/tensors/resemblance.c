#include "analysis/tensors/resemblance.h"

#include <math.h>

#include "analysis/labels/describe.h"
#include "analysis/numerics/channels.h"

enum {
    FEWEST_ELEMENTS = 4, /* Fewer could match by chance. */
    HIGHEST_RANK = 5,    /* Every order of the dimensions is tried, and this rank has 120. */
    SAMPLES = 4096,      /* An order is checked on this many elements, spread over the tensor. */
    MOST_FITTED_CHANNELS = 4,
};

/* The error that is allowed, as a fraction of the tensor's magnitude. It is more than rounding to half
 * precision, or to an image's 8 bits, leaves. */
#define TOLERANCE 0.01

/* ---- Another layout ---- */

typedef struct layout {
    int64_t order[HIGHEST_RANK]; /* The baseline's dimensions, as they lie in the other's memory. */
    uint32_t reversed;           /* One that runs backward, or ETS_NONE. */
} layout;

static bool matches_layout(const ets_elements *actual, const ets_elements *reference, const layout *tried,
                           double tolerance) {
    const ets_shape *shape = &reference->shape;
    size_t samples = ETS_MIN(actual->count, (size_t)SAMPLES);
    for (size_t sample = 0; sample < samples; sample++) {
        /* A large prime step keeps the samples from falling in line with any dimension. */
        size_t at =
            samples == actual->count ? sample : (size_t)(sample * UINT64_C(2654435761) % actual->count);
        size_t indices[HIGHEST_RANK] = {0}, rest = at, from = 0;
        for (uint32_t i = shape->rank; i-- > 0;) {
            size_t size = (size_t)shape->sizes[tried->order[i]];
            indices[tried->order[i]] =
                tried->order[i] == tried->reversed ? size - 1 - rest % size : rest % size;
            rest /= size;
        }
        for (uint32_t i = 0; i < shape->rank; i++) {
            from = from * (size_t)shape->sizes[i] + indices[i];
        }
        double ours, theirs;
        ets_read_elements(actual, at, 1, &ours);
        ets_read_elements(reference, from, 1, &theirs);
        if (!(fabs(ours - theirs) <= tolerance)) {
            return false;
        }
    }
    return true;
}

/* The `number`th of a rank's orders, of which 0 is the usual one. False if there are not so many. */
static bool choose_order(layout *chosen, uint32_t rank, size_t number) {
    for (uint32_t i = rank; i-- > 0;) {
        chosen->order[i] = (int64_t)(number % (rank - i));
        number /= rank - i;
        for (uint32_t j = i + 1; j < rank; j++) {
            chosen->order[j] += chosen->order[j] >= chosen->order[i];
        }
    }
    return number == 0;
}

static ets_resemblance name_order(ets_arena *arena, const layout *found, uint32_t rank) {
    static const int64_t channels_last[] = {0, 2, 3, 1}, channels_first[] = {0, 3, 1, 2};
    const char *order = ets_describe_shape(arena, &(ets_shape){found->order, rank});
    const char *known =
        rank != 4                                                          ? ""
        : memcmp(found->order, channels_last, sizeof channels_last) == 0   ? "NHWC was read as NCHW, so "
        : memcmp(found->order, channels_first, sizeof channels_first) == 0 ? "NCHW was read as NHWC, so "
                                                                           : "";
    return (ets_resemblance){
        "layout",
        ets_format(
            arena,
            "the same values in another order: %sits memory holds the baseline's dimensions in the order %s",
            known, order),
        "Lay the input out in memory as the model was exported to take it."};
}

static ets_resemblance find_layout(ets_arena *arena, const ets_elements *actual,
                                   const ets_elements *reference, double tolerance) {
    uint32_t rank = reference->shape.rank;
    layout tried = {.reversed = ETS_NONE};
    choose_order(&tried, rank, 0);
    if (matches_layout(actual, reference, &tried, tolerance)) {
        return (ets_resemblance){0}; /* They differ too little for an order to explain it. */
    }
    for (tried.reversed = 0; tried.reversed < rank; tried.reversed++) {
        if (matches_layout(actual, reference, &tried, tolerance)) {
            return (ets_resemblance){
                "layout",
                ets_format(arena, "the same values in another order: dimension %u is reversed%s",
                           tried.reversed,
                           reference->shape.sizes[tried.reversed] == 3 ? ", as when BGR is read as RGB" : ""),
                "Reverse that dimension of the input."};
        }
    }
    tried.reversed = ETS_NONE;
    for (size_t number = 1; choose_order(&tried, rank, number); number++) {
        if (matches_layout(actual, reference, &tried, tolerance)) {
            return name_order(arena, &tried, rank);
        }
    }
    return (ets_resemblance){0};
}

/* ---- Another scale or offset ---- */

/* Fits a line by least squares. NULL unless it leaves only rounding, and explains nearly all of the error. */
static const char *fit_line(ets_arena *arena, const ets_channel *sums) {
    double mean = sums->total / sums->count, reference_mean = sums->reference_total / sums->count;
    double spread = sums->power - mean * sums->total;
    double reference_spread = sums->reference_power - reference_mean * sums->reference_total;
    double covariance = sums->product - mean * sums->reference_total;
    double scale = covariance / reference_spread, offset = mean - scale * reference_mean;
    double residue = spread - scale * covariance,
           most = TOLERANCE * TOLERANCE * fmin(spread, sums->error_power);
    if (sums->count < (double)FEWEST_ELEMENTS || sums->min == sums->max ||
        !(reference_spread > 0 && residue < most)) {
        return NULL;
    }
    /* A term is left out if it explains no more than rounding does. */
    bool has_offset = offset * offset * sums->count > most;
    bool has_scale = !has_offset || (scale - 1) * (scale - 1) * reference_spread > most;
    return ets_format(arena, "%s%s%s", has_scale ? ets_format(arena, "times %.4g", scale) : "",
                      has_scale && has_offset ? " " : "",
                      has_offset ? ets_format(arena, "%s %.4g", offset < 0 ? "minus" : "plus", fabs(offset))
                                 : "");
}

static const char *fit_channels(ets_arena *arena, const ets_elements *actual, const ets_elements *reference,
                                uint32_t dimension) {
    if (actual->shape.sizes[dimension] > MOST_FITTED_CHANNELS) {
        return NULL;
    }
    ets_channels channels = ets_sum_channels(arena, actual, reference, dimension);
    ets_texts lines = {0};
    for (size_t i = 0; i < channels.count; i++) {
        const char *line = fit_line(arena, &channels.items[i]);
        if (!line) {
            return NULL;
        }
        ets_add_text(arena, &lines, "%s in channel %zu", line, i);
    }
    return ets_join(arena, lines.items, lines.count, ", ");
}

ets_resemblance ets_find_resemblance(ets_arena *arena, const ets_elements *actual,
                                     const ets_elements *reference) {
    if (actual->count < FEWEST_ELEMENTS) {
        return (ets_resemblance){0};
    }
    const ets_channel *whole = ets_sum_channels(arena, actual, reference, ETS_NONE).items;
    const char *line = fit_line(arena, whole);
    uint32_t dimensions[2];
    for (size_t i = ets_channel_dimensions(&actual->shape, dimensions); i-- > 0 && !line;) {
        line = fit_channels(arena, actual, reference, dimensions[i]);
    }
    if (line) {
        return (ets_resemblance){"scale_or_offset", ets_format(arena, "the baseline's values %s", line),
                                 "Normalise the input on the device as it is normalised in Python."};
    }
    /* An order does not change the power, which rules out most tensors before any is tried. */
    bool may_be_reordered = reference->shape.rank <= HIGHEST_RANK &&
                            fabs(whole->power - whole->reference_power) <= TOLERANCE * whole->reference_power;
    return may_be_reordered ? find_layout(arena, actual, reference, TOLERANCE * (whole->max - whole->min))
                            : (ets_resemblance){0};
}
