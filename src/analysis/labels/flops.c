#include "analysis/labels/flops.h"

#include <math.h>

#include "analysis/labels/operator_name.h"

/* Each of these gives the multiply-adds behind one element of the output, or 0. */
typedef double depth_fn(const ets_shape *inputs, size_t count, const ets_shape *output);

static double from_end(const ets_shape *shape, uint32_t offset) {
    return shape->rank > offset ? (double)shape->sizes[shape->rank - 1 - offset] : 0;
}

static double product(const ets_shape *inputs, size_t count, const ets_shape *output) {
    (void)output;
    return count >= 2 ? from_end(&inputs[0], 0) : 0;
}

static double product_after_bias(const ets_shape *inputs, size_t count, const ets_shape *output) {
    return count ? product(inputs + 1, count - 1, output) : 0;
}

/* A weight is [out, in / groups, ...] or, transposed, [in, out / groups, ...]. */
static double filter_size(const ets_shape *weight) {
    return weight->rank >= 3 && weight->sizes[0] > 0
               ? (double)ets_shape_elements(weight) / (double)weight->sizes[0]
               : 0;
}

static double convolution(const ets_shape *inputs, size_t count, const ets_shape *output) {
    (void)output;
    return count >= 2 ? filter_size(&inputs[1]) : 0;
}

/* Here the filter is applied once for each element of the input. */
static double transposed_convolution(const ets_shape *inputs, size_t count, const ets_shape *output) {
    double work = count >= 2 ? filter_size(&inputs[1]) * (double)ets_shape_elements(&inputs[0]) : 0;
    return work / (double)ets_shape_elements(output);
}

/* Queries, keys and values are [..., length, width]. Scores and their weighted sum both count. */
static double attention(const ets_shape *inputs, size_t count, const ets_shape *output) {
    if (count < 3 || from_end(output, 0) == 0) {
        return 0;
    }
    return from_end(&inputs[1], 1) * (from_end(&inputs[0], 0) / from_end(output, 0) + 1);
}

/* The attention kernels that keep a cache are not here: their work depends on the position reached. */
static const struct {
    const char *name;
    depth_fn *depth;
} operators[] = {
    {"mm", product},
    {"bmm", product},
    {"matmul", product},
    {"linear", product},
    {"addmm", product_after_bias},
    {"baddbmm", product_after_bias},
    {"convolution", convolution},
    {"conv1d", convolution},
    {"conv2d", convolution},
    {"conv3d", convolution},
    {ETS_TRANSPOSED_CONVOLUTION, transposed_convolution},
    {"scaled_dot_product_attention", attention},
    {"_scaled_dot_product_flash_attention_for_cpu", attention},
};

static bool is_known(const ets_shape *shape) {
    return !shape->dynamic && ets_shape_elements(shape) > 0;
}

double ets_count_flops(const char *name, const ets_shape *inputs, size_t input_count,
                       const ets_shape *output) {
    bool known = output && is_known(output);
    for (size_t i = 0; i < input_count; i++) {
        known = known && is_known(&inputs[i]);
    }
    for (size_t i = 0; known && i < ETS_COUNT(operators); i++) {
        if (ets_same_operator(name, operators[i].name)) {
            return round(2 * operators[i].depth(inputs, input_count, output) *
                         (double)ets_shape_elements(output));
        }
    }
    return 0;
}
