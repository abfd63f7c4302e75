#include "analysis/labels/work.h"

#include <math.h>

#include "analysis/labels/operator_name.h"

/* ---- Formulas of shapes ---- */

static const ets_formula *times(ets_arena *arena, const ets_formula *a, const ets_formula *b) {
    return ets_combine(arena, a, ETS_FORMULA_MULTIPLY, b);
}

static const ets_formula *plus(ets_arena *arena, const ets_formula *a, const ets_formula *b) {
    return ets_combine(arena, a, ETS_FORMULA_ADD, b);
}

const ets_formula *ets_scale_formula(ets_arena *arena, const ets_formula *formula, double factor) {
    return times(arena, formula, ets_number_formula(arena, factor));
}

const ets_formula *ets_size_formula(ets_arena *arena, const ets_shape *shape, uint32_t dimension) {
    if (dimension >= shape->rank || (shape->dynamic && !shape->formulas)) {
        return NULL;
    }
    if (shape->formulas && shape->formulas[dimension]) {
        return shape->formulas[dimension];
    }
    return shape->sizes[dimension] < 0 ? NULL : ets_number_formula(arena, (double)shape->sizes[dimension]);
}

/* The product of the sizes from dimension `first` on. The fixed ones are multiplied out at once. */
static const ets_formula *product_of_sizes(ets_arena *arena, const ets_shape *shape, uint32_t first) {
    double fixed = shape->dynamic && !shape->formulas ? NAN : 1;
    for (uint32_t i = first; i < shape->rank; i++) {
        if (!shape->formulas || !shape->formulas[i]) {
            fixed *= shape->sizes[i] < 0 ? NAN : (double)shape->sizes[i];
        }
    }
    const ets_formula *product = ets_number_formula(arena, fixed);
    for (uint32_t i = first; shape->formulas && i < shape->rank; i++) {
        product = shape->formulas[i] ? times(arena, product, shape->formulas[i]) : product;
    }
    return product;
}

const ets_formula *ets_elements_formula(ets_arena *arena, const ets_shape *shape) {
    return product_of_sizes(arena, shape, 0);
}

const ets_formula *ets_bytes_formula(ets_arena *arena, const ets_shape *shape) {
    size_t size = ets_scalar_size(shape->type);
    return size ? ets_scale_formula(arena, ets_elements_formula(arena, shape), (double)size) : NULL;
}

/* ---- Multiply-adds ---- */

/* `inputs` begins at the first that is multiplied, and there are as many as the operator's entry needs. */
typedef const ets_formula *count_fn(ets_arena *arena, const ets_operation *operation,
                                    const ets_operand *inputs);

static const ets_formula *last_size(ets_arena *arena, const ets_operand *operand) {
    return ets_size_formula(arena, &operand->shape, operand->shape.rank - 1);
}

static const ets_formula *count_product(ets_arena *arena, const ets_operation *operation,
                                        const ets_operand *inputs) {
    return times(arena, ets_elements_formula(arena, &operation->outputs.items[0].shape),
                 last_size(arena, &inputs[0]));
}

/* A weight is [out, in / groups, ...], and all but its first dimension is used for each output element. A
 * transposed convolution's is [in, out / groups, ...], and the same holds for each input element. */
static const ets_formula *count_convolution(ets_arena *arena, const ets_operation *operation,
                                            const ets_operand *inputs) {
    const ets_operand *swept = operation->is_transposed ? &inputs[0] : &operation->outputs.items[0];
    const ets_formula *filter =
        inputs[1].shape.rank >= 3 ? product_of_sizes(arena, &inputs[1].shape, 1) : NULL;
    return times(arena, ets_elements_formula(arena, &swept->shape), filter);
}

/* The Cortex-M kernels keep these weights as [1, height, width, out]. */
static const ets_formula *count_depthwise(ets_arena *arena, const ets_operation *operation,
                                          const ets_operand *inputs) {
    const ets_formula *taps = ets_combine(arena, ets_elements_formula(arena, &inputs[1].shape),
                                          ETS_FORMULA_DIVIDE, last_size(arena, &inputs[1]));
    return times(arena, ets_elements_formula(arena, &operation->outputs.items[0].shape), taps);
}

/* Each element of the queries meets every key, and each element of the result sums as many values. */
static const ets_formula *count_attention_over(ets_arena *arena, const ets_operation *operation,
                                               const ets_formula *key_count) {
    const ets_formula *queries = ets_elements_formula(arena, &operation->inputs.items[0].shape);
    const ets_formula *results = ets_elements_formula(arena, &operation->outputs.items[0].shape);
    return times(arena, plus(arena, queries, results), key_count);
}

static const ets_formula *count_attention(ets_arena *arena, const ets_operation *operation,
                                          const ets_operand *inputs) {
    const ets_shape *keys = &inputs[1].shape;
    return count_attention_over(arena, operation, ets_size_formula(arena, keys, keys->rank - 2));
}

static uint32_t length_dimension(const ets_operation *operation) {
    return operation->has_heads_first ? 2 : 1;
}

static const ets_formula *count_cached_attention(ets_arena *arena, const ets_operation *operation,
                                                 const ets_operand *inputs) {
    return count_attention_over(arena, operation,
                                ets_size_formula(arena, &inputs[0].shape, length_dimension(operation)));
}

/* ---- Operators ---- */

typedef enum traffic_kind {
    WHOLE,   /* It reads all of every input. */
    NOTHING, /* It only looks at sizes, or makes a view. */
    GATHER,  /* It reads as many elements of its first input as it writes. */
    SCATTER, /* It copies one input into a part of another. */
    FILL,    /* It writes its result without reading an input's elements. */
} traffic_kind;

typedef struct operator_kind {
    const char *name;
    count_fn *count; /* NULL if it has no FLOPs. */
    uint8_t first;   /* The first input that `count` is given. For attention over a cache, the cached keys. */
    traffic_kind traffic;
    ets_attention_places attention;
} operator_kind;

static const operator_kind kinds[] = {
    {"mm", count_product},
    {"bmm", count_product},
    {"matmul", count_product},
    {"linear", count_product},
    {"mixed_mm", count_product},
    {"mixed_linear", count_product},
    {"addmm", count_product, 1},
    {"baddbmm", count_product, 1},
    {"convolution", count_convolution},
    {"conv1d", count_convolution},
    {"conv2d", count_convolution},
    {"conv3d", count_convolution},
    /* The kernels for microcontrollers and DSPs. */
    {"quantized_linear", count_product},
    {"quantized_fully_connected", count_product},
    {"quantized_batch_matmul", count_product},
    {"quantized_conv2d", count_convolution},
    {"quantized_conv2d_nchw", count_convolution},
    {"quantized_conv2d_nhwc", count_convolution},
    {"quantized_depthwise_conv2d", count_depthwise},
    {"quantized_depthwise_conv2d_nhwc", count_depthwise},
    /* Attention. */
    {"scaled_dot_product_attention", count_attention},
    {"_scaled_dot_product_flash_attention_for_cpu", count_attention},
    {"custom_sdpa", count_cached_attention, 1, .attention = {3, 4, ETS_NONE}},
    {"custom_quantized_sdpa", count_cached_attention, 1, .attention = {3, 4, 14}},
    {"sdpa_with_kv_cache", count_cached_attention, 3, .attention = {5, 7, ETS_NONE}},
    /* Operators that do not read all that they are given. */
    {"et_view", .traffic = NOTHING},
    {"sym_size", .traffic = NOTHING},
    {"sym_numel", .traffic = NOTHING},
    {"embedding", .traffic = GATHER},
    {"embedding_byte", .traffic = GATHER},
    {"embedding_4bit", .traffic = GATHER},
    {"embedding_2bit", .traffic = GATHER},
    {"gather", .traffic = GATHER},
    {"index", .traffic = GATHER},
    {"index_select", .traffic = GATHER},
    {"narrow_copy", .traffic = GATHER},
    {"select_copy", .traffic = GATHER},
    {"slice_copy", .traffic = GATHER},
    {"update_cache", .traffic = SCATTER},
    {"update_cache_with_indices", .traffic = SCATTER},
    {"full_like", .traffic = FILL},
};

static const operator_kind *find_kind(const char *name) {
    static const operator_kind ordinary = {0};
    ets_bytes base = ets_operator_base(name);
    for (size_t i = 0; i < ETS_COUNT(kinds); i++) {
        if (strncmp(kinds[i].name, (const char *)base.data, base.size) == 0 && !kinds[i].name[base.size]) {
            return &kinds[i];
        }
    }
    return &ordinary;
}

const ets_attention_places *ets_find_attention_places(const char *name) {
    const operator_kind *kind = find_kind(name);
    return kind->count == count_cached_attention ? &kind->attention : NULL;
}

/* Gives a cache the length that attention reads of it. Its stored size stays, as the upper bound. */
static void cut_to_context(ets_arena *arena, const ets_operation *operation, ets_shape *cache) {
    uint32_t dimension = length_dimension(operation);
    const ets_formula *context =
        plus(arena, operation->start, ets_size_formula(arena, &operation->inputs.items[0].shape, dimension));
    context = ets_combine(arena, context, ETS_FORMULA_MINIMUM, ets_size_formula(arena, cache, dimension));
    const ets_formula **formulas = context ? ETS_NEW(arena, const ets_formula *, cache->rank) : NULL;
    for (uint32_t i = 0; formulas && i < cache->rank; i++) {
        formulas[i] = i == dimension ? context : cache->formulas ? cache->formulas[i] : NULL;
    }
    cache->formulas = formulas;
    cache->dynamic = true;
}

static const ets_formula *total_bytes(ets_arena *arena, ets_operands operands) {
    const ets_formula *total = ets_number_formula(arena, 0);
    for (size_t i = 0; i < operands.count; i++) {
        total = plus(arena, total, ets_bytes_formula(arena, &operands.items[i].shape));
    }
    return total;
}

static const ets_formula *count_bytes(ets_arena *arena, const ets_operation *operation,
                                      traffic_kind traffic) {
    ets_operands inputs = operation->inputs;
    if (traffic == NOTHING || (traffic != WHOLE && !inputs.count) ||
        (traffic != SCATTER && !operation->outputs.count)) {
        return NULL;
    }
    if (traffic == SCATTER) {
        return ets_scale_formula(arena, ets_bytes_formula(arena, &inputs.items[0].shape), 2);
    }
    /* In place, only the indices and the values are read, and only the values are written. */
    if (ets_starts_with(ets_bare_operator(operation->name), "index_put_") && inputs.count > 1) {
        const ets_formula *written = ets_bytes_formula(arena, &ETS_LAST(inputs).shape);
        return plus(arena, written, total_bytes(arena, (ets_operands){inputs.items + 1, inputs.count - 1}));
    }
    const ets_formula *written = total_bytes(arena, operation->outputs);
    if (traffic == GATHER) {
        ets_shape read = operation->outputs.items[0].shape;
        read.type = inputs.items[0].shape.type;
        return plus(arena, written, ets_bytes_formula(arena, &read));
    }
    return traffic == FILL ? written : plus(arena, written, total_bytes(arena, inputs));
}

/* A product's weights say most about it. Of any other operator's inputs, a condition says least. */
static const char *find_type(const ets_operation *operation, const operator_kind *kind, bool is_counted) {
    ets_operands inputs = operation->inputs;
    if (is_counted) {
        return ets_scalar_name(inputs.items[kind->first + 1].shape.type);
    }
    for (size_t i = 0; i < inputs.count; i++) {
        if (inputs.items[i].shape.type != ETS_BOOL || i + 1 == inputs.count) {
            return ets_scalar_name(inputs.items[i].shape.type);
        }
    }
    return operation->outputs.count ? ets_scalar_name(operation->outputs.items[0].shape.type) : NULL;
}

static double split_amount(const ets_formula *formula, const ets_formula **varying) {
    double amount = ets_evaluate(formula, NULL);
    *varying = isnan(amount) ? formula : NULL;
    return amount > 0 ? round(amount) : 0;
}

void ets_label_set_amounts(ets_label *label, const ets_formula *flops, const ets_formula *bytes) {
    label->flops = split_amount(flops, &label->flops_formula);
    label->bytes = split_amount(bytes, &label->bytes_formula);
}

void ets_label_set_work(ets_arena *arena, ets_label *label, ets_operation *operation) {
    const operator_kind *kind = find_kind(operation->name);
    ets_operand *inputs = operation->inputs.items;
    bool is_counted = kind->count && operation->inputs.count >= kind->first + 2U && operation->outputs.count;
    if (is_counted && kind->count == count_cached_attention && !operation->has_mask) {
        cut_to_context(arena, operation, &inputs[kind->first].shape);
        cut_to_context(arena, operation, &inputs[kind->first + 1].shape);
    }
    ets_label_forget_work(label);
    ETS_RESERVE(arena, label->shapes, operation->inputs.count);
    for (size_t i = 0; i < operation->inputs.count; i++) {
        ETS_PUSH(arena, label->shapes, inputs[i].shape);
        if (inputs[i].is_constant && kind->traffic == WHOLE) {
            label->weight_bytes += (double)ETS_MAX(ets_shape_bytes(&inputs[i].shape), 0);
        }
    }
    label->result = operation->outputs.count ? &operation->outputs.items[0].shape : NULL;
    label->dtype = find_type(operation, kind, is_counted);
    const ets_formula *multiply_adds =
        is_counted ? kind->count(arena, operation, inputs + kind->first) : NULL;
    ets_label_set_amounts(label, ets_scale_formula(arena, multiply_adds, 2),
                          count_bytes(arena, operation, kind->traffic));
}
