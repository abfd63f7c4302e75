/* Keeps a forked child away from its parent's recorders.
 *
 * A child shares its parent's mapped files, their locks and its streams. If it recorded into one, or closed
 * it, it would damage the parent's trace; and merely by living it would hold the lock after the parent had
 * crashed, so that the restarted program could not record. So the child lets go of them as it starts. */
#ifndef ETS_HOST_FORKS_H
#define ETS_HOST_FORKS_H

#include <sys/queue.h>

typedef struct ets_fork_guard {
    LIST_ENTRY(ets_fork_guard) link;
    /* Runs in the child, where it may call only what a signal handler may. */
    void (*let_go)(void *owner);
    void *owner;
} ets_fork_guard;

/* A fork() on any thread waits from the first of these to the second. Hold them while changing what `let_go`
 * reads, and around the two functions below. */
void ets_hold_forks(void);
void ets_allow_forks(void);

void ets_fork_guard_add(ets_fork_guard *guard);
void ets_fork_guard_remove(ets_fork_guard *guard);

#endif
