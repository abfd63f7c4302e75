/* Hooks for the author of an ExecuTorch delegate, in C. They report to whichever tracer the runtime was
 * given, etscope's or ExecuTorch's own. Link etscope::delegate, or compile executorch/delegate_hooks.cpp.
 *
 * Every call does nothing if the tracer is NULL. It compiles to nothing unless ET_EVENT_TRACER_ENABLED is
 * defined, as ExecuTorch's own hooks do, or else ETSCOPE_DELEGATE_HOOKS. ExecuTorch before 1.5 keeps the
 * first macro to its own build, so etscope::delegate defines the second unless tracing is known to be off.
 *
 * Names, metadata and values are copied before a call returns. Call them on the thread that runs the method,
 * inside the backend's init() or execute(). */
#ifndef ETSCOPE_DELEGATE_H
#define ETSCOPE_DELEGATE_H

#include <etscope/delegate_names.h>
#include <etscope/record_values.h>

#ifdef __cplusplus
extern "C" {
#endif

/* An executorch::runtime::EventTracer. In the backend class:
 * reinterpret_cast<ets_tracer *>(context.event_tracer()). */
typedef struct ets_tracer ets_tracer;

/* What an event or a value is known by: the key of the debug handle map that preprocess() returned. */
typedef struct ets_delegate_id {
    const char *name; /* If it is NULL, `number` is the id. */
    int32_t number;   /* From 0. */
} ets_delegate_id;

static inline ets_delegate_id ets_delegate_name(const char *name) {
    ets_delegate_id id = {name, -1};
    return id;
}

static inline ets_delegate_id ets_delegate_number(int32_t number) {
    ets_delegate_id id = {NULL, number};
    return id;
}

/* A span that has begun. */
typedef struct ets_delegate_span {
    uint64_t opaque[6];
} ets_delegate_span;

typedef enum ets_counter_unit {
    ETS_COUNTER_COUNT = 0,
    ETS_COUNTER_BYTES = 1,
    ETS_COUNTER_CYCLES = 2,
    ETS_COUNTER_NS = 3,
    ETS_COUNTER_UNIT_WIDTH = 0x7fffffff /* Not a unit: keeps the type 32 bits wide under -fshort-enums. */
} ets_counter_unit;

/* The name of a counter, or of a backend that declares a clock, is cut to this many bytes. */
#define ETS_DELEGATE_MAX_NAME 96

/* The most tensors in one logged list. */
#define ETS_DELEGATE_MAX_TENSORS 8

#if defined(ET_EVENT_TRACER_ENABLED) || defined(ETSCOPE_DELEGATE_HOOKS)

/* Times a span with the tracer's clock. Spans may nest. `metadata` may be NULL. */
ETS_API ets_delegate_span ets_tracer_begin(ets_tracer *tracer, ets_delegate_id id);
ETS_API void ets_tracer_end(ets_tracer *tracer, const ets_delegate_span *span, const void *metadata,
                            size_t metadata_size);

/* Logs a span afterwards, in ticks of ExecuTorch's platform clock or of the one that was declared. */
ETS_API void ets_tracer_log(ets_tracer *tracer, ets_delegate_id id, uint64_t start, uint64_t end,
                            const void *metadata, size_t metadata_size);

/* Says that `backend` logs spans on a clock of its own, which wraps at `width` bits (1 to 64). With 0 for
 * `ticks_per_second` they are shown as cycles. Call it in init(); or in each execute(), before the spans, if
 * a trace may lose its start, as a ring does. */
ETS_API void ets_tracer_declare_clock(ets_tracer *tracer, const char *backend, uint64_t ticks_per_second,
                                      uint32_t width);

/* Logs an amount for this call, such as bytes moved or cycles stalled. It is never added to a run's time. */
ETS_API void ets_tracer_count(ets_tracer *tracer, const char *name, uint64_t value, ets_counter_unit unit);

/* Whether the tracer keeps intermediate values. Ask before copying one back from a device. */
ETS_API bool ets_tracer_wants_values(ets_tracer *tracer);

/* Logs an intermediate value, if the tracer keeps them. Of `value`, set `size`, `type` and the fields of that
 * type. An int must fit 32 bits, and a tensor needs its data, with no gaps. Returns ETS_NOT_FOUND if the
 * value was not wanted, ETS_FULL if the tracer could not store it, or ETS_INVALID_ARGUMENT. */
ETS_API ets_status ets_tracer_log_value(ets_tracer *tracer, ets_delegate_id id, const ets_value_view *value);

#else

static inline ets_delegate_span ets_tracer_begin(ets_tracer *tracer, ets_delegate_id id) {
    ets_delegate_span span = {{0}};
    (void)tracer, (void)id;
    return span;
}

static inline void ets_tracer_end(ets_tracer *tracer, const ets_delegate_span *span, const void *metadata,
                                  size_t metadata_size) {
    (void)tracer, (void)span, (void)metadata, (void)metadata_size;
}

static inline void ets_tracer_log(ets_tracer *tracer, ets_delegate_id id, uint64_t start, uint64_t end,
                                  const void *metadata, size_t metadata_size) {
    (void)tracer, (void)id, (void)start, (void)end, (void)metadata, (void)metadata_size;
}

static inline void ets_tracer_declare_clock(ets_tracer *tracer, const char *backend,
                                            uint64_t ticks_per_second, uint32_t width) {
    (void)tracer, (void)backend, (void)ticks_per_second, (void)width;
}

static inline void ets_tracer_count(ets_tracer *tracer, const char *name, uint64_t value,
                                    ets_counter_unit unit) {
    (void)tracer, (void)name, (void)value, (void)unit;
}

static inline bool ets_tracer_wants_values(ets_tracer *tracer) {
    (void)tracer;
    return false;
}

static inline ets_status ets_tracer_log_value(ets_tracer *tracer, ets_delegate_id id,
                                              const ets_value_view *value) {
    (void)tracer, (void)id, (void)value;
    return ETS_NOT_FOUND;
}

#endif

#ifdef __cplusplus
}
#endif

#endif
