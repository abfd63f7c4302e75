/* The events that <etscope/delegate.h> sends under reserved names: clocks and counters. */
#ifndef ETS_ANALYSIS_RESERVED_H
#define ETS_ANALYSIS_RESERVED_H

#include "analysis/backends/convention.h"

/* What the span declares, if it is a well-formed declaration. */
ets_declared_clock ets_read_clock_declaration(const ets_trace *trace, const ets_event *span);

/* The clock that `backend` declared. With NULL, that of the only backend that declared one. */
ets_declared_clock ets_clock_of_backend(const ets_declared_clocks *declared, const char *backend);

/* Reads the site and returns true if it is a counter or a declaration. */
bool ets_read_reserved_site(const ets_delegate_call *call, ets_site *site);

#endif
