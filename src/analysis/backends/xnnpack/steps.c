/* What XNNPACK makes of each node: its kernel's name, and the fusions and rewrites that change it. */
#include "analysis/backends/xnnpack/steps.h"

#include <string.h>

#define BIT(type) ((uint64_t)1 << (type))

/* Kernels that are no node's own. */
enum {
    LOOKUP_TABLE = ETS_XNN_TYPE_COUNT,
    PACKING,
};
_Static_assert(PACKING < 64, "each type needs a bit");

enum {
    WEIGHTED = ETS_XNN_PRODUCT | ETS_XNN_TAKES_CLAMP,
    POINTWISE = ETS_XNN_ELEMENTWISE,
};

const ets_xnn_kind ets_xnn_kinds[ETS_XNN_TYPE_COUNT] = {
    [ETS_XNN_UNKNOWN] = {"", ""},
    [ETS_XNN_FULLY_CONNECTED] = {"Fully Connected", "linear addmm mm", WEIGHTED},
    [ETS_XNN_CONVOLUTION] = {"Convolution", "convolution", WEIGHTED},
    [ETS_XNN_DEPTHWISE] = {"Convolution", "convolution " ETS_XNN_BATCH_NORM, WEIGHTED},
    [ETS_XNN_DECONVOLUTION] = {"Deconvolution", "convolution", WEIGHTED},
    [ETS_XNN_MATRIX_MULTIPLY] = {"Batch Matrix Multiply", "bmm mm matmul", ETS_XNN_PRODUCT},
    [ETS_XNN_ATTENTION] = {"Scaled Dot-Product Attention", "scaled_dot_product_attention"},
    [ETS_XNN_SOFTMAX] = {"Softmax", "_softmax"},
    [ETS_XNN_RESIZE] = {"Resize Bilinear", "upsample_bilinear2d"},
    [ETS_XNN_PAD] = {"Constant Pad", "constant_pad_nd", ETS_XNN_PLUMBING},
    [ETS_XNN_AVERAGE_POOL] = {"Average Pooling", "avg_pool2d", ETS_XNN_TAKES_CLAMP},
    [ETS_XNN_MAX_POOL] = {"Max Pooling", "max_pool2d max_pool2d_with_indices", ETS_XNN_TAKES_CLAMP},
    [ETS_XNN_ARGMAX_POOL] = {"ArgMax Pooling", "max amax"},
    [ETS_XNN_GLOBAL_POOL] = {"Mean", "mean"},
    [ETS_XNN_SLICE] = {"Slice", "slice_copy"},
    [ETS_XNN_CONCATENATE_2] = {"Copy", "cat"},
    [ETS_XNN_CONCATENATE_3] = {"Copy", "cat"},
    [ETS_XNN_CONCATENATE_4] = {"Copy", "cat"},
    [ETS_XNN_CONCATENATE_5] = {"Copy", "cat"},
    [ETS_XNN_COPY] = {"Copy", "clone _clone_dim_order", ETS_XNN_PLUMBING},
    [ETS_XNN_TRANSPOSE] = {"Transpose", "permute_copy t_copy", ETS_XNN_PLUMBING},
    [ETS_XNN_RESHAPE] = {"Static Reshape", "view_copy squeeze_copy unsqueeze_copy expand_copy",
                         ETS_XNN_PLUMBING},
    [ETS_XNN_CONVERT] = {"Convert", "_to_copy _to_dim_order_copy", ETS_XNN_PLUMBING},
    [ETS_XNN_CLAMP] = {"Clamp", "relu hardtanh clamp", POINTWISE | ETS_XNN_TAKES_CLAMP},
    [ETS_XNN_ADD] = {"Add", "add", POINTWISE},
    [ETS_XNN_SUBTRACT] = {"Subtract", "sub", POINTWISE},
    [ETS_XNN_MULTIPLY] = {"Multiply", "mul silu", POINTWISE},
    [ETS_XNN_DIVIDE] = {"Divide", "div", POINTWISE},
    [ETS_XNN_MINIMUM] = {"Minimum", "minimum", POINTWISE},
    [ETS_XNN_MAXIMUM] = {"Maximum", "maximum", POINTWISE},
    [ETS_XNN_PRELU] = {"PReLU", "prelu _prelu_kernel", POINTWISE},
    [ETS_XNN_ABS] = {"Abs", "abs", POINTWISE},
    [ETS_XNN_APPROXIMATE_GELU] = {"ApproxGELU", "gelu", POINTWISE},
    [ETS_XNN_CEILING] = {"Ceiling", "ceil", POINTWISE},
    [ETS_XNN_COSINE] = {"Cosine", "cos", POINTWISE},
    [ETS_XNN_ELU] = {"ELU", "elu", POINTWISE},
    [ETS_XNN_EXP] = {"Exp", "exp", POINTWISE},
    [ETS_XNN_FLOOR] = {"Floor", "floor", POINTWISE},
    [ETS_XNN_GELU] = {"GELU", "gelu", POINTWISE},
    [ETS_XNN_HARDSWISH] = {"HardSwish", "hardswish", POINTWISE},
    [ETS_XNN_LEAKY_RELU] = {"LeakyReLU", "leaky_relu", POINTWISE},
    [ETS_XNN_LOG] = {"Log", "log", POINTWISE},
    [ETS_XNN_NEGATE] = {"Negate", "neg", POINTWISE},
    [ETS_XNN_RECIPROCAL_ROOT] = {"Reciprocal Square Root", "rsqrt", POINTWISE},
    [ETS_XNN_SIGMOID] = {"Sigmoid", "sigmoid silu", POINTWISE},
    [ETS_XNN_SINE] = {"Sine", "sin", POINTWISE},
    [ETS_XNN_SQUARE] = {"Square", "pow", POINTWISE},
    [ETS_XNN_SQUARE_ROOT] = {"Square Root", "sqrt pow", POINTWISE},
    [ETS_XNN_TANH] = {"TanH", "tanh", POINTWISE},
};

/* Names that rewrites give, and older spellings. */
static const struct {
    const char *kernel;
    unsigned type;
} other_names[] = {
    {"Dynamic Fully Connected", ETS_XNN_FULLY_CONNECTED},
    {"Mean Squared", ETS_XNN_GLOBAL_POOL},
    {"Global Average Pooling", ETS_XNN_GLOBAL_POOL},
    {"Leaky ReLU", ETS_XNN_LEAKY_RELU},
    {"Tanh", ETS_XNN_TANH},
    {"Copy", ETS_XNN_RESHAPE},
    {"Invalid Unary Op", LOOKUP_TABLE},
    {"Unary Elementwise", LOOKUP_TABLE},
    {"Pack LH", PACKING},
};

static bool is_named(const char *name, size_t size, const char *kernel) {
    return name[0] == kernel[0] && strncmp(name, kernel, size) == 0 && kernel[size] == '\0';
}

/* A name is "Convolution (NHWC, QC8) IGEMM #1". The parenthesis and the microkernel may be missing. */
ets_xnn_kernel ets_xnn_kernel_named(const char *name) {
    const char *details = name + strcspn(name, "(#");
    size_t size = (size_t)(details - name) - (details > name && details[-1] == ' ');
    ets_xnn_kernel kernel = {0};
    for (unsigned type = 1; type < ETS_XNN_TYPE_COUNT; type++) {
        kernel.types |= is_named(name, size, ets_xnn_kinds[type].kernel) ? BIT(type) : 0;
    }
    for (size_t i = 0; i < ETS_COUNT(other_names); i++) {
        kernel.types |= is_named(name, size, other_names[i].kernel) ? BIT(other_names[i].type) : 0;
    }
    kernel.is_product = kernel.types & (BIT(ETS_XNN_FULLY_CONNECTED) | BIT(ETS_XNN_CONVOLUTION) |
                                        BIT(ETS_XNN_DECONVOLUTION) | BIT(ETS_XNN_MATRIX_MULTIPLY));
    kernel.quantized = kernel.is_product && strstr(details, ", Q");
    /* XNNPACK packs operands for some CPUs, and converts half precision for those that lack it. */
    kernel.optional = kernel.types == BIT(PACKING) || kernel.types == BIT(ETS_XNN_CONVERT);
    kernel.types = kernel.types ? kernel.types : BIT(ETS_XNN_UNKNOWN);
    return kernel;
}

static bool is_type(const ets_xnn_node *node, ets_xnn_type type) {
    return node && node->type == type;
}

static bool is_square(const ets_xnn_node *node) {
    return node->type == ETS_XNN_SQUARE ||
           (node->type == ETS_XNN_MULTIPLY && node->inputs[0] == node->inputs[1]);
}

static bool is_dequantization(const ets_xnn_node *node) {
    return is_type(node, ETS_XNN_CONVERT) && node->inputs[0]->quantization == ETS_XNN_STATIC;
}

/* Whether XNNPACK can do this node's work in a neighbour's kernel. */
static bool may_be_fused(const ets_xnn_node *node) {
    const ets_xnn_node *before = node->inputs[0]->producer, *after = node->output->consumer;
    switch (node->type) {
    case ETS_XNN_CONVERT:
        return node->output->quantization == ETS_XNN_DYNAMIC;
    case ETS_XNN_CLAMP:
        return ets_xnn_is(before, ETS_XNN_TAKES_CLAMP);
    case ETS_XNN_RESHAPE:
        return is_type(after, ETS_XNN_RESHAPE);
    case ETS_XNN_TRANSPOSE:
        return (is_type(after, ETS_XNN_MATRIX_MULTIPLY) || is_type(after, ETS_XNN_FULLY_CONNECTED)) &&
               after->inputs[1] == node->output;
    case ETS_XNN_PAD:
        return is_type(after, ETS_XNN_CONVOLUTION) || is_type(after, ETS_XNN_DEPTHWISE);
    default:
        return is_square(node) && is_type(after, ETS_XNN_GLOBAL_POOL);
    }
}

static uint64_t types_of(const ets_xnn_node *node) {
    uint64_t types = BIT(node->type) | (is_square(node) ? BIT(ETS_XNN_SQUARE) : 0);
    if (node->type == ETS_XNN_CONVOLUTION || node->type == ETS_XNN_MATRIX_MULTIPLY) {
        types |= BIT(ETS_XNN_FULLY_CONNECTED);
    }
    if (node->type == ETS_XNN_MINIMUM || node->type == ETS_XNN_MAXIMUM) {
        types |= BIT(ETS_XNN_CLAMP);
    }
    if (ets_xnn_is(node, ETS_XNN_ELEMENTWISE) && node->inputs[0]->quantization == ETS_XNN_STATIC) {
        types |= BIT(LOOKUP_TABLE);
    }
    return types;
}

/* Elementwise work between a dequantization and a quantization can become one lookup table. `tabulated` says
 * of each earlier node whether it is such work. */
static bool may_be_tabulated(const ets_xnn_graph *graph, const ets_xnn_node *node, const bool *tabulated) {
    if (is_dequantization(node)) {
        return ets_xnn_is(node->output->consumer, ETS_XNN_ELEMENTWISE);
    }
    bool quantizes = node->type == ETS_XNN_CONVERT && node->output->quantization == ETS_XNN_STATIC;
    if (!quantizes && (!ets_xnn_is(node, ETS_XNN_ELEMENTWISE) || node->inputs[0]->quantization)) {
        return false;
    }
    for (size_t i = 0; i < node->input_count; i++) {
        const ets_xnn_node *producer = node->inputs[i]->producer;
        if (!node->inputs[i]->is_constant && !(producer && tabulated[producer - graph->nodes])) {
            return false;
        }
    }
    return true;
}

ets_xnn_steps ets_xnn_list_steps(ets_arena *arena, const ets_xnn_graph *graph) {
    ets_xnn_steps steps = {0};
    ETS_RESERVE(arena, steps, graph->node_count);
    bool *tabulated = ETS_NEW(arena, bool, graph->node_count);
    for (size_t i = 0; i < graph->node_count; i++) {
        const ets_xnn_node *node = &graph->nodes[i];
        tabulated[i] = may_be_tabulated(graph, node, tabulated);
        ets_xnn_step step = {.node = node, .kernel.types = types_of(node)};
        step.kernel.types |= tabulated[i] && node->type != ETS_XNN_CONVERT ? BIT(LOOKUP_TABLE) : 0;
        step.kernel.is_product = ets_xnn_is(node, ETS_XNN_PRODUCT);
        step.kernel.quantized = step.kernel.is_product && node->inputs[1]->quantization;
        step.kernel.optional = tabulated[i] || may_be_fused(node);
        step.inserted =
            (ets_xnn_is(node, ETS_XNN_PLUMBING) && node->handle == 0) ||
            (node->type == ETS_XNN_CONVERT && (node->inputs[0]->quantization || node->output->quantization));
        ETS_PUSH(arena, steps, step);
        if (node->clamped && !ets_xnn_is(node, ETS_XNN_TAKES_CLAMP)) {
            /* An integer kernel, or an older XNNPACK, clamps as it goes. */
            ets_xnn_kernel clamp = {.types = BIT(ETS_XNN_CLAMP), .optional = true};
            ETS_PUSH(arena, steps, (ets_xnn_step){.kernel = clamp, .node = node, .is_activation = true});
        }
    }
    return steps;
}
