/* What every user of ExecuTorch in this process shares: the hook on its log, and its thread pool. */
#ifndef ETS_MODULE_PROCESS_H
#define ETS_MODULE_PROCESS_H

#include <etscope/record_log.h>

/* Takes the lines that one thread logs during one call. */
typedef struct ets_log_listener {
    void (*take)(void *context, const ets_log_message *message);
    void *context;
    bool quiet; /* Its lines are kept from the log function that was there before ours. */

    /* ets_process_listen() sets the rest. */
    uint64_t call; /* A number that no other call in this process has. */
    bool heard;    /* A line has come. */
    struct ets_log_listener *outer;
} ets_log_listener;

/* Starts the runtime and hooks its log, the first time. */
void ets_process_start(void);

/* Between these two, the lines that this thread logs go to `listener`. Pairs may nest. */
void ets_process_listen(ets_log_listener *listener);
void ets_process_stop_listening(ets_log_listener *listener);

/* Counts a user of the thread pool, and resizes the pool unless `threads` is 0. Returns 0, or with no user
 * counted, ETS_CODE_INVALID_STATE if the pool has another user and ETS_CODE_NOT_SUPPORTED if it cannot have
 * that size. `*current` is the pool's size when a resize was refused. */
uint32_t ets_process_hold_thread_pool(uint32_t threads, uint32_t *current);
void ets_process_release_thread_pool(void);

#endif
