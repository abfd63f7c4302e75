/* The memory plan and the allocators. Each view lists at most `top` tensors at an arena's peak. */
#ifndef ETS_VIEWS_MEMORY_MEMORY_H
#define ETS_VIEWS_MEMORY_MEMORY_H

#include "analysis/memory/memory.h"
#include "views/output/writer.h"

/* In the writer's format. */
void ets_view_memory(ets_writer *out, const ets_memory *memory, size_t top);

/* ets_view_memory calls these when the format is JSON or CSV. */
void ets_view_memory_json(ets_writer *out, const ets_memory *memory, size_t top);
void ets_view_memory_csv(ets_writer *out, const ets_memory *memory, size_t top);

/* Writes the section on the process, as text or Markdown. It lists at most `top` parts. */
void ets_view_process(ets_writer *out, const ets_process_use *use, size_t top);

/* "planned arenas", or "XnnpackBackend (forward #3) while loading". */
const char *ets_describe_memory_part(ets_arena *arena, const ets_memory_part *part);

#endif
