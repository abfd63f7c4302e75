#include "formats/arrays/npy.h"

#include <inttypes.h>
#include <stdio.h>

static const char magic[] = "\x93NUMPY";

enum {
    MAGIC_SIZE = sizeof magic - 1,
    LENGTH_POSITION = MAGIC_SIZE + 2, /* After the two bytes of the version. */
    DATA_ALIGNMENT = 64,
};

/* NumPy's code for each type that it has. */
static const char *const codes[] = {
    [ETS_UINT8] = "u1",       [ETS_INT8] = "i1",      [ETS_INT16] = "i2",   [ETS_INT32] = "i4",
    [ETS_INT64] = "i8",       [ETS_FLOAT16] = "f2",   [ETS_FLOAT32] = "f4", [ETS_FLOAT64] = "f8",
    [ETS_COMPLEX128] = "c16", [ETS_COMPLEX64] = "c8", [ETS_BOOL] = "b1",    [ETS_UINT16] = "u2",
    [ETS_UINT32] = "u4",      [ETS_UINT64] = "u8",
};

/* The header is a Python dict with three keys. */
typedef struct header {
    const char *code; /* With its byte order: "<f4". */
    bool is_fortran, has_order, has_shape;
    int64_t sizes[ETS_MAX_RANK];
    uint32_t rank;
} header;

static bool accept(const char **cursor, const char *token) {
    *cursor += strspn(*cursor, " \t\r\n");
    if (!ets_starts_with(*cursor, token)) {
        return false;
    }
    *cursor += strlen(token);
    return true;
}

static const char *parse_string(ets_arena *arena, const char **cursor) {
    if (!accept(cursor, "'") && !accept(cursor, "\"")) {
        return NULL;
    }
    const char *start = *cursor;
    const char *end = strchr(start, start[-1]);
    if (!end) {
        return NULL;
    }
    *cursor = end + 1;
    return ets_copy_text(arena, start, (size_t)(end - start));
}

static bool parse_shape(const char **cursor, header *parsed) {
    if (!accept(cursor, "(")) {
        return false;
    }
    for (parsed->rank = 0; !accept(cursor, ")"); accept(cursor, ",")) {
        if (parsed->rank == ETS_MAX_RANK || **cursor < '0' || **cursor > '9') {
            return false;
        }
        char *end = NULL;
        parsed->sizes[parsed->rank++] = strtoll(*cursor, &end, 10);
        *cursor = end;
        accept(cursor, "L"); /* From Python 2. */
    }
    return true;
}

static bool parse_entry(ets_arena *arena, const char **cursor, header *parsed) {
    const char *key = parse_string(arena, cursor);
    if (!key || !accept(cursor, ":")) {
        return false;
    }
    if (strcmp(key, "descr") == 0) {
        parsed->code = accept(cursor, "[") ? "structured" : parse_string(arena, cursor);
        return parsed->code != NULL;
    }
    if (strcmp(key, "fortran_order") == 0) {
        parsed->is_fortran = accept(cursor, "True");
        parsed->has_order = parsed->is_fortran || accept(cursor, "False");
        return parsed->has_order;
    }
    parsed->has_shape = strcmp(key, "shape") == 0 && parse_shape(cursor, parsed);
    return parsed->has_shape;
}

static bool parse_header(ets_arena *arena, const char *cursor, header *parsed) {
    if (!accept(&cursor, "{")) {
        return false;
    }
    for (; !accept(&cursor, "}"); accept(&cursor, ",")) {
        if (!parse_entry(arena, &cursor, parsed)) {
            return false;
        }
    }
    return parsed->code && parsed->has_order && parsed->has_shape;
}

static int16_t find_type(const char *code) {
    code += *code && strchr("<>|=", *code);
    if (strcmp(code, "V2") == 0) {
        return ETS_UINT16; /* Two plain bytes, which is how NumPy saves the bfloat16 of ml_dtypes. */
    }
    for (size_t type = 0; type < ETS_COUNT(codes); type++) {
        if (ets_same_text(codes[type], code)) {
            return (int16_t)type;
        }
    }
    return ETS_NO_TYPE;
}

static ets_status read_header(const ets_source *source, header *parsed, size_t *data_position) {
    ets_bytes bytes = source->bytes;
    if (bytes.size < LENGTH_POSITION || memcmp(bytes.data, magic, MAGIC_SIZE) != 0) {
        return ets_fail(source->error, ETS_UNSUPPORTED, "%s: not a NumPy .npy file", source->name);
    }
    uint8_t version = bytes.data[MAGIC_SIZE];
    if (version < 1 || version > 3) {
        return ets_fail_at(source->error, ETS_UNSUPPORTED, MAGIC_SIZE,
                           "%s: .npy version %d is not supported; 1 to 3 are", source->name, version);
    }
    size_t start = LENGTH_POSITION + (version == 1 ? 2 : 4);
    if (bytes.size < start) {
        return ets_fail_as_cut(source, "array", start);
    }
    uint64_t length = ets_load_little(bytes.data + LENGTH_POSITION, start - LENGTH_POSITION);
    if (start + length > bytes.size) {
        return ets_fail_as_cut(source, "array", start + length);
    }
    *data_position = start + (size_t)length;
    bool is_whole =
        parse_header(source->arena, ets_copy_text(source->arena, bytes.data + start, (size_t)length), parsed);
    if (parsed->code && find_type(parsed->code) == ETS_NO_TYPE) {
        return ets_fail(source->error, ETS_UNSUPPORTED, "%s: the array's type, %.32s, is not one of a tensor",
                        source->name, parsed->code);
    }
    return is_whole ? ETS_OK
                    : ets_fail_at(source->error, ETS_DAMAGED, start, "%s: the array's header is damaged",
                                  source->name);
}

static ets_bytes swap_bytes(ets_arena *arena, ets_bytes data, size_t width) {
    uint8_t *swapped = ETS_NEW(arena, uint8_t, data.size);
    for (size_t i = 0; i < data.size; i++) {
        swapped[i] = data.data[i ^ (width - 1)];
    }
    return (ets_bytes){swapped, data.size};
}

static const int64_t *fortran_strides(ets_arena *arena, const ets_shape *shape) {
    int64_t *strides = ETS_NEW(arena, int64_t, shape->rank);
    int64_t stride = 1;
    for (uint32_t i = 0; i < shape->rank; i++) {
        strides[i] = stride;
        stride *= ETS_MAX(shape->sizes[i], 1);
    }
    return strides;
}

ets_status ets_read_npy(const ets_source *source, ets_trace_tensor *tensor) {
    header *parsed = ETS_NEW(source->arena, header, 1);
    size_t position = 0;
    ETS_TRY(read_header(source, parsed, &position));

    ets_shape shape = {.sizes = parsed->sizes, .rank = parsed->rank, .type = find_type(parsed->code)};
    int64_t size = ets_shape_bytes(&shape);
    if (size < 0) {
        return ets_fail(source->error, ETS_DAMAGED, "%s: the array has impossible sizes", source->name);
    }
    if ((uint64_t)size > source->bytes.size - position) {
        return ets_fail_as_cut(source, "array", position + (uint64_t)size);
    }
    *tensor = (ets_trace_tensor){
        .shape = shape,
        .strides = parsed->is_fortran && shape.rank > 1 ? fortran_strides(source->arena, &shape) : NULL,
        .state = ETS_TENSOR_STORED,
        .data = {source->bytes.data + position, (size_t)size},
    };
    if (parsed->code[0] == '>') {
        size_t parts = parsed->code[1] == 'c' ? 2 : 1; /* A complex number is swapped in halves. */
        tensor->data = swap_bytes(source->arena, tensor->data, ets_scalar_size(shape.type) / parts);
    }
    return ETS_OK;
}

ets_bytes ets_npy_header(ets_arena *arena, const ets_shape *shape) {
    if ((size_t)shape->type >= ETS_COUNT(codes) || !codes[shape->type] || shape->rank > ETS_MAX_RANK) {
        return (ets_bytes){0};
    }
    const char *sizes = "";
    for (uint32_t i = 0; i < shape->rank; i++) {
        sizes = ets_format(arena, "%s%s%" PRId64, sizes, i ? ", " : "", shape->sizes[i]);
    }
    const char *text = ets_format(arena, "{'descr': '%c%s', 'fortran_order': False, 'shape': (%s%s), }",
                                  ets_scalar_size(shape->type) == 1 ? '|' : '<', codes[shape->type], sizes,
                                  shape->rank == 1 ? "," : "");
    size_t start = LENGTH_POSITION + 2;
    size_t size = (start + strlen(text)) / DATA_ALIGNMENT * DATA_ALIGNMENT + DATA_ALIGNMENT;
    size_t length = size - start;
    uint8_t *bytes = ETS_NEW(arena, uint8_t, size + 1);
    memcpy(bytes, magic, MAGIC_SIZE);
    bytes[MAGIC_SIZE] = 1;
    bytes[LENGTH_POSITION] = (uint8_t)length;
    bytes[LENGTH_POSITION + 1] = (uint8_t)(length >> 8);
    (void)snprintf((char *)bytes + start, length + 1, "%-*s\n", (int)length - 1, text);
    return (ets_bytes){bytes, size};
}
