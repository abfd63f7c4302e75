#include "analysis/numerics/elements.h"

#include <math.h>
#include <string.h>

enum {
    WIDEST_ELEMENT = 8,
    GATHERED = 512,
};

/* ---- Scalar types ---- */

typedef enum special_values {
    AS_IEEE,          /* The top exponent is infinity or NaN. */
    NAN_AT_TOP,       /* No infinity; all ones is NaN. */
    NAN_AT_MINUS_ZERO /* No infinity and no negative zero. */
} special_values;

static inline double small_float(uint32_t bits, unsigned exponent_bits, unsigned fraction_bits, int bias,
                                 special_values specials) {
    uint32_t sign = 1U << (exponent_bits + fraction_bits), magnitude = bits & (sign - 1);
    uint32_t exponent = magnitude >> fraction_bits, fraction = magnitude & ((1U << fraction_bits) - 1);
    if ((specials == NAN_AT_TOP && magnitude == sign - 1) ||
        (specials == NAN_AT_MINUS_ZERO && bits == sign)) {
        return NAN;
    }
    double value = fraction ? NAN : INFINITY;
    if (specials != AS_IEEE || exponent != (1U << exponent_bits) - 1) {
        uint64_t step_bits = (uint64_t)(1023 - bias - (int)fraction_bits + (int)ETS_MAX(exponent, 1)) << 52;
        double step = 0;
        memcpy(&step, &step_bits, sizeof step);
        value = step * (exponent ? fraction | 1U << fraction_bits : fraction);
    }
    return bits & sign ? -value : value;
}

#define DECODER(name, type, value)                                                  \
    static void decode_##name(const uint8_t *bytes, size_t count, double *values) { \
        for (size_t i = 0; i < count; i++) {                                        \
            type stored;                                                            \
            memcpy(&stored, bytes + i * sizeof stored, sizeof stored);              \
            values[i] = (double)(value);                                            \
        }                                                                           \
    }

DECODER(uint8, uint8_t, stored)
DECODER(uint16, uint16_t, stored)
DECODER(uint32, uint32_t, stored)
DECODER(uint64, uint64_t, stored)
DECODER(int8, int8_t, stored)
DECODER(int16, int16_t, stored)
DECODER(int32, int32_t, stored)
DECODER(int64, int64_t, stored)
DECODER(boolean, uint8_t, stored != 0)
DECODER(float32, float, stored)
DECODER(float64, double, stored)
DECODER(float16, uint16_t, small_float(stored, 5, 10, 15, AS_IEEE))
DECODER(bfloat16, uint16_t, small_float(stored, 8, 7, 127, AS_IEEE))
DECODER(e5m2, uint8_t, small_float(stored, 5, 2, 15, AS_IEEE))
DECODER(e4m3fn, uint8_t, small_float(stored, 4, 3, 7, NAN_AT_TOP))
DECODER(e5m2fnuz, uint8_t, small_float(stored, 5, 2, 16, NAN_AT_MINUS_ZERO))
DECODER(e4m3fnuz, uint8_t, small_float(stored, 4, 3, 8, NAN_AT_MINUS_ZERO))

static const struct {
    void (*decode)(const uint8_t *bytes, size_t count, double *values);
    bool is_real;
} types[] = {
    [ETS_UINT8] = {decode_uint8},
    [ETS_INT8] = {decode_int8},
    [ETS_INT16] = {decode_int16},
    [ETS_INT32] = {decode_int32},
    [ETS_INT64] = {decode_int64},
    [ETS_FLOAT16] = {decode_float16, true},
    [ETS_FLOAT32] = {decode_float32, true},
    [ETS_FLOAT64] = {decode_float64, true},
    [ETS_BOOL] = {decode_boolean},
    [ETS_QINT8] = {decode_int8},
    [ETS_QUINT8] = {decode_uint8},
    [ETS_QINT32] = {decode_int32},
    [ETS_BFLOAT16] = {decode_bfloat16, true},
    [ETS_BITS16] = {decode_uint16},
    [ETS_FLOAT8_E5M2] = {decode_e5m2, true},
    [ETS_FLOAT8_E4M3FN] = {decode_e4m3fn, true},
    [ETS_FLOAT8_E5M2FNUZ] = {decode_e5m2fnuz, true},
    [ETS_FLOAT8_E4M3FNUZ] = {decode_e4m3fnuz, true},
    [ETS_UINT16] = {decode_uint16},
    [ETS_UINT32] = {decode_uint32},
    [ETS_UINT64] = {decode_uint64},
};

static bool is_readable(int type) {
    return (size_t)type < ETS_COUNT(types) && types[type].decode && ets_scalar_size(type) > 0;
}

bool ets_scalar_is_real(int type) {
    return is_readable(type) && types[type].is_real;
}

ets_trace_tensor ets_scalar_as_tensor(const ets_trace_value *value) {
    static const uint8_t truth[] = {0, 1};
    if (value->kind == ETS_VALUE_BOOL) {
        return (ets_trace_tensor){.shape.type = ETS_BOOL, .data = {&truth[value->integer != 0], 1}};
    }
    if (value->kind == ETS_VALUE_INT) {
        return (ets_trace_tensor){.shape.type = ETS_INT64, .data = {(const uint8_t *)&value->integer, 8}};
    }
    return (ets_trace_tensor){.shape.type = ETS_FLOAT64, .data = {(const uint8_t *)&value->real, 8}};
}

/* ---- Layout ---- */

static bool is_row_major(const ets_shape *shape, const int64_t *strides) {
    int64_t expected = 1;
    for (uint32_t i = shape->rank; i-- > 0; expected *= shape->sizes[i]) {
        if (shape->sizes[i] > 1 && strides[i] != expected) {
            return false;
        }
    }
    return true;
}

static bool is_dense(const ets_shape *shape, const int64_t *strides, int64_t count) {
    for (int64_t filled = 1; filled < count;) {
        uint32_t next = 0;
        while (next < shape->rank && (shape->sizes[next] == 1 || strides[next] != filled)) {
            next++;
        }
        if (next == shape->rank) {
            return false;
        }
        filled *= shape->sizes[next];
    }
    return true;
}

/* How many elements lie from the first to the last, or -1 if the strides are impossible. */
static int64_t extent_of(const ets_shape *shape, const int64_t *strides) {
    int64_t extent = 1;
    for (uint32_t i = 0; i < shape->rank; i++) {
        int64_t reach = 0;
        if (__builtin_mul_overflow(shape->sizes[i] - 1, strides[i], &reach) || reach < 0 ||
            __builtin_add_overflow(extent, reach, &extent)) {
            return -1;
        }
    }
    return extent;
}

static ets_presence place(const ets_trace_tensor *tensor, int64_t count, ets_bytes data,
                          ets_elements *elements) {
    const ets_shape *shape = &tensor->shape;
    const int64_t *strides =
        tensor->strides && !is_row_major(shape, tensor->strides) ? tensor->strides : NULL;
    int64_t extent = strides ? extent_of(shape, strides) : count;
    /* Elements that overlap would let a few bytes stand for any amount of work. */
    if (extent < count) {
        return ETS_UNREADABLE;
    }
    size_t size = ets_scalar_size(shape->type);
    if ((uint64_t)extent > data.size / size) {
        return ETS_OUT_OF_BOUNDS;
    }
    elements->strides = strides;
    elements->dense = !strides || is_dense(shape, strides, count);
    elements->count = (size_t)count;
    elements->bytes = (ets_bytes){data.data, (size_t)extent * size};
    return ETS_PRESENT;
}

ets_presence ets_resolve_tensor(const ets_trace_tensor *tensor, ets_bytes debug_buffer,
                                ets_elements *elements) {
    *elements = (ets_elements){.shape = tensor->shape, .dense = true};
    if (tensor->state == ETS_TENSOR_SUMMARY) {
        return ETS_ONLY_SUMMARY;
    }
    int64_t count = tensor->shape.rank <= ETS_MAX_READ_RANK ? ets_shape_elements(&tensor->shape) : -1;
    if (count < 0 || !is_readable(tensor->shape.type)) {
        return ETS_UNREADABLE;
    }
    if (count == 0) {
        return ETS_PRESENT;
    }
    if (tensor->state == ETS_TENSOR_STORED) {
        return place(tensor, count, tensor->data, elements);
    }
    if (tensor->state == ETS_TENSOR_DROPPED || tensor->offset < 0) {
        return ETS_NOT_KEPT;
    }
    if (!debug_buffer.data) {
        return ETS_NO_DEBUG_BUFFER;
    }
    if ((uint64_t)tensor->offset > debug_buffer.size) {
        return ETS_OUT_OF_BOUNDS;
    }
    size_t offset = (size_t)tensor->offset;
    return place(tensor, count, (ets_bytes){debug_buffer.data + offset, debug_buffer.size - offset},
                 elements);
}

const char *ets_presence_text(ets_presence presence) {
    static const char *const texts[] = {
        [ETS_PRESENT] = "present",
        [ETS_ONLY_SUMMARY] = "summary only",
        [ETS_NOT_KEPT] = "dropped by the recorder",
        [ETS_NO_DEBUG_BUFFER] = "no debug buffer",
        [ETS_OUT_OF_BOUNDS] = "past the end of its data",
        [ETS_UNREADABLE] = "unreadable type or layout",
    };
    return texts[presence];
}

/* ---- Reading ---- */

static inline void gather(const ets_elements *elements, size_t first, size_t count, uint8_t *bytes,
                          size_t size) {
    const int64_t *sizes = elements->shape.sizes, *strides = elements->strides;
    int64_t index[ETS_MAX_READ_RANK], offset = 0;
    for (uint32_t axis = elements->shape.rank; axis-- > 0;) {
        index[axis] = (int64_t)first % sizes[axis];
        first /= (size_t)sizes[axis];
        offset += index[axis] * strides[axis];
    }
    for (size_t i = 0; i < count; i++) {
        memcpy(bytes + i * size, elements->bytes.data + (size_t)offset * size, size);
        for (uint32_t axis = elements->shape.rank; axis-- > 0;) {
            if (++index[axis] < sizes[axis]) {
                offset += strides[axis];
                break;
            }
            index[axis] = 0;
            offset -= (sizes[axis] - 1) * strides[axis];
        }
    }
}

void ets_copy_elements(const ets_elements *elements, size_t first, size_t count, void *bytes) {
    size_t size = ets_scalar_size(elements->shape.type);
    if (count == 0) {
        return;
    }
    if (!elements->strides) {
        memcpy(bytes, elements->bytes.data + first * size, count * size);
    } else if (size == sizeof(float)) { /* With a constant size, each copy is one move. */
        gather(elements, first, count, bytes, sizeof(float));
    } else {
        gather(elements, first, count, bytes, size);
    }
}

void ets_read_elements(const ets_elements *elements, size_t first, size_t count, double *values) {
    int type = elements->shape.type;
    for (size_t done = 0; done < count; done += GATHERED) {
        uint8_t gathered[GATHERED * WIDEST_ELEMENT];
        size_t part = ETS_MIN(count - done, (size_t)GATHERED);
        if (elements->strides) {
            ets_copy_elements(elements, first + done, part, gathered);
        }
        const uint8_t *in_place = elements->bytes.data + (first + done) * ets_scalar_size(type);
        types[type].decode(elements->strides ? gathered : in_place, part, values + done);
    }
    for (size_t i = 0; elements->scale != 0 && i < count; i++) {
        values[i] = (values[i] - elements->zero_point) * elements->scale;
    }
}

void ets_release_elements(const ets_elements *elements, size_t first, size_t count) {
    size_t size = ets_scalar_size(elements->shape.type);
    if (!elements->strides) {
        ets_release_pages(elements->mapping, (ets_bytes){elements->bytes.data + first * size, count * size});
    } else if (first + count == elements->count) {
        ets_release_pages(elements->mapping, elements->bytes);
    }
}
