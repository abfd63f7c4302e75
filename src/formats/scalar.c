#include "formats/scalar.h"

#include <stdbool.h>

#include "base/list.h"

static const struct {
    const char *name;
    uint8_t size;
} types[] = {
    [0] = {"uint8", 1},
    [1] = {"int8", 1},
    [2] = {"int16", 2},
    [3] = {"int32", 4},
    [4] = {"int64", 8},
    [5] = {"float16", 2},
    [6] = {"float32", 4},
    [7] = {"float64", 8},
    [8] = {"complex32", 4},
    [9] = {"complex64", 8},
    [10] = {"complex128", 16},
    [11] = {"bool", 1},
    [12] = {"qint8", 1},
    [13] = {"quint8", 1},
    [14] = {"qint32", 4},
    [15] = {"bfloat16", 2},
    [16] = {"quint4x2", 1},
    [17] = {"quint2x4", 1},
    [18] = {"bits1x8", 1},
    [19] = {"bits2x4", 1},
    [20] = {"bits4x2", 1},
    [21] = {"bits8", 1},
    [22] = {"bits16", 2},
    [23] = {"float8_e5m2", 1},
    [24] = {"float8_e4m3fn", 1},
    [25] = {"float8_e5m2fnuz", 1},
    [26] = {"float8_e4m3fnuz", 1},
    [27] = {"uint16", 2},
    [28] = {"uint32", 4},
    [29] = {"uint64", 8},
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
