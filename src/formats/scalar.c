#include "formats/scalar.h"

#include <stdbool.h>
#include <string.h>

#include "base/list.h"

static const struct {
    const char *name;
    uint8_t size;
} types[] = {
    [ETS_UINT8] = {"uint8", 1},
    [ETS_INT8] = {"int8", 1},
    [ETS_INT16] = {"int16", 2},
    [ETS_INT32] = {"int32", 4},
    [ETS_INT64] = {"int64", 8},
    [ETS_FLOAT16] = {"float16", 2},
    [ETS_FLOAT32] = {"float32", 4},
    [ETS_FLOAT64] = {"float64", 8},
    [ETS_COMPLEX32] = {"complex32", 4},
    [ETS_COMPLEX64] = {"complex64", 8},
    [ETS_COMPLEX128] = {"complex128", 16},
    [ETS_BOOL] = {"bool", 1},
    [ETS_QINT8] = {"qint8", 1},
    [ETS_QUINT8] = {"quint8", 1},
    [ETS_QINT32] = {"qint32", 4},
    [ETS_BFLOAT16] = {"bfloat16", 2},
    [ETS_QUINT4X2] = {"quint4x2", 1},
    [ETS_QUINT2X4] = {"quint2x4", 1},
    [ETS_BITS1X8] = {"bits1x8", 1},
    [ETS_BITS2X4] = {"bits2x4", 1},
    [ETS_BITS4X2] = {"bits4x2", 1},
    [ETS_BITS8] = {"bits8", 1},
    [ETS_BITS16] = {"bits16", 2},
    [ETS_FLOAT8_E5M2] = {"float8_e5m2", 1},
    [ETS_FLOAT8_E4M3FN] = {"float8_e4m3fn", 1},
    [ETS_FLOAT8_E5M2FNUZ] = {"float8_e5m2fnuz", 1},
    [ETS_FLOAT8_E4M3FNUZ] = {"float8_e4m3fnuz", 1},
    [ETS_UINT16] = {"uint16", 2},
    [ETS_UINT32] = {"uint32", 4},
    [ETS_UINT64] = {"uint64", 8},
};

const char *ets_scalar_name(int type) {
    return (size_t)type < ETS_COUNT(types) ? types[type].name : NULL;
}

size_t ets_scalar_size(int type) {
    return (size_t)type < ETS_COUNT(types) ? types[type].size : 0;
}

static bool multiply(int64_t *product, int64_t factor) {
    return factor >= 0 && !__builtin_mul_overflow(*product, factor, product) && *product <= INT64_C(1) << 62;
}

int64_t ets_shape_elements(const ets_shape *shape) {
    /* Sizes of 0 are set aside, so that a caller may multiply the others in any order. */
    int64_t product = 1;
    bool is_empty = false;
    for (uint32_t i = 0; i < shape->rank; i++) {
        if (shape->sizes[i] == 0) {
            is_empty = true;
        } else if (!multiply(&product, shape->sizes[i])) {
            return -1;
        }
    }
    return is_empty ? 0 : product;
}

int64_t ets_shape_bytes(const ets_shape *shape) {
    int64_t product = (int64_t)ets_scalar_size(shape->type);
    return multiply(&product, ets_shape_elements(shape)) ? product : -1;
}

bool ets_same_sizes(const ets_shape *a, const ets_shape *b) {
    return a->rank == b->rank && (a->rank == 0 || memcmp(a->sizes, b->sizes, a->rank * sizeof(int64_t)) == 0);
}
