/* When each planned tensor is alive. A program does not store that, but it follows from first and last use.
 */
#ifndef ETS_ANALYSIS_MEMORY_LIFETIMES_H
#define ETS_ANALYSIS_MEMORY_LIFETIMES_H

#include "analysis/memory/memory.h"

/* Fills the `buffers` of the plan's arenas. Its method, steps and arenas' sizes must be set. Returns how many
 * tensors were left out because they do not fit their arena. */
size_t ets_find_lifetimes(ets_arena *arena, ets_memory_plan *plan);

#endif
