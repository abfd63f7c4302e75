/* Every event of a trace, as stored: nothing is nested, converted or left out. */
#ifndef ETSCOPE_ANALYSIS_EVENTS_H
#define ETSCOPE_ANALYSIS_EVENTS_H

#include <etscope/analysis/output.h>
#include <etscope/analysis/profile.h>

#ifdef __cplusplus
extern "C" {
#endif

/* What `etscope events` prints. It is streamed, and stops at the first write that fails. */
ETS_API ets_status ets_write_events(const ets_profile *profile, const ets_output *output, ets_error *error);

/* The events as columns of `count` items, which NumPy, pandas and Arrow can wrap as they are. They mean what
 * the fields of the same names in `etscope events --format json` do. No pointer is NULL. The library owns
 * it, later versions add fields at the end, and it never changes, so threads may share it. */
typedef struct ets_events {
    size_t size;
    size_t count;

    /* Each distinct text once. They are as stored, so they may not be valid UTF-8. */
    size_t string_count;
    const char *const *strings;

    /* Indices into `strings`, or -1 for none. `name` is the allocator's for an allocation, and the message
     * for a log line. */
    const int32_t *type, *block, *method, *clock, *name, *delegate_name;

    const int32_t *run, *track;
    const int32_t *chain, *instruction, *delegate_id; /* -1 for none. */
    const uint64_t *start, *end;                      /* Raw ticks; 0 for a value or an allocation. */
    const uint64_t *bytes;                            /* Of an allocation; otherwise 0. */
    const uint8_t *open;                              /* 1 for a span that never ended. */

    /* Event i's metadata runs from metadata_offsets[i] to metadata_offsets[i + 1]. */
    const int64_t *metadata_offsets;
    const uint8_t *metadata;

    /* Of events that were lost or damaged. A warning may quote a file, so escape it for display. */
    size_t warning_count;
    const char *const *warnings;

    const int32_t *run_flags; /* A column of indices into `strings`, or -1 for none. */
} ets_events;

/* The result is a copy, so it may outlive the profile. On failure `*events` is NULL. */
ETS_API ets_status ets_events_open(const ets_events **events, const ets_profile *profile, ets_error *error);

/* Takes NULL. */
ETS_API void ets_events_close(const ets_events *events);

#ifdef __cplusplus
}
#endif

#endif
