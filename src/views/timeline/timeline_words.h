/* The words that both timelines use for lanes and spans. */
#ifndef ETS_VIEWS_TIMELINE_TIMELINE_WORDS_H
#define ETS_VIEWS_TIMELINE_TIMELINE_WORDS_H

#include "analysis/timeline/timeline.h"

/* "Track 0", "Track 0, overlapping 1" or "Track 0, VulkanBackend's own clock". */
const char *ets_describe_lane(ets_arena *arena, const ets_lane *lane);

/* A report names the row of a framework span or a delegate call for its self time alone. A timeline draws the
 * whole span, so those keep the name that the trace stored. */
const char *ets_span_title(const ets_trace *trace, const ets_site *site);

#endif
