#include "thread_pool.h"

#include <pthread.h>

#include "engine.h"
#include "log_hook.h"

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static size_t users;

static uint32_t resize(uint32_t threads) {
    if (users > 0) {
        return ETS_CODE_INVALID_STATE;
    }
    return threads <= ETS_MODULE_MAX_THREADS && ets_engine_set_threads(threads) ? 0 : ETS_CODE_NOT_SUPPORTED;
}

/* The first to ask makes the pool, which then logs what it learns of the processor. */
static uint32_t count_threads_quietly(void) {
    ets_log_listener listener = {.quiet = true};
    ets_log_listen(&listener);
    uint32_t threads = ets_engine_threads();
    ets_log_stop_listening(&listener);
    return threads;
}

uint32_t ets_thread_pool_hold(uint32_t threads, uint32_t *current) {
    pthread_mutex_lock(&lock);
    uint32_t code = threads && threads != count_threads_quietly() ? resize(threads) : 0;
    *current = count_threads_quietly();
    users += code == 0;
    pthread_mutex_unlock(&lock);
    return code;
}

void ets_thread_pool_release(void) {
    pthread_mutex_lock(&lock);
    users--;
    pthread_mutex_unlock(&lock);
}
