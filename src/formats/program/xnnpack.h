/* The graph in an XNNPACK delegate's payload: its nodes, with their debug handles, and their shapes. */
#ifndef ETS_FORMATS_PROGRAM_XNNPACK_H
#define ETS_FORMATS_PROGRAM_XNNPACK_H

#include "formats/scalar.h"
#include "formats/source.h"

/* Numbered as in the schema, which only ever appends. */
typedef enum ets_xnn_type {
    ETS_XNN_UNKNOWN,
    ETS_XNN_ADD,
    ETS_XNN_FULLY_CONNECTED,
    ETS_XNN_SOFTMAX,
    ETS_XNN_SIGMOID,
    ETS_XNN_TRANSPOSE,
    ETS_XNN_CLAMP,
    ETS_XNN_CONVOLUTION,
    ETS_XNN_DIVIDE,
    ETS_XNN_RESIZE,
    ETS_XNN_PAD,
    ETS_XNN_AVERAGE_POOL,
    ETS_XNN_MINIMUM,
    ETS_XNN_DEPTHWISE,
    ETS_XNN_MAX_POOL,
    ETS_XNN_MULTIPLY,
    ETS_XNN_SUBTRACT,
    ETS_XNN_FLOOR,
    ETS_XNN_CONVERT,
    ETS_XNN_GLOBAL_POOL,
    ETS_XNN_RESHAPE,
    ETS_XNN_ARGMAX_POOL,
    ETS_XNN_SQUARE_ROOT,
    ETS_XNN_CEILING,
    ETS_XNN_HARDSWISH,
    ETS_XNN_LEAKY_RELU,
    ETS_XNN_MAXIMUM,
    ETS_XNN_NEGATE,
    ETS_XNN_SQUARE,
    ETS_XNN_ELU,
    ETS_XNN_ABS,
    ETS_XNN_PRELU,
    ETS_XNN_CONCATENATE_2,
    ETS_XNN_CONCATENATE_3,
    ETS_XNN_CONCATENATE_4,
    ETS_XNN_SLICE,
    ETS_XNN_ATTENTION,
    ETS_XNN_MATRIX_MULTIPLY,
    ETS_XNN_CONCATENATE_5,
    ETS_XNN_DECONVOLUTION,
    ETS_XNN_RECIPROCAL_ROOT,
    ETS_XNN_LOG,
    ETS_XNN_GELU,
    ETS_XNN_TANH,
    ETS_XNN_EXP,
    ETS_XNN_SINE,
    ETS_XNN_COPY,
    ETS_XNN_COSINE,
    ETS_XNN_APPROXIMATE_GELU,
    ETS_XNN_TYPE_COUNT,
} ets_xnn_type;

enum {
    ETS_XNN_MAX_INPUTS = 5,
    ETS_XNN_MAX_RANK = 8,
    ETS_XNN_VALUES_PER_NODE = 8, /* A graph with more is over the limit. */
};

typedef enum ets_xnn_quantization {
    ETS_XNN_PLAIN,
    ETS_XNN_STATIC,  /* With a scale that was fixed at export. */
    ETS_XNN_DYNAMIC, /* With one that is worked out in each run. */
} ets_xnn_quantization;

typedef struct ets_xnn_node ets_xnn_node;

/* Bytes that are fixed at export. Zeroed, it stands for none. */
typedef struct ets_xnn_constant {
    const char *key; /* Under which the program or a .ptd file holds them; NULL if they are in the payload. */
    ets_bytes bytes; /* If they are in the payload. */
    uint64_t size;
} ets_xnn_constant;

typedef struct ets_xnn_value {
    ets_shape shape; /* Images are channels-last. A dynamic dimension is an unmarked upper bound. */
    ets_xnn_quantization quantization;
    bool is_constant;
    bool is_4_bit; /* Two elements share a byte, and `shape` has no type. */
    ets_xnn_constant data;
    /* A static quantization's scale. Of scales for each channel it is the largest if they are inside the
     * graph, as they were in old payloads, and 0 if they are in `scales`. */
    float scale;
    ets_xnn_constant scales;
    bool has_group_scales;        /* They are in bfloat16, for each group of elements, and not in float32. */
    const ets_xnn_node *producer; /* NULL for a constant or an input of the graph. */
    const ets_xnn_node *consumer; /* The last one, or NULL. */
} ets_xnn_value;

struct ets_xnn_node {
    ets_xnn_type type;
    uint32_t handle; /* The edge graph's, or 0 if the node has none. */
    bool clamped;    /* An activation was fused into it. */
    uint32_t input_count;
    /* Weights are the second, and a bias is left out. The first two, and the output, are never NULL: what a
     * node lacks is a value of no type. */
    const ets_xnn_value *inputs[ETS_XNN_MAX_INPUTS];
    const ets_xnn_value *output;
    const ets_xnn_value *bias; /* NULL if it has none. */
};

typedef struct ets_xnn_graph {
    const ets_xnn_node *nodes; /* In the order that they run. */
    size_t node_count, value_count;
} ets_xnn_graph;

/* Gives ETS_OVER_LIMIT, having read none, for more than `max_nodes` nodes. Many calls may share one payload,
 * so the caller says how much work this one is worth. */
ets_status ets_read_xnnpack(const ets_source *source, size_t max_nodes, ets_xnn_graph *graph);

/* "float32", "int4" and so on. NULL for an unknown type. */
const char *ets_xnn_type_name(const ets_xnn_value *value);

/* The bytes of a constant's elements and of their scales. */
double ets_xnn_weight_bytes(const ets_xnn_value *value);

#endif
