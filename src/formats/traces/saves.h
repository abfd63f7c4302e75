/* An app may save its recorder again and again, and each save repeats the runs of those before it. */
#ifndef ETS_FORMATS_TRACES_SAVES_H
#define ETS_FORMATS_TRACES_SAVES_H

#include "formats/traces/trace.h"

/* Keeps one copy of each run that is in several saves of a recorder, and says so in `warnings`. Call it once
 * all the traces have been read. */
void ets_merge_saves(ets_arena *arena, ets_trace *trace, ets_texts *warnings);

#endif
