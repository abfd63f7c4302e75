/* Notes the process's memory in a recording's `memory.*` attributes, which docs/executorch.md lists.
 *
 * A delegate's packed weights and workspace are in no file, and ExecuTorch does not report them. So the
 * process's resident memory is read before and after each delegate is initialised, and around each delegate
 * call of a method's first run. What other threads allocate meanwhile is counted too. It needs /proc, as
 * Linux and Android have, and notes nothing elsewhere. */
#ifndef ETS_MODULE_MEMORY_WATCH_H
#define ETS_MODULE_MEMORY_WATCH_H

#include <etscope/record.h>

/* In bytes. All are 0 if they cannot be read. */
typedef struct ets_process_memory {
    uint64_t resident, file_backed, peak;
} ets_process_memory;

ets_process_memory ets_read_process_memory(void);

typedef struct ets_memory_growth {
    uint32_t place; /* A delegate's index while loading, and an instruction's while running. */
    uint64_t bytes;
} ets_memory_growth;

/* Zeroed, it notes nothing. */
typedef struct ets_memory_watch {
    ets_recorder *recorder;
    uint64_t runs; /* Of all methods. */

    /* From ets_memory_watch_begin() to the end of that load or run. */
    bool is_measuring, is_in_delegate;
    int statm;
    uint32_t place;
    uint64_t anonymous_before;
    ets_memory_growth largest[16]; /* Largest first. */
} ets_memory_watch;

/* `before` was read before the program was opened. */
void ets_memory_watch_init(ets_memory_watch *watch, ets_recorder *recorder, ets_process_memory before);

/* Starts to measure a method's load or its first run, which one of the last two functions here must end. */
void ets_memory_watch_begin(ets_memory_watch *watch);

/* The process's growth from now on is charged to `place`, until either of these is next called. */
void ets_memory_watch_enter_delegate(ets_memory_watch *watch, uint32_t place);
void ets_memory_watch_leave_delegate(ets_memory_watch *watch);

/* Brings the peak and the memory after the last run up to date, as before a trace is saved. */
void ets_memory_watch_update(ets_memory_watch *watch);

void ets_memory_watch_end_load(ets_memory_watch *watch, const char *method);

/* Call it after every run, measured or not. */
void ets_memory_watch_end_run(ets_memory_watch *watch, const char *method);

#endif
