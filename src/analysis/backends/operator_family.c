#include "analysis/backends/operator_family.h"

#include "analysis/labels/operator_name.h"

/* Operators are separated by spaces. Where the family has no name, each is a family of its own. */
static const struct {
    ets_operator_family family;
    const char *operators;
} families[] = {
    {{"convolution", ETS_CLASS_PRODUCT},
     "convolution conv1d conv2d conv3d conv_with_clamp q8ta_conv2d q8ta_conv2d_dw q8ta_conv2d_pw "
     "q8ta_conv2d_transposed"},
    {{"matmul", ETS_CLASS_PRODUCT},
     "linear addmm mm bmm matmul _weight_int8pack_mm linear_qcs4w linear_q4gsw linear_dq8ca_q4gsw "
     "linear_q8ta_q8csw linear_q8csw q8ta_linear q8ta_linear_gemv"},
    {{"softmax", ETS_CLASS_SOFTMAX}, "softmax _softmax _safe_softmax"},
    {{"max_pool2d", ETS_CLASS_POOLING}, "max_pool2d max_pool2d_with_indices"},
    {{NULL, ETS_CLASS_POOLING}, "avg_pool2d adaptive_avg_pool2d _adaptive_avg_pool2d"},
    {{"relu", ETS_CLASS_ACTIVATION}, "relu q8ta_relu"},
    {{NULL, ETS_CLASS_ACTIVATION},
     "relu6 hardtanh clamp hardswish hardsigmoid sigmoid tanh gelu silu elu leaky_relu prelu"},
    {{"add", ETS_CLASS_ARITHMETIC}, "add q8ta_add"},
    {{NULL, ETS_CLASS_ARITHMETIC}, "sub mul div abs neg exp log sqrt rsqrt sin cos"},
    {{"embedding"}, "embedding embedding_q4gsw embedding_4bit embedding_byte"},
    {{"pixel_shuffle"}, "pixel_shuffle q8ta_pixel_shuffle"},
    {{"view", ETS_CLASS_PLUMBING}, "view_copy squeeze_copy unsqueeze_copy reshape"},
    {{"permute", ETS_CLASS_PLUMBING}, "permute_copy transpose_copy t_copy"},
    {{"cast", ETS_CLASS_PLUMBING}, "_to_copy _to_dim_order_copy"},
    {{NULL, ETS_CLASS_PLUMBING}, "clone _clone_dim_order alias_copy expand_copy"},
};

ets_operator_family ets_family_of(ets_arena *arena, const char *name) {
    ets_bytes base = ets_operator_base(name);
    const char *own = ets_copy_text(arena, base.data, base.size);
    for (size_t i = 0; i < ETS_COUNT(families); i++) {
        if (ets_is_listed(own, families[i].operators)) {
            ets_operator_family family = families[i].family;
            return (ets_operator_family){family.name ? family.name : own, family.class};
        }
    }
    return (ets_operator_family){own, ETS_CLASS_OTHER};
}

/* A bit for each class that the name mentions. */
static unsigned mentioned_classes(const char *name) {
    static const struct {
        const char *word, *unless;
        ets_operator_class class;
    } words[] = {
        {"conv", "conver", ETS_CLASS_PRODUCT}, {"linear", "ilinear", ETS_CLASS_PRODUCT},
        {"gemm", NULL, ETS_CLASS_PRODUCT},     {"matmul", NULL, ETS_CLASS_PRODUCT},
        {"pool", NULL, ETS_CLASS_POOLING},     {"softmax", NULL, ETS_CLASS_SOFTMAX},
        {"relu", NULL, ETS_CLASS_ACTIVATION},  {"sigmoid", NULL, ETS_CLASS_ACTIVATION},
        {"tanh", NULL, ETS_CLASS_ACTIVATION},  {"gelu", NULL, ETS_CLASS_ACTIVATION},
        {"add", "padd", ETS_CLASS_ARITHMETIC}, {"mul", "matmul", ETS_CLASS_ARITHMETIC},
        {"reshape", NULL, ETS_CLASS_PLUMBING}, {"transpose", NULL, ETS_CLASS_PLUMBING},
    };
    unsigned classes = 0;
    for (size_t i = 0; i < ETS_COUNT(words); i++) {
        if (strcasestr(name, words[i].word) && !(words[i].unless && strcasestr(name, words[i].unless))) {
            classes |= 1U << words[i].class;
        }
    }
    return classes;
}

bool ets_name_contradicts(ets_arena *arena, const char *name, ets_nodes nodes) {
    unsigned mentioned = mentioned_classes(name);
    /* Backends make additions and copies out of almost anything, so those words alone prove nothing. */
    if (!(mentioned & ~(1U << ETS_CLASS_ARITHMETIC | 1U << ETS_CLASS_PLUMBING))) {
        return false;
    }
    /* NPUs often pool with a depthwise convolution. */
    if (mentioned & 1U << ETS_CLASS_PRODUCT) {
        mentioned |= 1U << ETS_CLASS_POOLING;
    }
    size_t others = 0;
    for (size_t i = 0; i < nodes.count; i++) {
        if (ets_node_is_quantization(nodes.items[i])) {
            continue;
        }
        ets_operator_class class = ets_family_of(arena, nodes.items[i]->op_type).class;
        if (class == ETS_CLASS_OTHER || mentioned & 1U << class) {
            return false;
        }
        others++;
    }
    return others > 0;
}
