/* A journal. */
#ifndef ETS_FORMATS_TRACES_JOURNAL_H
#define ETS_FORMATS_TRACES_JOURNAL_H

#include "formats/traces/trace.h"

bool ets_is_journal(ets_bytes bytes);

/* Appends its tracks to `trace`. */
ets_status ets_read_journal(const ets_source *source, ets_trace *trace);

#endif
