/* A bump allocator that measures what a fixed pool would need, whether it has one or uses the heap. */
#ifndef ETS_MODULE_POOL_H
#define ETS_MODULE_POOL_H

#include <stdbool.h>
#include <stddef.h>

enum {
    ETS_POOL_ALIGNMENT = 64
};

/* Zeroed, it is empty and uses the heap. */
typedef struct ets_pool {
    char *memory; /* Of a fixed pool. */
    size_t capacity;
    struct ets_pool_block *blocks; /* From the heap. */
    size_t used;                   /* With padding, since the last reset. */
    size_t peak;
    size_t call_peak; /* Since the current call began. ets_call_begin() clears this and `refused`. */
    size_t refused;   /* The capacity that the last request to fail would have needed. */
    bool zeroes;      /* Blocks from the heap are zeroed. */
} ets_pool;

/* Makes it a fixed pool of `capacity` bytes; 0 leaves it on the heap. False if there is no memory for it. */
bool ets_pool_set_capacity(ets_pool *pool, size_t capacity);

/* NULL if there is no room, or if `alignment` is not a power of two. */
void *ets_pool_allocate(ets_pool *pool, size_t size, size_t alignment);

/* The same for `count` items, at ETS_POOL_ALIGNMENT. */
void *ets_pool_allocate_array(ets_pool *pool, size_t count, size_t size);

/* Raises the peaks to `size`, for room that must be there though it is not taken. */
void ets_pool_note_need(ets_pool *pool, size_t size);

/* A moment in a pool's life. Zeroed, it is the beginning. */
typedef struct ets_pool_mark {
    struct ets_pool_block *blocks;
    size_t used;
} ets_pool_mark;

ets_pool_mark ets_pool_get_mark(const ets_pool *pool);

/* Takes back everything that was allocated since `mark`. The peaks stay. */
void ets_pool_rewind(ets_pool *pool, ets_pool_mark mark);

void ets_pool_reset(ets_pool *pool);
void ets_pool_deinit(ets_pool *pool);

#endif
