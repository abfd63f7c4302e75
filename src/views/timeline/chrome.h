/* A trace as Trace Event JSON, which Perfetto and chrome://tracing open. */
#ifndef ETS_VIEWS_TIMELINE_CHROME_H
#define ETS_VIEWS_TIMELINE_CHROME_H

#include "analysis/timeline/timeline.h"
#include "views/output/writer.h"

/* Places and writes one run at a time. Adds to `warnings` what the format cannot show. */
void ets_view_chrome(ets_writer *out, ets_timeline *timeline, ets_texts *warnings);

#endif
