/* The events that <etscope/delegate.h> sends under reserved names: clocks and counters. */
#ifndef ETS_ANALYSIS_RESERVED_H
#define ETS_ANALYSIS_RESERVED_H

#include "analysis/backends/convention.h"

/* So that a trace cannot make every call search a long list. */
enum {
    ETS_MAX_CLOCK_SEARCH = 1024
};

typedef struct ets_declared_clock {
    const char *backend; /* NULL if no clock was declared. */
    uint64_t rate;       /* Ticks per second; 0 if unknown. */
    uint32_t width;
} ets_declared_clock;

/* What the span declares, if it is a well-formed declaration. */
ets_declared_clock ets_read_clock_declaration(const ets_trace *trace, const ets_event *span);

/* The clock that `backend` declared at a load. With NULL, that of the only backend that declared one. */
ets_declared_clock ets_clock_declared_at_load(const ets_delegate_call *call, const char *backend);

/* Reads the site and returns true if it is a counter or a declaration. */
bool ets_read_reserved_site(const ets_delegate_call *call, ets_site *site);

#endif
