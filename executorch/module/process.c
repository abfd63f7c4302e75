/* ExecuTorch's log hook has no context argument, so this file has the only global and the only
 * thread-local. */
#include "process.h"

#include <pthread.h>
#include <stdatomic.h>

#include "engine.h"

static struct {
    pthread_once_t started;
    _Atomic uint64_t calls;

    pthread_mutex_t log_lock;
    ets_log_buffer log;
    ets_log_entry log_entries[ETS_MODULE_LOG_CAPACITY];

    pthread_mutex_t thread_pool_lock;
    size_t thread_pool_users;
} process = {.started = PTHREAD_ONCE_INIT,
             .log_lock = PTHREAD_MUTEX_INITIALIZER,
             .thread_pool_lock = PTHREAD_MUTEX_INITIALIZER};

static _Thread_local ets_log_listener *current_listener;

static void lock(void *mutex) {
    pthread_mutex_lock(mutex);
}

static void unlock(void *mutex) {
    pthread_mutex_unlock(mutex);
}

static bool take_log_line(const ets_log_message *message) {
    ets_log_listener *listener = current_listener;
    ets_log_buffer_add(&process.log, listener ? listener->call : 0, message);
    if (listener) {
        listener->heard = true;
        listener->take(listener->context, message);
    }
    return !listener || !listener->quiet;
}

static void start(void) {
    ets_log_buffer_config config = {.size = sizeof config,
                                    .entries = process.log_entries,
                                    .capacity = ETS_MODULE_LOG_CAPACITY,
                                    .lock = lock,
                                    .unlock = unlock,
                                    .context = &process.log_lock};
    ets_log_buffer_init(&process.log, &config);
    ets_engine_start(take_log_line);
}

void ets_process_start(void) {
    pthread_once(&process.started, start);
}

void ets_process_listen(ets_log_listener *listener) {
    listener->call = ++process.calls;
    listener->heard = false;
    listener->outer = current_listener;
    current_listener = listener;
}

void ets_process_stop_listening(ets_log_listener *listener) {
    current_listener = listener->outer;
    if (listener->heard) {
        ets_log_buffer_end_call(&process.log, listener->call);
    }
}

size_t ets_module_read_log(ets_log_entry *entries, size_t capacity) {
    ets_process_start();
    return entries ? ets_log_buffer_read(&process.log, ETS_EVERY_CALL, entries, capacity) : 0;
}

static uint32_t resize_thread_pool(uint32_t threads, uint32_t *current) {
    *current = ets_engine_threads();
    if (threads == *current) {
        return 0;
    }
    if (process.thread_pool_users > 0) {
        return ETS_CODE_INVALID_STATE;
    }
    return threads <= ETS_MODULE_MAX_THREADS && ets_engine_set_threads(threads) ? 0 : ETS_CODE_NOT_SUPPORTED;
}

uint32_t ets_process_hold_thread_pool(uint32_t threads, uint32_t *current) {
    lock(&process.thread_pool_lock);
    uint32_t code = threads ? resize_thread_pool(threads, current) : 0;
    process.thread_pool_users += code == 0;
    unlock(&process.thread_pool_lock);
    return code;
}

void ets_process_release_thread_pool(void) {
    lock(&process.thread_pool_lock);
    process.thread_pool_users--;
    unlock(&process.thread_pool_lock);
}
