#include "record/elements.h"

#include "record/portable.h"

enum element_encoding {
    ELEMENT_UNSIGNED,
    ELEMENT_SIGNED,
    ELEMENT_IEEE,         /* A sign, an exponent and a fraction, with infinities and NaNs. */
    ELEMENT_FINITE,       /* No infinities: all ones is NaN. */
    ELEMENT_UNSIGNED_ZERO /* No infinities, and one more bias: negative zero is NaN. */
};

typedef struct element_type {
    uint8_t size;
    uint8_t encoding;
    uint8_t fraction_bits;
} element_type;

enum {
    TYPE_FLOAT = 6,
    TYPE_COUNT = 30
};

/* By ExecuTorch's ScalarType. Complex numbers count as pairs of reals, and packed types as bytes. */
static const element_type element_types[TYPE_COUNT] = {
    [0] = {1, ELEMENT_UNSIGNED, 0},       /* uint8 */
    [1] = {1, ELEMENT_SIGNED, 0},         /* int8 */
    [2] = {2, ELEMENT_SIGNED, 0},         /* int16 */
    [3] = {4, ELEMENT_SIGNED, 0},         /* int32 */
    [4] = {8, ELEMENT_SIGNED, 0},         /* int64 */
    [5] = {2, ELEMENT_IEEE, 10},          /* half */
    [6] = {4, ELEMENT_IEEE, 23},          /* float */
    [7] = {8, ELEMENT_IEEE, 52},          /* double */
    [8] = {2, ELEMENT_IEEE, 10},          /* complex half */
    [9] = {4, ELEMENT_IEEE, 23},          /* complex float */
    [10] = {8, ELEMENT_IEEE, 52},         /* complex double */
    [11] = {1, ELEMENT_UNSIGNED, 0},      /* bool */
    [12] = {1, ELEMENT_SIGNED, 0},        /* qint8 */
    [13] = {1, ELEMENT_UNSIGNED, 0},      /* quint8 */
    [14] = {4, ELEMENT_SIGNED, 0},        /* qint32 */
    [15] = {2, ELEMENT_IEEE, 7},          /* bfloat16 */
    [16] = {1, ELEMENT_UNSIGNED, 0},      /* quint4x2 */
    [17] = {1, ELEMENT_UNSIGNED, 0},      /* quint2x4 */
    [18] = {1, ELEMENT_UNSIGNED, 0},      /* bits1x8 */
    [19] = {1, ELEMENT_UNSIGNED, 0},      /* bits2x4 */
    [20] = {1, ELEMENT_UNSIGNED, 0},      /* bits4x2 */
    [21] = {1, ELEMENT_UNSIGNED, 0},      /* bits8 */
    [22] = {2, ELEMENT_UNSIGNED, 0},      /* bits16 */
    [23] = {1, ELEMENT_IEEE, 2},          /* float8_e5m2 */
    [24] = {1, ELEMENT_FINITE, 3},        /* float8_e4m3fn */
    [25] = {1, ELEMENT_UNSIGNED_ZERO, 2}, /* float8_e5m2fnuz */
    [26] = {1, ELEMENT_UNSIGNED_ZERO, 3}, /* float8_e4m3fnuz */
    [27] = {2, ELEMENT_UNSIGNED, 0},      /* uint16 */
    [28] = {4, ELEMENT_UNSIGNED, 0},      /* uint32 */
    [29] = {8, ELEMENT_UNSIGNED, 0},      /* uint64 */
};

static size_t parts_of(int32_t scalar_type) {
    return scalar_type >= 8 && scalar_type <= 10 ? 2 : 1;
}

size_t ets_element_size(int32_t scalar_type) {
    return (uint32_t)scalar_type < TYPE_COUNT ? element_types[scalar_type].size * parts_of(scalar_type) : 0;
}

typedef union double_bits {
    uint64_t bits;
    double value;
} double_bits;

#define DOUBLE_EXPONENT_MASK 0x7ff0000000000000U
#define DOUBLE_NAN 0x7ff8000000000000U

/* Any of the floats of one or two bytes. */
static double decode_narrow_float(const element_type *type, uint32_t bits) {
    uint32_t sign = type->size == 1 ? 0x80 : 0x8000, magnitude = bits & (sign - 1);
    uint32_t top_exponent = (sign - 1) >> type->fraction_bits, exponent = magnitude >> type->fraction_bits;
    uint32_t one = 1U << type->fraction_bits, fraction = magnitude & (one - 1);
    if (type->encoding == ELEMENT_IEEE && exponent == top_exponent) {
        return (double_bits){fraction != 0 ? DOUBLE_NAN : DOUBLE_EXPONENT_MASK}.value;
    }
    if ((type->encoding == ELEMENT_FINITE && magnitude == sign - 1) ||
        (type->encoding == ELEMENT_UNSIGNED_ZERO && bits == sign)) {
        return (double_bits){DOUBLE_NAN}.value;
    }
    uint32_t bias = top_exponent / 2 + (type->encoding == ELEMENT_UNSIGNED_ZERO);
    uint32_t scale = 1023 + (exponent == 0 ? 1 : exponent) - bias - type->fraction_bits;
    double value = (exponent == 0 ? fraction : one + fraction) * (double_bits){(uint64_t)scale << 52}.value;
    return (bits & sign) != 0 ? -value : value;
}

ETS_ALWAYS_INLINE double decode_element(const element_type *type, size_t size, const uint8_t *bytes) {
    union {
        uint64_t bits;
        int64_t integer;
        double wide;
        float narrow;
    } element = {0};
    if (type->encoding == ELEMENT_SIGNED && (bytes[size - 1] & 0x80) != 0) {
        element.integer = -1;
    }
    ets_copy_bytes(&element, bytes, size);
    switch (type->encoding) {
    case ELEMENT_UNSIGNED:
        return (double)element.bits;
    case ELEMENT_SIGNED:
        return (double)element.integer;
    default:
        return size == 8   ? element.wide
               : size == 4 ? element.narrow
                           : decode_narrow_float(type, (uint32_t)element.bits);
    }
}

ETS_ALWAYS_INLINE void summarize_as(const element_type *type, size_t size, const uint8_t *bytes, size_t count,
                                    ets_summary_record *summary) {
    double infinity = (double_bits){DOUBLE_EXPONENT_MASK}.value;
    double min = infinity, max = -infinity, sum = 0, share = count == 0 ? 0 : 1 / (double)count;
    size_t nans = 0, infinities = 0;
    for (size_t i = 0; i < count; i++) {
        double_bits element = {.value = decode_element(type, size, bytes + i * size)};
        /* By its bits, which holds even if the firmware is built with -ffast-math. */
        if (ETS_UNLIKELY((element.bits & DOUBLE_EXPONENT_MASK) == DOUBLE_EXPONENT_MASK)) {
            nans += element.bits << 12 != 0;
            infinities += element.bits << 12 == 0;
            continue;
        }
        min = element.value < min ? element.value : min;
        max = element.value > max ? element.value : max;
        sum += size == 8 ? element.value * share : element.value; /* Only doubles could overflow the sum. */
    }
    size_t finite = count - nans - infinities;
    double nan = (double_bits){DOUBLE_NAN}.value;
    summary->min = finite == 0 ? nan : min;
    summary->max = finite == 0 ? nan : max;
    summary->mean = finite == 0 ? nan : sum / (size == 8 ? (double)finite * share : (double)finite);
    summary->nan_count = nans;
    summary->infinity_count = infinities;
}

void ets_summarize_elements(int32_t scalar_type, const void *data, size_t count,
                            ets_summary_record *summary) {
    const element_type *type = &element_types[scalar_type];
    if (ETS_HAS_FAST_LIBRARY && scalar_type == TYPE_FLOAT) { /* Most tensors are, so it gets its own loop. */
        summarize_as(&element_types[TYPE_FLOAT], sizeof(float), data, count, summary);
    } else {
        summarize_as(type, type->size, data, count * parts_of(scalar_type), summary);
    }
}
