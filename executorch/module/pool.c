#include "pool.h"

#include <stdint.h>
#include <stdlib.h>

/* Small enough that sums of sizes and alignments cannot overflow. */
#define MAX_SIZE (SIZE_MAX / 4)

struct ets_pool_block {
    struct ets_pool_block *next;
};

static size_t padding_at(uintptr_t position, size_t alignment) {
    return (0 - position) & (alignment - 1);
}

static char *align(char *pointer, size_t alignment) {
    return pointer + padding_at((uintptr_t)pointer, alignment);
}

bool ets_pool_set_capacity(ets_pool *pool, size_t capacity) {
    void *memory = NULL;
    if (capacity > MAX_SIZE || (capacity && posix_memalign(&memory, ETS_POOL_ALIGNMENT, capacity) != 0)) {
        return false;
    }
    pool->memory = memory;
    pool->capacity = capacity;
    return true;
}

static void *take_from_heap(ets_pool *pool, size_t size, size_t alignment) {
    size_t total = sizeof(struct ets_pool_block) + alignment + size;
    struct ets_pool_block *block = pool->zeroes ? calloc(1, total) : malloc(total);
    if (!block) {
        return NULL;
    }
    block->next = pool->blocks;
    pool->blocks = block;
    return align((char *)(block + 1), alignment);
}

void ets_pool_note_need(ets_pool *pool, size_t size) {
    pool->peak = size > pool->peak ? size : pool->peak;
    pool->call_peak = size > pool->call_peak ? size : pool->call_peak;
}

void *ets_pool_allocate(ets_pool *pool, size_t size, size_t alignment) {
    if (size > MAX_SIZE || alignment == 0 || alignment > MAX_SIZE || (alignment & (alignment - 1))) {
        return NULL;
    }
    /* Past the pool's own alignment, padding depends on where the pool lies, so count the worst. */
    size_t known = alignment < ETS_POOL_ALIGNMENT ? alignment : ETS_POOL_ALIGNMENT;
    size_t used = pool->used + padding_at(pool->used, known) + (alignment - known) + size;

    void *memory = NULL;
    if (!pool->memory) {
        memory = take_from_heap(pool, size, alignment);
    } else if (used <= pool->capacity) {
        memory = align(pool->memory + pool->used, alignment);
    }
    if (!memory) {
        pool->refused = used;
        return NULL;
    }
    pool->used = used;
    ets_pool_note_need(pool, used);
    return memory;
}

void *ets_pool_allocate_array(ets_pool *pool, size_t count, size_t size) {
    return size && count > MAX_SIZE / size ? NULL : ets_pool_allocate(pool, count * size, ETS_POOL_ALIGNMENT);
}

ets_pool_mark ets_pool_get_mark(const ets_pool *pool) {
    return (ets_pool_mark){pool->blocks, pool->used};
}

void ets_pool_rewind(ets_pool *pool, ets_pool_mark mark) {
    while (pool->blocks != mark.blocks) {
        struct ets_pool_block *block = pool->blocks;
        pool->blocks = block->next;
        free(block);
    }
    pool->used = mark.used;
}

void ets_pool_reset(ets_pool *pool) {
    ets_pool_rewind(pool, (ets_pool_mark){0});
}

void ets_pool_deinit(ets_pool *pool) {
    ets_pool_reset(pool);
    free(pool->memory);
}
