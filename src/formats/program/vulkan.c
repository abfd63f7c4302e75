#include "formats/program/vulkan.h"

#include "formats/containers/flat_shape.h"

/* Positions in the payload's header, and slots of backends/vulkan/serialization/schema.fbs in ExecuTorch. */
enum {
    IDENTIFIER_POSITION = 4,
    HEADER_GRAPH_OFFSET = 10,
    HEADER_GRAPH_SIZE = 14,
    HEADER_SIZE = 30,

    GRAPH_CHAIN = 1,
    GRAPH_VALUES = 2,
    OPERATOR_NODE_ID = 0,
    OPERATOR_NAME = 1,
    OPERATOR_ARGUMENTS = 2,
    VALUE_TYPE = 0,
    VALUE_TABLE = 1,
    TENSOR_SIZES = 1,
    LIST_ITEMS = 0,

    TYPE_TENSOR = 5,
    TYPE_VALUE_LIST = 9,
};

static ets_status find_graph(const ets_source *source, ets_bytes *graph) {
    ets_bytes bytes = source->bytes;
    if (bytes.size < HEADER_SIZE || !ets_flat_has_identifier(bytes, IDENTIFIER_POSITION, "VH00")) {
        return ets_fail(source->error, ETS_UNSUPPORTED, "%s: not a Vulkan graph of a known version",
                        source->name);
    }
    uint64_t offset = ets_load_little(bytes.data + HEADER_GRAPH_OFFSET, sizeof(uint32_t));
    uint64_t size = ets_load_little(bytes.data + HEADER_GRAPH_SIZE, sizeof(uint32_t));
    if (offset + size > bytes.size) {
        return ets_fail_at(source->error, ETS_DAMAGED, HEADER_GRAPH_OFFSET, "%s: its graph is cut short",
                           source->name);
    }
    *graph = (ets_bytes){bytes.data + offset, (size_t)size};
    return ETS_OK;
}

/* Any value but a tensor or a list of values reads as one with no `values`. */
static ets_vulkan_argument read_value(ets_arena *arena, ets_flat_vector values, uint32_t id) {
    ets_flat_table wrapper = ets_flat_table_at(values, id);
    ets_flat_table table = ets_flat_child(wrapper, VALUE_TABLE);
    uint8_t type = ets_flat_u8(wrapper, VALUE_TYPE);
    ets_vulkan_argument argument = {.is_tensor = type == TYPE_TENSOR};
    if (argument.is_tensor) {
        argument.shape = ets_flat_shape(arena, table, TENSOR_SIZES, sizeof(uint32_t));
        argument.shape.type = ETS_NO_TYPE;
        ETS_PUSH(arena, argument.values, id);
    } else if (type == TYPE_VALUE_LIST) {
        ets_flat_vector items = ets_flat_scalars(table, LIST_ITEMS, sizeof(int32_t));
        for (uint32_t i = 0; i < items.count; i++) {
            ETS_PUSH(arena, argument.values, (uint32_t)ets_flat_unsigned_at(items, i));
        }
    }
    return argument;
}

static ets_vulkan_operator read_operator(ets_arena *arena, ets_flat_table table, ets_flat_vector values) {
    ets_vulkan_operator op = {.name = ets_flat_text(arena, table, OPERATOR_NAME),
                              .node_id = ets_flat_u32(table, OPERATOR_NODE_ID)};
    ets_flat_vector ids = ets_flat_scalars(table, OPERATOR_ARGUMENTS, sizeof(int32_t));
    ets_vulkan_argument argument = {0};
    for (uint32_t i = 0; i < ids.count; i++) {
        argument = read_value(arena, values, (uint32_t)ets_flat_unsigned_at(ids, i));
        if (argument.values.count > 0) {
            ETS_PUSH(arena, op.arguments, argument);
        }
    }
    if (!argument.is_tensor && argument.values.count > 0) {
        argument = read_value(arena, values, argument.values.items[0]);
    }
    if (argument.is_tensor) {
        ets_shape *result = ETS_NEW(arena, ets_shape, 1);
        *result = argument.shape;
        op.result = result;
    }
    return op;
}

ets_status ets_read_vulkan(const ets_source *source, ets_vulkan_operators *operators) {
    *operators = (ets_vulkan_operators){0};
    ets_bytes bytes = {0};
    ETS_TRY(find_graph(source, &bytes));
    ets_flatbuffer buffer;
    ets_flat_table root = ets_flat_open(&buffer, bytes, 0);
    ets_flat_vector chain = ets_flat_tables(root, GRAPH_CHAIN), values = ets_flat_tables(root, GRAPH_VALUES);
    for (uint32_t i = 0; i < chain.count && buffer.status == ETS_OK; i++) {
        ETS_PUSH(source->arena, *operators,
                 read_operator(source->arena, ets_flat_table_at(chain, i), values));
    }
    return ets_flat_status(&buffer, source, "Vulkan graph");
}
