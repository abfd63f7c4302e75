#include "analysis/numerics/numerics.h"

#include <math.h>

#include "analysis/numerics/sums.h"

enum {
    DECODED_BLOCK = 1024,
    IN_PLACE_BLOCK = 16 * DECODED_BLOCK,
};

typedef struct tally {
    ets_sums sums;
    uint64_t nan_count, infinity_count, mismatches;
} tally;

static bool agree(double actual, double reference) {
    return actual == reference || (isnan(actual) && isnan(reference));
}

/* The slow way, for a block with values that are not finite. */
static void tally_each(tally *all, const double *actual, const double *reference, size_t count) {
    for (size_t i = 0; i < count; i++) {
        all->nan_count += isnan(actual[i]) != 0;
        all->infinity_count += isinf(actual[i]) != 0;
        all->mismatches +=
            !(isfinite(actual[i]) && isfinite(reference[i])) && !agree(actual[i], reference[i]);
        if (isfinite(actual[i])) {
            ets_sums one = ets_sum_block_plainly(&actual[i], &reference[i], 1, true);
            ets_add_sums(&all->sums, &one);
        }
    }
}

static bool tally_finite(tally *all, const void *actual, const void *reference, size_t count, bool wide) {
    ets_sums block = ets_sum_block(actual, reference, count, wide);
    if (isfinite(block.error_power)) {
        ets_add_sums(&all->sums, &block);
    }
    return isfinite(block.error_power);
}

/* A double cannot tell neighbours past 2^53 apart, so 64-bit integers are subtracted as they are. */
static void tally_long_errors(ets_sums *sums, const ets_elements *actual, const ets_elements *reference) {
    uint64_t bias = actual->shape.type == ETS_INT64 ? UINT64_C(1) << 63 : 0;
    sums->error_power = sums->largest_error = 0;
    for (size_t i = 0; i < actual->count; i++) {
        uint64_t a = 0, r = 0;
        ets_copy_elements(actual, i, 1, &a);
        ets_copy_elements(reference, i, 1, &r);
        double error = (double)((a ^ bias) > (r ^ bias) ? a - r : r - a);
        sums->error_power += error * error;
        sums->largest_error = ETS_MAX(sums->largest_error, error);
    }
}

static void tally_decoded(tally *all, const ets_elements *actual, const ets_elements *reference, size_t first,
                          size_t end) {
    double decoded[2][DECODED_BLOCK];
    const double *references = decoded[reference != actual];
    for (; first < end; first += DECODED_BLOCK) {
        size_t count = ETS_MIN(end - first, (size_t)DECODED_BLOCK);
        ets_read_elements(actual, first, count, decoded[0]);
        if (reference != actual) {
            ets_read_elements(reference, first, count, decoded[1]);
        }
        if (!tally_finite(all, decoded[0], references, count, true)) {
            tally_each(all, decoded[0], references, count);
        }
    }
}

static bool is_plain_float(const ets_elements *elements) {
    return elements->shape.type == ETS_FLOAT32 && !elements->strides && elements->scale == 0;
}

static tally tally_all(const ets_elements *actual, const ets_elements *reference) {
    tally all = {.sums = ets_no_sums()};
    bool in_place = is_plain_float(actual) && is_plain_float(reference);
    for (size_t first = 0; first < actual->count; first += IN_PLACE_BLOCK) {
        size_t count = ETS_MIN(actual->count - first, (size_t)IN_PLACE_BLOCK), offset = first * sizeof(float);
        if (!in_place ||
            !tally_finite(&all, actual->bytes.data + offset, reference->bytes.data + offset, count, false)) {
            tally_decoded(&all, actual, reference, first, first + count);
        }
        ets_release_elements(actual, first, count);
        if (reference != actual) {
            ets_release_elements(reference, first, count);
        }
    }
    return all;
}

static ets_tensor_statistics statistics_of(const tally *all, size_t count) {
    uint64_t finite = count - all->nan_count - all->infinity_count;
    if (finite == 0) {
        return (ets_tensor_statistics){NAN, NAN, NAN, all->nan_count, all->infinity_count};
    }
    return (ets_tensor_statistics){all->sums.min, all->sums.max, all->sums.total / (double)finite,
                                   all->nan_count, all->infinity_count};
}

ets_tensor_statistics ets_summarise_tensor(const ets_elements *elements) {
    ets_elements in_memory_order = *elements;
    if (elements->dense) {
        in_memory_order.strides = NULL;
    }
    tally all = tally_all(&in_memory_order, &in_memory_order);
    return statistics_of(&all, elements->count);
}

static bool have_one_dense_layout(const ets_elements *a, const ets_elements *b) {
    bool same = a->strides && b->strides && a->dense && b->dense && ets_same_sizes(&a->shape, &b->shape);
    for (uint32_t i = 0; same && i < a->shape.rank; i++) {
        same = a->shape.sizes[i] == 1 || a->strides[i] == b->strides[i];
    }
    return same;
}

static bool are_long_integers(const ets_elements *a, const ets_elements *b, const ets_sums *sums) {
    return (a->shape.type == ETS_INT64 || a->shape.type == ETS_UINT64) && a->shape.type == b->shape.type &&
           a->scale == 0 && b->scale == 0 && ETS_MAX(-sums->min, sums->max) >= 0x1p53;
}

ets_difference ets_compare_tensors(const ets_elements *actual, const ets_elements *reference) {
    ets_elements a = *actual, r = *reference;
    if (have_one_dense_layout(actual, reference)) {
        a.strides = r.strides = NULL;
    }
    tally all = tally_all(&a, &r);
    ets_sums *sums = &all.sums;
    ets_difference difference = {NAN, NAN, NAN, NAN, all.mismatches, statistics_of(&all, a.count)};
    if (all.mismatches > 0) {
        return difference;
    }
    if (are_long_integers(&a, &r, sums)) {
        tally_long_errors(sums, &a, &r);
    }
    uint64_t compared = a.count - all.nan_count - all.infinity_count;
    double norms = sqrt(sums->actual_power) * sqrt(sums->reference_power);
    difference.mse = compared ? sums->error_power / (double)compared : 0;
    difference.snr =
        sums->largest_error == 0 ? INFINITY : 10 * log10(sums->reference_power / sums->error_power);
    difference.cosine = norms > 0 && isfinite(norms) ? fmax(-1, fmin(1, sums->product / norms)) : NAN;
    difference.largest = sums->largest_error;
    return difference;
}

static bool is_close(double actual, double reference, double rtol, double atol) {
    if (!isfinite(actual) || !isfinite(reference)) {
        return agree(actual, reference);
    }
    return fabs(actual - reference) <= atol + rtol * fabs(reference);
}

ets_closeness ets_check_close(const ets_elements *actual, const ets_elements *reference, double rtol,
                              double atol) {
    ets_closeness closeness = {0};
    double a[DECODED_BLOCK], r[DECODED_BLOCK];
    for (size_t first = 0; first < actual->count; first += DECODED_BLOCK) {
        size_t count = ETS_MIN(actual->count - first, (size_t)DECODED_BLOCK);
        ets_read_elements(actual, first, count, a);
        ets_read_elements(reference, first, count, r);
        for (size_t i = 0; i < count; i++) {
            if (!is_close(a[i], r[i], rtol, atol) && closeness.outside++ == 0) {
                closeness = (ets_closeness){1, first + i, a[i], r[i]};
            }
        }
    }
    return closeness;
}
