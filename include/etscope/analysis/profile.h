/* A profile is a set of opened files: traces with their companions. */
#ifndef ETSCOPE_ANALYSIS_PROFILE_H
#define ETSCOPE_ANALYSIS_PROFILE_H

#include <etscope/status.h>

#ifdef __cplusplus
extern "C" {
#endif

/* It never changes once open, so threads may share it. */
typedef struct ets_profile ets_profile;

/* A file, or bytes that stand for one. */
typedef struct ets_input {
    const char *path; /* "-" is standard input. With `data`, it is only the name in messages. */
    const void *data; /* NULL to read `path`. Otherwise it must outlive the profile. */
    size_t data_size;
} ets_input;

/* Called now and then during long work, by the thread that does it. `task` is what is being done, as in
 * "measuring runs", and `done` is the part of it that is, from 0 to 1. A question may have several tasks. */
typedef void (*ets_progress_fn)(void *context, const char *task, double done);

typedef struct ets_profile_config {
    size_t size; /* sizeof(ets_profile_config) */
    /* Any number of traces (journals, ETDumps, console logs), programs (.pte, .bpte) and ETRecords, in any
     * order. Each is recognised by its content, and may be gzipped. A folder stands for all the files beneath
     * it. Among many files a bad one is left out, with a warning; docs/report.md says when. */
    const ets_input *inputs;
    size_t input_count;
    const ets_input *debug_buffer; /* The tensors that an ETDump refers to, or NULL. */
    double tick_rate;              /* Ticks per second. 0 takes a journal's own, and assumes ns otherwise. */
    /* Reports, diffs, exports and events are of `run_count` runs from `first_run` on, numbered through the
     * traces from 0. A count of 0 takes all the runs from there. */
    uint32_t first_run, run_count;
    double delegate_tick_rate; /* Of a delegate's own clock, if it declares none. 0 leaves it in cycles. */
    const ets_input *kernel_names; /* A backend's list of its kernels (see docs/delegates.md), or NULL. */
    ets_progress_fn progress;      /* May be NULL. It is kept, and called by later questions too. */
    void *progress_context;
} ets_profile_config;

/* Files stay mapped until the profile is closed. They may be removed or replaced, and a journal or a log may
 * grow. If one is overwritten in place, later calls fail with ETS_IO_ERROR. Cutting one short during a
 * call raises SIGBUS, as with any mapping; give `data` if that may happen.
 *
 * Of many traces (past 256, or past 4 MiB of those from folders and gzip) only an index is kept. Their files
 * are opened again by each call, which fails with ETS_IO_ERROR if one has gone or changed. With more than 256
 * files, the index lies in nameless temporary files, in $TMPDIR or else /var/tmp.
 *
 * On failure `*profile` is NULL. */
ETS_API ets_status ets_profile_open(ets_profile **profile, const ets_profile_config *config,
                                    ets_error *error);

/* These return NULL past the end, and what they return lives as long as the profile. The methods are those
 * that the traces name, and then the companions' others. The warnings are those of opening, such as a file
 * that was damaged or left out. They may quote a file, so escape them for display. Each question gives them
 * again, with its own. */
ETS_API const char *ets_profile_method_at(const ets_profile *profile, size_t method);
ETS_API const char *ets_profile_warning_at(const ets_profile *profile, size_t warning);

/* Close the reports made from it first. Takes NULL. */
ETS_API void ets_profile_close(ets_profile *profile);

#ifdef __cplusplus
}
#endif

#endif
