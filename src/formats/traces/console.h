/* A console log that holds a journal or an ETDump. */
#ifndef ETS_FORMATS_TRACES_CONSOLE_H
#define ETS_FORMATS_TRACES_CONSOLE_H

#include "formats/traces/trace.h"

bool ets_is_console(ets_bytes bytes);

/* Appends its tracks to `trace`. */
ets_status ets_read_console(const ets_source *source, ets_trace *trace);

#endif
