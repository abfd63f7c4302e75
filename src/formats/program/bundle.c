#include "formats/program/bundle.h"

#include <inttypes.h>

#include "formats/containers/flat_shape.h"

/* The slots and union types of ExecuTorch's bundled_program_schema.fbs. */
/* clang-format off */
enum { BUNDLE_SUITES = 1, BUNDLE_PROGRAM };
enum { SUITE_METHOD, SUITE_CASES };
enum { CASE_INPUTS, CASE_OUTPUTS };
enum { UNION_TYPE, UNION_TABLE };
enum { TYPE_TENSOR = 1, TYPE_INT, TYPE_BOOL, TYPE_DOUBLE };
enum { TENSOR_SIZES = 1, TENSOR_DATA, TENSOR_DIMENSION_ORDER };
/* clang-format on */

bool ets_is_bundle(ets_bytes bytes) {
    return ets_flat_has_identifier(bytes, 4, "BP##");
}

/* The order lists the dimensions from the outermost in memory. NULL if the tensor is contiguous. */
static const int64_t *read_strides(ets_arena *arena, ets_flat_table stored, const ets_shape *shape) {
    ets_bytes order = ets_flat_bytes(stored, TENSOR_DIMENSION_ORDER);
    if (order.size == 0) {
        return NULL;
    }
    int64_t *strides = ETS_NEW(arena, int64_t, shape->rank);
    int64_t stride = 1;
    bool is_contiguous = true;
    for (size_t i = order.size; i-- > 0;) {
        uint8_t dimension = order.data[i];
        if (order.size != shape->rank || dimension >= shape->rank || strides[dimension]) {
            ets_flat_fail(stored.buffer, ETS_DAMAGED, stored.position,
                          "a tensor's order of dimensions does not fit its sizes");
            return NULL;
        }
        strides[dimension] = stride;
        stride *= ETS_MAX(shape->sizes[dimension], 1);
        is_contiguous = is_contiguous && dimension == i;
    }
    return is_contiguous ? NULL : strides;
}

static const ets_trace_tensor *read_tensor(ets_arena *arena, ets_flat_table stored) {
    ets_trace_tensor *tensor = ETS_NEW(arena, ets_trace_tensor, 1);
    tensor->shape = ets_flat_shape(arena, stored, TENSOR_SIZES, 4);
    tensor->strides = read_strides(arena, stored, &tensor->shape);
    tensor->state = ETS_TENSOR_STORED;
    tensor->data = ets_flat_bytes(stored, TENSOR_DATA);

    /* The exporter writes the tensor's whole storage, which may be longer. */
    int64_t size = ets_shape_bytes(&tensor->shape);
    if ((uint64_t)size > tensor->data.size) {
        ets_flat_fail(stored.buffer, ETS_DAMAGED, stored.position,
                      "a tensor needs %" PRId64 " bytes but has %zu", size, tensor->data.size);
    } else {
        tensor->data.size = (size_t)size;
    }
    return tensor;
}

static ets_trace_value read_value(ets_arena *arena, ets_flat_table holder) {
    ets_flat_table stored = ets_flat_child(holder, UNION_TABLE);
    switch (ets_flat_u8(holder, UNION_TYPE)) {
    case TYPE_TENSOR:
        return (ets_trace_value){
            .kind = ETS_VALUE_TENSOR, .tensors = read_tensor(arena, stored), .tensor_count = 1};
    case TYPE_INT:
        return (ets_trace_value){.kind = ETS_VALUE_INT, .integer = (int64_t)ets_flat_u64(stored, 0)};
    case TYPE_BOOL:
        return (ets_trace_value){.kind = ETS_VALUE_BOOL, .integer = ets_flat_u8(stored, 0) != 0};
    case TYPE_DOUBLE:
        return (ets_trace_value){.kind = ETS_VALUE_DOUBLE, .real = ets_flat_double(stored, 0)};
    default:
        return (ets_trace_value){.kind = ETS_VALUE_NONE};
    }
}

static ets_test_case read_case(ets_arena *arena, ets_flat_table stored) {
    ets_test_case test = {0};
    ets_flat_vector inputs = ets_flat_tables(stored, CASE_INPUTS);
    for (uint32_t i = 0; i < inputs.count; i++) {
        ETS_PUSH(arena, test.inputs, read_value(arena, ets_flat_table_at(inputs, i)));
    }
    ets_flat_vector outputs = ets_flat_tables(stored, CASE_OUTPUTS);
    for (uint32_t i = 0; i < outputs.count; i++) {
        ETS_PUSH(arena, test.outputs, read_value(arena, ets_flat_table_at(outputs, i)));
    }
    return test;
}

static ets_test_suite read_suite(ets_arena *arena, ets_flat_table stored) {
    ets_test_suite suite = {.method = ets_flat_text(arena, stored, SUITE_METHOD)};
    ets_flat_vector cases = ets_flat_tables(stored, SUITE_CASES);
    for (uint32_t i = 0; i < cases.count; i++) {
        ETS_PUSH(arena, suite.cases, read_case(arena, ets_flat_table_at(cases, i)));
    }
    return suite;
}

ets_status ets_read_bundle(const ets_source *source, ets_bundle *bundle) {
    if (!ets_is_bundle(source->bytes)) {
        return ets_fail(source->error, ETS_UNSUPPORTED, "%s: not a bundled program", source->name);
    }
    if (!ets_flat_has_identifier(source->bytes, 4, "BP08")) {
        return ets_fail_at(source->error, ETS_UNSUPPORTED, 4,
                           "%s: the bundled program has the identifier %.4s; only BP08, from ExecuTorch 0.2 "
                           "onward, is read",
                           source->name, (const char *)source->bytes.data + 4);
    }
    ets_flatbuffer buffer;
    ets_flat_table root = ets_flat_open(&buffer, source->bytes, 0);
    *bundle = (ets_bundle){.program = ets_flat_bytes(root, BUNDLE_PROGRAM)};
    if (bundle->program.size == 0) {
        ets_flat_fail(&buffer, ETS_DAMAGED, root.position, "it holds no program");
    }
    ets_flat_vector suites = ets_flat_tables(root, BUNDLE_SUITES);
    for (uint32_t i = 0; i < suites.count; i++) {
        ETS_PUSH(source->arena, bundle->suites, read_suite(source->arena, ets_flat_table_at(suites, i)));
    }
    return ets_flat_status(&buffer, source, "bundled program");
}
