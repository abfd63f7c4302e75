/* An ETDump from ExecuTorch 0.2 onward. */
#ifndef ETS_FORMATS_TRACES_ETDUMP_H
#define ETS_FORMATS_TRACES_ETDUMP_H

#include "formats/traces/trace.h"

bool ets_is_etdump(ets_bytes bytes);

/* Appends its tracks to `trace`. */
ets_status ets_read_etdump(const ets_source *source, ets_trace *trace);

#endif
