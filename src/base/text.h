/* Strings. */
#ifndef ETS_BASE_TEXT_H
#define ETS_BASE_TEXT_H

#include "base/bytes.h"
#include "base/error.h"
#include "base/list.h"

/* Copies `size` bytes and ends them with a zero. */
char *ets_copy_text(ets_arena *arena, const void *data, size_t size);

/* Copies the bytes into the arena. If `data` is NULL, so is the copy's. */
ets_bytes ets_keep_bytes(ets_arena *arena, ets_bytes bytes);

ETS_PRINTF(2) char *ets_format(ets_arena *arena, const char *format, ...);

char *ets_join(ets_arena *arena, const char *const *texts, size_t count, const char *separator);

/* NULL equals only NULL. */
bool ets_same_text(const char *a, const char *b);

/* These are false for a NULL `text`. */
bool ets_starts_with(const char *text, const char *prefix);
bool ets_ends_with(const char *text, const char *suffix);

/* What follows the last `separator`, or all of `text`. */
const char *ets_after_last(const char *text, char separator);

/* Appends a formatted text, such as a warning. */
ETS_PRINTF(3) void ets_add_text(ets_arena *arena, ets_texts *texts, const char *format, ...);

/* Appends `text` unless the list has it. Linear, so for short lists. */
void ets_add_distinct(ets_arena *arena, ets_texts *texts, const char *text);

/* "" for one and "s" for any other number. */
const char *ets_plural(size_t count);

#endif
