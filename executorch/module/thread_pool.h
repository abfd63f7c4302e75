/* ExecuTorch's thread pool, which the whole process shares. Any thread may call these. */
#ifndef ETS_MODULE_THREAD_POOL_H
#define ETS_MODULE_THREAD_POOL_H

#include <stdint.h>

/* Counts a user of the pool, and resizes the pool unless `threads` is 0. Returns 0, or with no user counted,
 * ETS_CODE_INVALID_STATE if the pool has another user and ETS_CODE_NOT_SUPPORTED if it cannot have that size.
 * `*current` is set to the pool's size either way. */
uint32_t ets_thread_pool_hold(uint32_t threads, uint32_t *current);
void ets_thread_pool_release(void);

#endif
