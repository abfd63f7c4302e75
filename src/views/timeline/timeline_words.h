/* The words that both timelines use for lanes and spans. */
#ifndef ETS_VIEWS_TIMELINE_TIMELINE_WORDS_H
#define ETS_VIEWS_TIMELINE_TIMELINE_WORDS_H

#include "analysis/timeline/timeline.h"

/* "Track 0", "Track 0, overlapping 1" or "Track 0, VulkanBackend's own clock". */
const char *ets_describe_lane(ets_arena *arena, const ets_lane *lane);

/* A report's row for a call is named after what is left of it, which is no name for the whole span. */
const char *ets_span_title(const ets_trace *trace, const ets_site *site);

#endif
