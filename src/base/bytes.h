/* A range of bytes, and the numbers stored in it. */
#ifndef ETS_BASE_BYTES_H
#define ETS_BASE_BYTES_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "base/system/libc.h"

typedef struct ets_bytes {
    const uint8_t *data;
    size_t size;
} ets_bytes;

/* Whether `size` bytes from `offset` lie within the range. */
static inline bool ets_bytes_hold(ets_bytes bytes, uint64_t offset, uint64_t size) {
    return offset <= bytes.size && size <= bytes.size - offset;
}

/* Whether the range has the `size` bytes of `expected` at `offset`. */
static inline bool ets_bytes_have(ets_bytes bytes, uint64_t offset, const void *expected, size_t size) {
    return ets_bytes_hold(bytes, offset, size) && memcmp(bytes.data + offset, expected, size) == 0;
}

/* A little-endian number of 1 to 8 bytes, which the caller knows to be there. */
__attribute__((always_inline)) static inline uint64_t ets_load_little(const uint8_t *data, size_t size) {
    uint64_t value = 0;
    memcpy(&value, data, size);
#if __BYTE_ORDER__ == __ORDER_BIG_ENDIAN__
    value = __builtin_bswap64(value);
#endif
    return value;
}

#endif
