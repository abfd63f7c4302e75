#include "formats/program/xnnpack.h"

#include "formats/containers/flatbuffer.h"

enum {
    IDENTIFIER_POSITION = 4,
    HEADER_GRAPH_OFFSET = 10,
    HEADER_GRAPH_SIZE = 14,
    HEADER_CONSTANTS_OFFSET = 18,
    HEADER_SIZE = 30,
    NO_HANDLE = 65535,
};

/* Slots of the schema's tables. */
enum {
    GRAPH_NODES = 1,
    GRAPH_VALUES = 2,
    GRAPH_CONSTANTS = 8
};
enum {
    NODE_TYPE,
    NODE_TABLE,
    NODE_HANDLE,
    NODE_CLAMP
};
enum {
    VALUE_TYPE,
    VALUE_TABLE
};
enum {
    VALUE_TYPE_QUANTIZED = 2,
    QUANTIZED_TENSOR = 0,
    QUANTIZED_KIND,
    QUANTIZED_PARAMETERS
};
enum {
    PER_CHANNEL = 1,
    PER_TENSOR,
    PER_GROUP = 4
};
enum {
    PARAMETERS_SCALE = 0,
    PER_CHANNEL_SCALES = 2,
    PER_GROUP_SCALES = 4
};
enum {
    CONSTANT_OFFSET,
    CONSTANT_SIZE,
    CONSTANT_KEY
};
enum {
    TENSOR_TYPE = 0,
    TENSOR_SIZES = 2,
    TENSOR_CONSTANT = 3,
    TENSOR_ID = 6
};

/* Which slots of a node's table hold value ids. */
typedef struct node_slots {
    uint8_t input_count, inputs[ETS_XNN_MAX_INPUTS], output;
    bool has_bias; /* In the slot before the output. */
} node_slots;

static node_slots slots_of(ets_xnn_type type) {
    switch (type) {
    case ETS_XNN_ADD:
    case ETS_XNN_SUBTRACT:
    case ETS_XNN_MULTIPLY:
    case ETS_XNN_DIVIDE:
    case ETS_XNN_MINIMUM:
    case ETS_XNN_MAXIMUM:
    case ETS_XNN_PRELU:
    case ETS_XNN_MATRIX_MULTIPLY:
        return (node_slots){2, {0, 1}, 2};
    case ETS_XNN_FULLY_CONNECTED:
        return (node_slots){2, {0, 1}, 3, true};
    case ETS_XNN_CONVOLUTION:
    case ETS_XNN_DEPTHWISE:
    case ETS_XNN_DECONVOLUTION:
        return (node_slots){2, {15, 16}, 18, true};
    case ETS_XNN_AVERAGE_POOL:
    case ETS_XNN_MAX_POOL:
        return (node_slots){1, {10}, 11};
    case ETS_XNN_ARGMAX_POOL:
        return (node_slots){1, {6}, 7};
    case ETS_XNN_TRANSPOSE:
    case ETS_XNN_RESIZE:
    case ETS_XNN_RESHAPE:
        return (node_slots){1, {2}, 3};
    case ETS_XNN_PAD:
    case ETS_XNN_SLICE:
        return (node_slots){1, {3}, 4};
    case ETS_XNN_ELU:
    case ETS_XNN_LEAKY_RELU:
        return (node_slots){1, {1}, 2};
    case ETS_XNN_CONCATENATE_2:
    case ETS_XNN_CONCATENATE_3:
    case ETS_XNN_CONCATENATE_4:
        return (node_slots){(uint8_t)(type - ETS_XNN_CONCATENATE_2 + 2), {1, 2, 3, 4}, 5};
    case ETS_XNN_CONCATENATE_5:
        return (node_slots){5, {1, 2, 3, 4, 7}, 5};
    case ETS_XNN_ATTENTION:
        return (node_slots){3, {0, 1, 2}, 5};
    default:
        return (node_slots){1, {0}, 1};
    }
}

/* By XNNPACK's data type. */
static const struct {
    int16_t scalar;
    ets_xnn_quantization quantization;
    bool is_4_bit;
} data_types[] = {
    {ETS_NO_TYPE, ETS_XNN_PLAIN},        /* invalid */
    {ETS_FLOAT32, ETS_XNN_PLAIN},        /* fp32 */
    {ETS_FLOAT16, ETS_XNN_PLAIN},        /* fp16 */
    {ETS_INT8, ETS_XNN_STATIC},          /* qint8 */
    {ETS_UINT8, ETS_XNN_STATIC},         /* quint8 */
    {ETS_INT32, ETS_XNN_STATIC},         /* qint32 */
    {ETS_INT8, ETS_XNN_STATIC},          /* qcint8 */
    {ETS_INT32, ETS_XNN_STATIC},         /* qcint32 */
    {ETS_NO_TYPE, ETS_XNN_STATIC, true}, /* qcint4 */
    {ETS_INT8, ETS_XNN_DYNAMIC},         /* qdint8 */
    {ETS_NO_TYPE, ETS_XNN_STATIC, true}, /* qbint4 */
    {ETS_INT8, ETS_XNN_DYNAMIC},         /* qpint8 */
    {ETS_INT32, ETS_XNN_PLAIN},          /* int32 */
    {ETS_FLOAT32, ETS_XNN_PLAIN},        /* pfp32 */
    {ETS_BFLOAT16, ETS_XNN_PLAIN},       /* bf16 */
};

static const ets_xnn_value no_value = {.shape.type = ETS_NO_TYPE};

/* By id. The exporter numbers values from 0 with no gaps. */
typedef struct value_table {
    ets_xnn_value *items;
    uint32_t count;
} value_table;

static ets_xnn_value *value_at(value_table values, ets_flat_table table, uint32_t slot) {
    if (!table.slots) {
        ets_flat_fail(table.buffer, ETS_DAMAGED, 0, "a node or a value has no table");
        return NULL;
    }
    uint32_t id = ets_flat_u32(table, slot);
    if (id >= values.count) {
        ets_flat_fail(table.buffer, ETS_DAMAGED, table.position, "there is no value %u", id);
        return NULL;
    }
    return &values.items[id];
}

typedef struct constant_table {
    ets_flat_vector entries; /* Entry 0 stands for no constant. */
    ets_bytes inline_data;
} constant_table;

static ets_xnn_constant read_constant(ets_arena *arena, const constant_table *constants, uint32_t index) {
    if (index == 0 || index >= constants->entries.count) {
        return (ets_xnn_constant){0};
    }
    ets_flat_table entry = ets_flat_table_at(constants->entries, index);
    const char *key = ets_flat_text(arena, entry, CONSTANT_KEY);
    ets_xnn_constant constant = {.key = *key ? key : NULL, .size = ets_flat_u64(entry, CONSTANT_SIZE)};
    uint64_t offset = ets_flat_u64(entry, CONSTANT_OFFSET);
    if (!constant.key && constant.size && ets_bytes_hold(constants->inline_data, offset, constant.size)) {
        constant.bytes = (ets_bytes){constants->inline_data.data + offset, (size_t)constant.size};
    }
    return constant;
}

static void read_scales(ets_arena *arena, ets_flat_table quantized, const constant_table *constants,
                        ets_xnn_value *value) {
    uint8_t kind = ets_flat_u8(quantized, QUANTIZED_KIND);
    ets_flat_table parameters = ets_flat_child(quantized, QUANTIZED_PARAMETERS);
    if (kind == PER_TENSOR) {
        value->scale = ets_flat_float(parameters, PARAMETERS_SCALE);
    } else if (kind == PER_CHANNEL || kind == PER_GROUP) {
        uint32_t slot = kind == PER_CHANNEL ? PER_CHANNEL_SCALES : PER_GROUP_SCALES;
        value->has_group_scales = kind == PER_GROUP;
        value->scales = read_constant(arena, constants, ets_flat_u32(parameters, slot));
        ets_flat_vector scales = ets_flat_scalars(parameters, PARAMETERS_SCALE, sizeof(float));
        for (uint32_t i = 0; i < scales.count; i++) {
            uint32_t bits = (uint32_t)ets_flat_unsigned_at(scales, i);
            float scale = 0;
            memcpy(&scale, &bits, sizeof scale);
            value->scale = ETS_MAX(scale, value->scale);
        }
    }
}

static void read_value(ets_arena *arena, ets_flat_table wrapper, const constant_table *constants,
                       value_table values) {
    ets_flat_table tensor = ets_flat_child(wrapper, VALUE_TABLE);
    ets_flat_table quantized = {.buffer = wrapper.buffer};
    if (ets_flat_u8(wrapper, VALUE_TYPE) == VALUE_TYPE_QUANTIZED) {
        quantized = tensor;
        tensor = ets_flat_child(tensor, QUANTIZED_TENSOR);
    }
    ets_xnn_value *value = value_at(values, tensor, TENSOR_ID);
    ets_flat_vector stored = ets_flat_scalars(tensor, TENSOR_SIZES, sizeof(uint32_t));
    if (stored.count > ETS_XNN_MAX_RANK) {
        ets_flat_fail(tensor.buffer, ETS_DAMAGED, tensor.position, "a value has %u dimensions", stored.count);
    } else if (value) {
        int64_t *sizes = ETS_NEW(arena, int64_t, stored.count);
        for (uint32_t i = 0; i < stored.count; i++) {
            sizes[i] = (int64_t)ets_flat_unsigned_at(stored, i);
        }
        size_t type = ets_flat_u16(tensor, TENSOR_TYPE);
        type = type < ETS_COUNT(data_types) ? type : 0;
        value->shape = (ets_shape){.sizes = sizes, .rank = stored.count, .type = data_types[type].scalar};
        value->quantization = data_types[type].quantization;
        value->is_constant = ets_flat_u32(tensor, TENSOR_CONSTANT) != 0;
        value->is_4_bit = data_types[type].is_4_bit;
        value->data = read_constant(arena, constants, ets_flat_u32(tensor, TENSOR_CONSTANT));
        read_scales(arena, quantized, constants, value);
    }
}

static void read_node(ets_flat_table wrapper, value_table values, ets_xnn_node *node) {
    uint8_t type = ets_flat_u8(wrapper, NODE_TYPE);
    uint32_t handle = ets_flat_u32(wrapper, NODE_HANDLE);
    *node = (ets_xnn_node){.type = type < ETS_XNN_TYPE_COUNT ? (ets_xnn_type)type : ETS_XNN_UNKNOWN,
                           .handle = handle == NO_HANDLE ? 0 : handle,
                           .clamped = ets_flat_has(wrapper, NODE_CLAMP),
                           .inputs = {&no_value, &no_value},
                           .output = &no_value};
    if (node->type == ETS_XNN_UNKNOWN) {
        return;
    }
    ets_flat_table table = ets_flat_child(wrapper, NODE_TABLE);
    node_slots slots = slots_of(node->type);
    for (size_t i = 0; i < slots.input_count; i++) {
        ets_xnn_value *input = value_at(values, table, slots.inputs[i]);
        if (input) {
            input->consumer = node;
            node->inputs[node->input_count++] = input;
        }
    }
    ets_xnn_value *output = value_at(values, table, slots.output);
    if (output) {
        output->producer = node;
        node->output = output;
    }
    uint32_t bias = slots.has_bias ? ets_flat_u32(table, slots.output - 1U) : ETS_NONE;
    node->bias = bias < values.count ? &values.items[bias] : NULL;
}

/* The oldest payloads have no header, and are the graph alone. */
static ets_status find_graph(const ets_source *source, ets_bytes *graph, ets_bytes *inline_data) {
    *graph = source->bytes;
    if (graph->size >= HEADER_SIZE && ets_flat_has_identifier(*graph, IDENTIFIER_POSITION, "XH00")) {
        uint64_t offset = ets_load_little(graph->data + HEADER_GRAPH_OFFSET, sizeof(uint32_t));
        uint64_t size = ets_load_little(graph->data + HEADER_GRAPH_SIZE, sizeof(uint32_t));
        if (offset + size > graph->size) {
            return ets_fail_at(source->error, ETS_DAMAGED, HEADER_GRAPH_OFFSET, "%s: its graph is cut short",
                               source->name);
        }
        uint64_t constants = ets_load_little(graph->data + HEADER_CONSTANTS_OFFSET, sizeof(uint32_t));
        if (constants <= graph->size) {
            *inline_data = (ets_bytes){graph->data + constants, graph->size - (size_t)constants};
        }
        *graph = (ets_bytes){graph->data + offset, (size_t)size};
    }
    if (!ets_flat_has_identifier(*graph, IDENTIFIER_POSITION, "XN00") &&
        !ets_flat_has_identifier(*graph, IDENTIFIER_POSITION, "XN01")) {
        return ets_fail(source->error, ETS_UNSUPPORTED, "%s: not an XNNPACK graph of a known version",
                        source->name);
    }
    return ETS_OK;
}

ets_status ets_read_xnnpack(const ets_source *source, size_t max_nodes, ets_xnn_graph *graph) {
    ets_bytes bytes;
    constant_table constants = {0};
    ETS_TRY(find_graph(source, &bytes, &constants.inline_data));
    ets_flatbuffer buffer;
    ets_flat_table root = ets_flat_open(&buffer, bytes, 0);
    ets_flat_vector stored_nodes = ets_flat_tables(root, GRAPH_NODES);
    ets_flat_vector stored_values = ets_flat_tables(root, GRAPH_VALUES);
    if (stored_nodes.count > max_nodes || stored_values.count / ETS_XNN_VALUES_PER_NODE > max_nodes) {
        return ets_fail(source->error, ETS_OVER_LIMIT,
                        "%s: its %u nodes and %u values are more than expected", source->name,
                        stored_nodes.count, stored_values.count);
    }

    constants.entries = ets_flat_tables(root, GRAPH_CONSTANTS);
    value_table values = {ETS_NEW(source->arena, ets_xnn_value, stored_values.count), stored_values.count};
    for (uint32_t i = 0; i < values.count; i++) {
        values.items[i] = no_value;
    }
    for (uint32_t i = 0; i < values.count; i++) {
        read_value(source->arena, ets_flat_table_at(stored_values, i), &constants, values);
    }
    ets_xnn_node *nodes = ETS_NEW(source->arena, ets_xnn_node, stored_nodes.count);
    for (uint32_t i = 0; i < stored_nodes.count; i++) {
        read_node(ets_flat_table_at(stored_nodes, i), values, &nodes[i]);
    }
    *graph = (ets_xnn_graph){nodes, stored_nodes.count, values.count};
    return ets_flat_status(&buffer, source, "XNNPACK graph");
}

const char *ets_xnn_type_name(const ets_xnn_value *value) {
    return value->is_4_bit ? "int4" : ets_scalar_name(value->shape.type);
}

double ets_xnn_weight_bytes(const ets_xnn_value *value) {
    double element_size = value->is_4_bit ? 0.5 : (double)ets_scalar_size(value->shape.type);
    return (double)ETS_MAX(ets_shape_elements(&value->shape), 0) * element_size + (double)value->scales.size;
}
