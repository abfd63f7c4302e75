/* What all modules share. ExecuTorch's log hook has no context argument, so this file has the only global
 * and the only thread-local. */
#include "internal.h"

#include <pthread.h>
#include <stdatomic.h>

static struct {
    pthread_once_t started;
    ets_log_handler previous_handler;
    _Atomic uint64_t calls;

    pthread_mutex_t log_lock;
    ets_log_buffer log;
    ets_log_entry log_entries[ETS_MODULE_LOG_CAPACITY];

    pthread_mutex_t thread_pool_lock;
    size_t thread_pool_users;
} process = {.started = PTHREAD_ONCE_INIT,
             .log_lock = PTHREAD_MUTEX_INITIALIZER,
             .thread_pool_lock = PTHREAD_MUTEX_INITIALIZER};

static _Thread_local ets_module *calling_module;

static void lock(void *mutex) {
    pthread_mutex_lock(mutex);
}

static void unlock(void *mutex) {
    pthread_mutex_unlock(mutex);
}

static void start(void) {
    ets_log_buffer_config config = {.size = sizeof config,
                                    .entries = process.log_entries,
                                    .capacity = ETS_MODULE_LOG_CAPACITY,
                                    .lock = lock,
                                    .unlock = unlock,
                                    .context = &process.log_lock};
    ets_log_buffer_init(&process.log, &config);
    ets_engine_start(&process.previous_handler);
}

void ets_process_start(void) {
    pthread_once(&process.started, start);
}

void ets_process_enter(ets_module *module) {
    module->call.number = ++process.calls;
    module->call.outer = calling_module;
    calling_module = module;
}

void ets_process_leave(ets_module *module) {
    calling_module = module->call.outer;
    if (module->call.logged) {
        ets_log_buffer_end_call(&process.log, module->call.number);
    }
}

ets_log_handler ets_take_log_line(const ets_log_message *message) {
    ets_module *module = calling_module;
    ets_log_buffer_add(&process.log, module ? module->call.number : 0, message);
    if (module) {
        ets_call_take_log_line(module, message);
    }
    return module && module->quiet ? NULL : process.previous_handler;
}

size_t ets_module_read_log(ets_log_entry *entries, size_t capacity) {
    ets_process_start();
    return entries ? ets_log_buffer_read(&process.log, ETS_EVERY_CALL, entries, capacity) : 0;
}

static ets_status resize_thread_pool(ets_module *module, uint32_t threads) {
    uint32_t now = ets_engine_threads();
    if (threads == now) {
        return ETS_OK;
    }
    if (process.thread_pool_users > 0) {
        ets_message_add(&module->call.advice, "Close the other modules first, or ask for %u threads.", now);
        return ets_call_fail(module, ETS_INVALID_ARGUMENT, ETS_CODE_INVALID_STATE,
                             "cannot change to %u threads while another module uses the thread pool",
                             threads);
    }
    if (threads > ETS_MODULE_MAX_THREADS || !ets_engine_set_threads(threads)) {
        ets_message_add(&module->call.advice,
                        "Ask for at most %d, and for 1 if ExecuTorch was built without its thread pool.",
                        ETS_MODULE_MAX_THREADS);
        return ets_call_fail(module, ETS_INVALID_ARGUMENT, ETS_CODE_NOT_SUPPORTED, "cannot run on %u threads",
                             threads);
    }
    return ETS_OK;
}

ets_status ets_process_hold_thread_pool(ets_module *module, uint32_t threads) {
    lock(&process.thread_pool_lock);
    ets_status status = threads ? resize_thread_pool(module, threads) : ETS_OK;
    module->holds_thread_pool = status == ETS_OK;
    process.thread_pool_users += module->holds_thread_pool;
    unlock(&process.thread_pool_lock);
    return status;
}

void ets_process_release_thread_pool(void) {
    lock(&process.thread_pool_lock);
    process.thread_pool_users--;
    unlock(&process.thread_pool_lock);
}
