/* ExecuTorch's log function has no context argument, so a thread-local says whose line it is. */
#include "log_hook.h"

#include <pthread.h>
#include <stdatomic.h>
#include <string.h>

#include "engine.h"

static struct {
    pthread_once_t started;
    _Atomic uint64_t calls;

    pthread_mutex_t log_lock;
    ets_log_buffer log;
    ets_log_entry log_entries[ETS_MODULE_LOG_CAPACITY];
} process = {.started = PTHREAD_ONCE_INIT, .log_lock = PTHREAD_MUTEX_INITIALIZER};

static _Thread_local ets_log_listener *current_listener;

static void lock(void *mutex) {
    pthread_mutex_lock(mutex);
}

static void unlock(void *mutex) {
    pthread_mutex_unlock(mutex);
}

/* For each missing kernel the registry lists every argument's type and dimension order, a number to a line.
 * That would push the names of the missing operators out of the call's log. */
static bool is_registry_noise(const ets_log_message *message) {
    return message->level == 'I' && message->file && strstr(message->file, "operator_registry.");
}

static bool take_log_line(const ets_log_message *message) {
    ets_log_listener *listener = current_listener;
    ets_log_buffer_add(&process.log, listener ? listener->call : 0, message);
    if (listener) {
        listener->heard = true;
    }
    if (listener && listener->take && !is_registry_noise(message)) {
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

void ets_log_hook_start(void) {
    pthread_once(&process.started, start);
}

void ets_log_listen(ets_log_listener *listener) {
    listener->call = ++process.calls;
    listener->heard = false;
    listener->outer = current_listener;
    current_listener = listener;
}

void ets_log_stop_listening(ets_log_listener *listener) {
    current_listener = listener->outer;
    if (listener->heard) {
        ets_log_buffer_end_call(&process.log, listener->call);
    }
}

size_t ets_module_read_log(ets_log_entry *entries, size_t capacity) {
    ets_log_hook_start();
    return entries ? ets_log_buffer_read(&process.log, ETS_EVERY_CALL, entries, capacity) : 0;
}
