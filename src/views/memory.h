/* The memory plan and the allocators. Each view lists at most `top` tensors at an arena's peak. */
#ifndef ETS_VIEWS_MEMORY_H
#define ETS_VIEWS_MEMORY_H

#include "analysis/memory.h"
#include "views/writer.h"

/* Plain text or Markdown. */
void ets_view_memory_text(ets_writer *out, const ets_memory *memory, size_t top);

void ets_view_memory_json(ets_writer *out, const ets_memory *memory, size_t top);

/* One amount a row, under a word that says what it is. */
void ets_view_memory_csv(ets_writer *out, const ets_memory *memory, size_t top);

#endif
