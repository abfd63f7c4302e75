/* The analyser's memory. Everything is allocated from an arena and freed with it.
 *
 * Allocation never returns NULL. When memory runs out, control goes back to the innermost
 * ets_arena_guard, which reports it. Nothing leaks on the way, provided that every other resource is
 * tied to an arena with ets_arena_defer. */
#ifndef ETS_BASE_ARENA_H
#define ETS_BASE_ARENA_H

#include "base/error.h"

typedef struct ets_arena ets_arena;

/* Returns NULL if there is no memory. Allocate from the arena only under a guard. */
ets_arena *ets_arena_open(void);

/* Scratch space under `parent`'s guard. Close it early, or leave it to be closed with `parent`. */
ets_arena *ets_arena_open_child(ets_arena *parent);

/* Closes the children, runs what was deferred (latest first) and frees all memory. Takes NULL. */
void ets_arena_close(ets_arena *arena);

/* Runs `work` in the "C" locale and returns its status, or ETS_OUT_OF_MEMORY if an allocation from
 * `arena` or its children failed. */
ets_status ets_arena_guard(ets_arena *arena, ets_status (*work)(void *context), void *context,
                           ets_error *error);

/* Opens an arena and runs `work` under its guard. On failure the arena is closed again. */
ets_status ets_open_guarded(ets_arena **arena, ets_status (*work)(void *context), void *context,
                            ets_error *error);

/* Goes back to the innermost guard, which returns this error. It is for a failure that can come in the middle
 * of any work, as running out of memory can. */
__attribute__((noreturn)) void ets_arena_give_up(ets_arena *arena, const ets_error *error);

/* Makes a child outlive its parent. It then has no guard, so allocate nothing more from it. */
void ets_arena_detach(ets_arena *child);

/* Says what the work under the guard is doing now, for the message if memory runs out: "reading model.pte".
 */
ETS_PRINTF(2) void ets_arena_set_task(ets_arena *arena, const char *format, ...);

/* Spilling is for an index that grows with the number of files. An arena that spills keeps its large pages in
 * temporary files, mapped, so they need no memory while they are not in use. Later children inherit this. */
void ets_arena_set_spilling(ets_arena *arena, bool spills);

/* Keeps memory bounded in a pass over spilled data: call it with each item that is used. Every few MiB, the
 * spilled pages of `arena`, of the innermost guard's arena and of their children stop counting as this
 * process's memory, until they are used again. */
void ets_arena_note_use(const ets_arena *arena, const void *item);

/* Calls `release(resource)` when the arena closes, or at once if this call runs out of memory. */
void ets_arena_defer(ets_arena *arena, void (*release)(void *resource), void *resource);

/* Zeroed, and aligned for any type. */
__attribute__((returns_nonnull)) void *ets_allocate(ets_arena *arena, size_t count, size_t size);
#define ETS_NEW(arena, type, count) ((type *)ets_allocate(arena, count, sizeof(type)))

/* A copy of what `pointer` points to. */
#define ETS_COPY(arena, pointer) memcpy(ets_allocate(arena, 1, sizeof *(pointer)), pointer, sizeof *(pointer))

/* Grows a block from ets_allocate, or NULL, to `count` elements. The new part is not zeroed. The block may
 * move into `arena`, so that must last as long as the block is needed. */
__attribute__((returns_nonnull)) void *ets_reallocate(ets_arena *arena, void *block, size_t old_count,
                                                      size_t count, size_t size);

#endif
