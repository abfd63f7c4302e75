/* Element types of tensors, numbered as ExecuTorch's ScalarType in every struct that the readers give. */
#ifndef ETS_FORMATS_SCALAR_H
#define ETS_FORMATS_SCALAR_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum {
    ETS_NO_TYPE = -1,
    ETS_UINT8,
    ETS_INT8,
    ETS_INT16,
    ETS_INT32,
    ETS_INT64,
    ETS_FLOAT16,
    ETS_FLOAT32,
    ETS_FLOAT64,
    ETS_COMPLEX32,
    ETS_COMPLEX64,
    ETS_COMPLEX128,
    ETS_BOOL,
    ETS_QINT8,
    ETS_QUINT8,
    ETS_QINT32,
    ETS_BFLOAT16,
    ETS_QUINT4X2,
    ETS_QUINT2X4,
    ETS_BITS1X8,
    ETS_BITS2X4,
    ETS_BITS4X2,
    ETS_BITS8,
    ETS_BITS16,
    ETS_FLOAT8_E5M2,
    ETS_FLOAT8_E4M3FN,
    ETS_FLOAT8_E5M2FNUZ,
    ETS_FLOAT8_E4M3FNUZ,
    ETS_UINT16,
    ETS_UINT32,
    ETS_UINT64,
};

/* "float32", "bfloat16" and so on, as PyTorch spells them. NULL for an unknown type. */
const char *ets_scalar_name(int type);

/* In bytes. 0 for an unknown type. */
size_t ets_scalar_size(int type);

/* The most dimensions that a reader accepts. ExecuTorch's own limit is 16. */
enum {
    ETS_MAX_RANK = 64
};

typedef struct ets_formula ets_formula; /* See formats/etrecord/formula.h. */

/* A tensor's type and sizes. */
typedef struct ets_shape {
    const int64_t *sizes;
    uint32_t rank;
    int16_t type;    /* ETS_NO_TYPE if unknown. */
    uint8_t dynamic; /* The sizes are bounds or hints, so nothing may be computed from them as a fact. */
    /* For a dynamic shape whose sizes can be worked out for a run: a formula for each dimension that varies,
     * and NULL for each that does not. For any other shape it is NULL. */
    const ets_formula *const *formulas;
} ets_shape;

/* The product of the sizes. -1 if one is negative or the product passes 2^62. */
int64_t ets_shape_elements(const ets_shape *shape);

/* The bytes of its elements: 0 for an unknown type, and -1 as above or if they pass 2^62. */
int64_t ets_shape_bytes(const ets_shape *shape);

bool ets_same_sizes(const ets_shape *a, const ets_shape *b);

#endif
