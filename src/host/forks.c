#include "host/forks.h"

#include <pthread.h>
#include <stddef.h>

static pthread_mutex_t fork_lock = PTHREAD_MUTEX_INITIALIZER;
static LIST_HEAD(, ets_fork_guard) guards = LIST_HEAD_INITIALIZER(guards);

static void lock_guards(void) {
    (void)pthread_mutex_lock(&fork_lock);
}

void ets_allow_forks(void) {
    (void)pthread_mutex_unlock(&fork_lock);
}

static void start_child(void) {
    ets_fork_guard *guard;
    LIST_FOREACH(guard, &guards, link) {
        guard->let_go(guard->owner);
    }
    ets_allow_forks();
}

static void watch_forks(void) {
    (void)pthread_atfork(lock_guards, ets_allow_forks, start_child);
}

void ets_hold_forks(void) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    (void)pthread_once(&once, watch_forks);
    lock_guards();
}

void ets_fork_guard_add(ets_fork_guard *guard) {
    LIST_INSERT_HEAD(&guards, guard, link);
}

void ets_fork_guard_remove(ets_fork_guard *guard) {
    LIST_REMOVE(guard, link);
}
