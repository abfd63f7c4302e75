/* The hook on ExecuTorch's log, which the whole process shares. */
#ifndef ETS_MODULE_LOG_HOOK_H
#define ETS_MODULE_LOG_HOOK_H

#include <etscope/record_log.h>

/* Takes the lines that one thread logs during one call. */
typedef struct ets_log_listener {
    void (*take)(void *context, const ets_log_message *message); /* May be NULL. */
    void *context;
    bool quiet; /* Its lines are not passed on to the log function that ours replaced. */

    /* ets_log_listen() sets the rest. */
    uint64_t call; /* A number that no other call in this process has. */
    bool heard;    /* A line has come. */
    struct ets_log_listener *outer;
} ets_log_listener;

/* Starts the runtime and hooks its log, the first time. */
void ets_log_hook_start(void);

/* Between these two, the lines that this thread logs go to `listener`. Pairs may nest. */
void ets_log_listen(ets_log_listener *listener);
void ets_log_stop_listening(ets_log_listener *listener);

#endif
