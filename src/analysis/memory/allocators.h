/* What a trace's allocations say of the pools that a method needs. */
#ifndef ETS_ANALYSIS_MEMORY_ALLOCATORS_H
#define ETS_ANALYSIS_MEMORY_ALLOCATORS_H

#include "analysis/memory/memory.h"

/* Fills the memory's `allocators`, and may add to its warnings. `method` may be NULL, for all. */
void ets_measure_allocators(ets_arena *arena, ets_memory *memory, const ets_analysis *analysis,
                            const char *method);

#endif
