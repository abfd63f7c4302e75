/* Element types of tensors, numbered as ExecuTorch's ScalarType in every struct that the readers give. */
#ifndef ETS_FORMATS_SCALAR_H
#define ETS_FORMATS_SCALAR_H

#include <stddef.h>
#include <stdint.h>

/* "float32", "bfloat16" and so on, as PyTorch spells them. NULL for an unknown type. */
const char *ets_scalar_name(int type);

/* In bytes. 0 for an unknown type. */
size_t ets_scalar_size(int type);

/* The most dimensions that a reader accepts. ExecuTorch's own limit is 16. */
enum {
    ETS_MAX_RANK = 64
};

/* A tensor's type and sizes. */
typedef struct ets_shape {
    const int64_t *sizes;
    uint32_t rank;
    int16_t type;    /* -1 if unknown. */
    uint8_t dynamic; /* The sizes are bounds or hints, so nothing may be computed from them as a fact. */
} ets_shape;

/* The product of the sizes. -1 if one is negative or the product passes 2^62. */
int64_t ets_shape_elements(const ets_shape *shape);

/* The bytes of its elements: 0 for an unknown type, and -1 as above or if they pass 2^62. */
int64_t ets_shape_bytes(const ets_shape *shape);

#endif
