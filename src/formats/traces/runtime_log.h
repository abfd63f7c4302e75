/* ExecuTorch's own log, as people paste it: from logcat, a runner's console, Python or an exception. */
#ifndef ETS_FORMATS_TRACES_RUNTIME_LOG_H
#define ETS_FORMATS_TRACES_RUNTIME_LOG_H

#include "formats/traces/trace.h"

enum {
    ETS_MAX_LOG_LINE = 8192 /* The bytes of a line that are read. Android cuts its own at about 4,000. */
};

typedef struct ets_runtime_log {
    const char *file;
    /* ExecuTorch's lines, in the order that they were logged. The level is '?' where the form has none. */
    ETS_LIST(ets_trace_log) lines;
} ets_runtime_log;

/* Picks ExecuTorch's lines out of any text. Returns false if there are none, so it is no such log. */
bool ets_read_runtime_log(const ets_source *source, ets_runtime_log *log);

#endif
