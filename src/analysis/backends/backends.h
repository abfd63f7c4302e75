/* What each backend means by its events. The rest of the analyser knows no backend by name. */
#ifndef ETS_ANALYSIS_BACKENDS_H
#define ETS_ANALYSIS_BACKENDS_H

#include "analysis/backends/delegate_map.h"
#include "analysis/labels/site.h"

/* The name that the span was logged under, with a delegate id or without. NULL for an integer id. */
static inline const char *ets_logged_name(const ets_trace *trace, const ets_event *span) {
    if (span->delegate_id != -1) {
        return NULL;
    }
    return ets_trace_name(trace, span->delegate_name != ETS_NONE ? span->delegate_name : span->name);
}

typedef struct ets_declared_clock {
    const char *backend; /* NULL if no clock was declared. */
    uint64_t rate;       /* Ticks per second; 0 if unknown. */
    uint32_t width;
} ets_declared_clock;

/* The latest clock that each backend declared. Zeroed, it has none. */
typedef struct ets_declared_clocks {
    ets_keys backends;
    ETS_LIST(ets_declared_clock) clocks; /* Numbered as `backends`. */
} ets_declared_clocks;

/* Adds the clock that the span declares, if it declares one. */
void ets_note_declared_clock(ets_arena *arena, ets_declared_clocks *declared, const ets_trace *trace,
                             const ets_event *span);

/* One delegate call of a method, or all that delegates logged while the method loaded. */
typedef struct ets_delegate_call {
    ets_arena *arena;
    const ets_trace *trace;
    ets_texts *warnings;
    const ets_method *method;
    int32_t chain, instruction; /* The chain is -1 for a load. */
    /* The whole call's label, with `backend` set if a companion names it. */
    ets_label label;
    /* The sites within the call, in order of first appearance; there may be none. Each arrives with its
     * stored name (an integer id in decimal), a zeroed reading and the call's label. */
    ETS_LIST(ets_site *) sites;
    const ets_declared_clocks *load_clocks; /* From every load in the trace. */
    double tick_rate;         /* Of the delegate's own clock, in Hz, if the user gave it; otherwise 0. */
    const char *kernel_names; /* The text of the user's list of the delegate's kernels, or NULL. */
    ets_delegate_maps *maps;

    /* Set by a convention whose runner counts cycles. It applies if nothing states the clock's rate. */
    bool host_counts_cycles;
    /* Set by a convention that finds that the ETRecord or the program is not the one that ran. */
    const char *etrecord_mismatch, *program_mismatch;
    /* Grows with what a convention could not account for. Of several methods, the one that ran has least. */
    size_t unexplained;
} ets_delegate_call;

/* Recognises the backend if `label.backend` is NULL, and refines each site's reading, names and label. */
void ets_read_delegate_call(ets_delegate_call *call);

/* One span's metadata as text, or NULL if it has none. `backend` may be NULL. Bytes that no convention
 * explains are given as they are if they are printable, and otherwise in hexadecimal. */
const char *ets_describe_delegate_metadata(ets_arena *arena, const ets_trace *trace, const char *backend,
                                           const ets_event *span);

/* Whether the delegate name is from a backend that logs the same events in every execution of a call. */
bool ets_event_always_repeats(const char *delegate_name);

/* The same for a span with an integer id, whose work the first byte of its metadata then names. */
bool ets_numbered_event_always_repeats(const ets_event *span);

/* One sentence on how to learn why the backend's partitioner left an operator out. Takes NULL. */
const char *ets_partitioner_advice(const char *backend);

/* One sentence on how to see inside a call of the backend that logged nothing. Takes NULL. */
const char *ets_profiling_advice(const char *backend);

#endif
