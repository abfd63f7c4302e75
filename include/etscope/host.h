/* The recorder on a POSIX system: clocks, and journals on the heap or in a mapped file.
 *
 * Any thread may call these, within the rule in record.h of one call at a time on a recorder. None keeps a
 * config or a path that it is given. */
#ifndef ETSCOPE_HOST_H
#define ETSCOPE_HOST_H

#include <etscope/record.h>

#ifdef __cplusplus
extern "C" {
#endif

/* CLOCK_MONOTONIC, in nanoseconds. */
ETS_API ets_clock ets_clock_monotonic(void);

/* The processor's counter, which is cheaper to read: the TSC on x86-64, CNTVCT_EL0 on AArch64. Finding the
 * TSC's rate takes some milliseconds. Where there is no steady counter, gives the monotonic clock. */
ETS_API ets_clock ets_clock_cpu_counter(void);

/* A fresh id, never 0, to share between the journals of one recording. */
ETS_API uint64_t ets_new_recording_id(void);

typedef struct ets_host_config {
    uint32_t size; /* sizeof(ets_host_config) */
    /* The journal is this file, mapped, so it outlives a crash of the process. NULL means the heap. */
    const char *path;
    /* If a journal at `path` was never closed and holds anything, first move it to `path` + ".crash". An
     * earlier ".crash" file is kept, as ".crash.1", then ".2" and ".3", and only then dropped. */
    bool keep_crashed;
    ets_write_fn stream; /* For the stream policy. */
    void *stream_context;
} ets_host_config;

/* Makes a recorder that owns its memory, for ets_recorder_close() to free. Either config may be NULL, for all
 * zeros. In `config`:
 *
 *   memory        is ignored
 *   memory_size   0 means growing without bound under the stop policy, and otherwise 1 MiB
 *   names_size    in a journal that grows is only the size at first, and 0 means 256 KiB
 *   clock         with no `read` means the monotonic clock
 *   recording_id  0 means a fresh one
 *   unix_time_ns  0 means now
 *
 * A file that another recorder has open is refused, with ETS_IO_ERROR. On failure `*recorder` is NULL.
 *
 * A file or a stream stays with the process that opened it. In a child that fork() makes, such a recorder
 * records nothing and holds no lock, and closing it only frees it. The child may open one of its own. */
ETS_API ets_status ets_recorder_open(ets_recorder **recorder, const ets_recorder_config *config,
                                     const ets_host_config *host, ets_error *error);

/* Flushes a stream, cuts a file to its used length, and frees the recorder even if that fails. Takes only
 * what ets_recorder_open() gave, or NULL. */
ETS_API ets_status ets_recorder_close(ets_recorder *recorder, ets_error *error);

/* Write any recorder's journal, or its ETDump, to a file that appears only once it is whole. A link at
 * `path` is followed, and a file that is replaced keeps its permissions. */
ETS_API ets_status ets_recorder_save_file(const ets_recorder *recorder, const char *path, ets_error *error);
ETS_API ets_status ets_etdump_save_file(const ets_recorder *recorder, const char *path, ets_error *error);

/* An ets_write_fn whose context is a `FILE *`, for streams and sinks. It flushes what it writes, and
 * the caller closes the file. */
ETS_API int ets_write_to_file(void *file, const void *data, size_t size);

#ifdef __cplusplus
}
#endif

#endif
