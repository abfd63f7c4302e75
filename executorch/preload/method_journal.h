/* The journal of one method that the program loaded. A method runs on one thread at a time, so its journal
 * needs no lock. It is a mapped file, and so outlives a crash. */
#ifndef ETS_PRELOAD_METHOD_JOURNAL_H
#define ETS_PRELOAD_METHOD_JOURNAL_H

#include <etscope/record_log.h>

#include <sys/types.h>

#ifdef __cplusplus
extern "C" {
#endif

#include "../module/log_hook.h"
#include "../module/memory_watch.h"

#pragma GCC visibility push(hidden)

/* Set `method` and `fingerprint`, and zero the rest. */
typedef struct ets_method_journal {
    const char *method;
    uint64_t fingerprint;

    pid_t process;          /* That last opened it. A forked child must leave its parent's file alone. */
    ets_recorder *recorder; /* NULL if the file could not be made. It records only inside a run. */
    ets_memory_watch memory_watch;
    ets_log_listener listener;
} ets_method_journal;

/* Makes a new file. If that fails, it says so in the notes. */
void ets_method_journal_open(ets_method_journal *journal, ets_process_memory before_load);
void ets_method_journal_close(ets_method_journal *journal);

/* These need a recorder. Between them, what this thread logs goes into the run too. `code` is ExecuTorch's.
 */
void ets_method_journal_begin_run(ets_method_journal *journal, const char *block);
void ets_method_journal_end_run(ets_method_journal *journal, uint32_t code, int32_t chain,
                                int32_t instruction);

/* Sets the attributes `processor` and `threads`. */
void ets_method_journal_describe_processor(ets_method_journal *journal);

#pragma GCC visibility pop

#ifdef __cplusplus
}
#endif

#endif
