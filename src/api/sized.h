/* Taking a struct from a caller who may have been built against another version of it. */
#ifndef ETS_API_SIZED_H
#define ETS_API_SIZED_H

#include "base/list.h"

/* Copies a caller's struct that begins with its size. Fields that the caller's version lacks, and all of them
 * if `given` is NULL, are zero. A caller who left the size 0 has at least the struct as it was first
 * released, which ended with the member `last_released`, so that much is read. */
#define ETS_COPY_SIZED(copy, given, last_released) \
    ets_copy_sized(copy, sizeof *(copy), given,    \
                   offsetof(__typeof__(*(copy)), last_released) + sizeof(copy)->last_released)

static inline void ets_copy_sized(void *copy, size_t size, const void *given, size_t first_size) {
    memset(copy, 0, size);
    if (given) {
        size_t stated = *(const size_t *)given;
        memcpy(copy, given, ETS_MIN(size, stated ? stated : first_size));
    }
}

#endif
