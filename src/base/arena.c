#include "base/arena.h"

#include <setjmp.h>
#include <stdalign.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/error.h"
#include "base/system/system.h"

/* A block of OWN_PAGE_SIZE or more has a page to itself, so that it can grow without leaving a copy.
 * Under AddressSanitizer every block has, so that overruns are seen. */
#ifdef ETS_SANITIZE
enum {
    OWN_PAGE_SIZE = 1
};
#else
enum {
    OWN_PAGE_SIZE = 32 << 10
};
#endif
enum {
    FIRST_PAGE_SIZE = 4 << 10,   /* Many arenas are for a little scratch, and clearing a page takes time. */
    SHARED_PAGE_SIZE = 64 << 10, /* Or an eighth of the earlier ones together, if that is more. */
    HUGE_BLOCK_SIZE = 4 << 20,
    LEAST_SPILLED_SIZE = 128 << 10,
    WINDOW_SIZE = 64 << 10, /* Linux brings in this much of a mapped file around any byte that is read. */
    MOST_WINDOWS = 32
};

typedef struct page {
    alignas(max_align_t) struct page *next;
    struct page **link;  /* The pointer that points here. */
    size_t spilled_size; /* Of its temporary file; 0 if it is on the heap. */
} page;

typedef struct deferred {
    struct deferred *next;
    void (*release)(void *resource);
    void *resource;
} deferred;

typedef struct guard {
    jmp_buf exit;
    char task[512];     /* Empty if none was set. */
    ets_error given_up; /* ETS_OK unless ets_arena_give_up was called. */
    ets_status (*work)(void *context);
    void *context;
    bool has_returned; /* False if it gave up, or memory ran out. */
    ets_status status;
} guard;

struct ets_arena {
    unsigned char *free;
    size_t free_size, shared_size;
    page *pages, *spilled_pages;
    bool spills;
    deferred *deferred;
    guard *guard;
    ets_arena *parent, *children, *sibling;
};

/* What this thread has used of spilled pages since it last released them. Threads may share a profile, so
 * this cannot be kept in its arena. */
static _Thread_local struct {
    const ets_arena *guarded; /* That of the innermost guard, or NULL. */
    uintptr_t windows[MOST_WINDOWS];
    size_t window_count;
} in_use;

/* NULL outside any. */
static guard *guard_of(const ets_arena *arena) {
    while (!arena->guard && arena->parent) {
        arena = arena->parent;
    }
    return arena->guard;
}

static _Noreturn void run_out(ets_arena *arena) {
    longjmp(guard_of(arena)->exit, 1);
}

_Noreturn void ets_arena_give_up(ets_arena *arena, const ets_error *error) {
    guard_of(arena)->given_up = *error;
    longjmp(guard_of(arena)->exit, 1);
}

void ets_arena_set_task(ets_arena *arena, const char *format, ...) {
    guard *current = guard_of(arena);
    if (!current) {
        return;
    }
    va_list arguments;
    va_start(arguments, format);
    (void)vsnprintf(current->task, sizeof current->task, format, arguments);
    va_end(arguments);
}

static void *relink(page *moved) {
    *moved->link = moved;
    if (moved->next) {
        moved->next->link = &moved->next;
    }
    return moved + 1;
}

/* Faulting in a trace's arrays 4 KiB at a time would take a third of a report's time. */
static void ask_for_huge_pages(page *block, size_t size) {
    if (size >= HUGE_BLOCK_SIZE) {
        ets_prefer_huge_pages(block, sizeof(page) + size);
    }
}

static bool would_spill(const ets_arena *arena, size_t size) {
    return arena->spills && size >= LEAST_SPILLED_SIZE;
}

/* A page that cannot be spilled, as when the disk is full, goes on the heap like any other. */
static void *add_page(ets_arena *arena, size_t size) {
    page *added = would_spill(arena, size) ? ets_map_temporary_pages(sizeof(page) + size) : NULL;
    if (added) {
        *added = (page){arena->spilled_pages, &arena->spilled_pages, sizeof(page) + size};
        return relink(added);
    }
    added = calloc(1, sizeof(page) + size);
    if (!added && would_spill(arena, size)) {
        ets_error error;
        (void)ets_fail(&error, ETS_OUT_OF_MEMORY,
                       "out of memory, and of room for temporary files; see TMPDIR");
        ets_arena_give_up(arena, &error);
    }
    if (!added) {
        run_out(arena);
    }
    ask_for_huge_pages(added, size);
    *added = (page){arena->pages, &arena->pages};
    return relink(added);
}

static void free_page(page *freed) {
    if (freed->spilled_size) {
        ets_unmap_pages((ets_bytes){(const uint8_t *)freed, freed->spilled_size});
    } else {
        free(freed);
    }
}

/* It writes to none of them, since a forked child shares the spilled ones with its parent. */
static void free_pages(page *first) {
    for (page *entry = first, *next = NULL; entry; entry = next) {
        next = entry->next;
        free_page(entry);
    }
}

static void remove_page(page *removed) {
    *removed->link = removed->next;
    if (removed->next) {
        removed->next->link = removed->link;
    }
    free_page(removed);
}

static void release_spilled_pages(const ets_arena *arena) {
    if (!arena) {
        return;
    }
    for (const page *entry = arena->spilled_pages, *next = NULL; entry; entry = next) {
        next = entry->next;
        ets_drop_pages((ets_bytes){(const uint8_t *)entry, entry->spilled_size});
    }
    for (const ets_arena *child = arena->children; child; child = child->sibling) {
        release_spilled_pages(child);
    }
}

void ets_arena_set_spilling(ets_arena *arena, bool spills) {
    arena->spills = spills;
}

void ets_arena_note_use(const ets_arena *arena, const void *item) {
    uintptr_t window = (uintptr_t)item / WINDOW_SIZE;
    for (size_t i = in_use.window_count; i-- > 0;) {
        if (in_use.windows[i] == window) {
            return;
        }
    }
    if (in_use.window_count == MOST_WINDOWS) {
        release_spilled_pages(arena);
        release_spilled_pages(in_use.guarded == arena ? NULL : in_use.guarded);
        in_use.window_count = 0;
    }
    in_use.windows[in_use.window_count++] = window;
}

static size_t total_size(ets_arena *arena, size_t count, size_t size) {
    size_t total = 0;
    if (__builtin_mul_overflow(count, size, &total) || total > PTRDIFF_MAX / 2) {
        run_out(arena);
    }
    return total;
}

static bool has_own_page(size_t size) {
    return size >= OWN_PAGE_SIZE;
}

void *ets_allocate(ets_arena *arena, size_t count, size_t size) {
    size_t total = total_size(arena, count, size);
    if (has_own_page(total)) {
        return add_page(arena, total);
    }
    total = (total + alignof(max_align_t) - 1) & ~(alignof(max_align_t) - 1);
    if (total >= arena->free_size) {
        size_t page_size = arena->pages || total >= FIRST_PAGE_SIZE ? SHARED_PAGE_SIZE : FIRST_PAGE_SIZE;
        page_size = arena->shared_size / 8 > page_size ? arena->shared_size / 8 : page_size;
        arena->free = add_page(arena, page_size);
        arena->free_size = page_size;
        arena->shared_size += page_size;
    }
    arena->free += total;
    arena->free_size -= total;
    return arena->free - total;
}

/* It goes in steps, so that spilled pages are never all in memory at once. */
static void copy_block(const ets_arena *arena, uint8_t *to, const uint8_t *from, size_t size) {
    for (size_t at = 0; at < size; at += WINDOW_SIZE) {
        if (would_spill(arena, size)) {
            ets_arena_note_use(arena, to + at);
            ets_arena_note_use(arena, from + at);
        }
        memcpy(to + at, from + at, size - at < WINDOW_SIZE ? size - at : WINDOW_SIZE);
    }
}

void *ets_reallocate(ets_arena *arena, void *block, size_t old_count, size_t count, size_t size) {
    size_t total = total_size(arena, count, size);
    page *own = block && has_own_page(old_count * size) ? (page *)block - 1 : NULL;
    if (own && !own->spilled_size && !would_spill(arena, total)) {
        page *moved = realloc(own, sizeof(page) + total);
        if (!moved) {
            run_out(arena);
        }
        ask_for_huge_pages(moved, total);
        return relink(moved);
    }
    void *grown = ets_allocate(arena, count, size);
    copy_block(arena, grown, block, block ? old_count * size : 0);
    if (own) {
        remove_page(own);
    }
    return grown;
}

void ets_arena_defer(ets_arena *arena, void (*release)(void *resource), void *resource) {
    deferred *added = malloc(sizeof *added);
    if (!added) {
        release(resource);
        run_out(arena);
    }
    *added = (deferred){.next = arena->deferred, .release = release, .resource = resource};
    arena->deferred = added;
}

ets_arena *ets_arena_open(void) {
    return calloc(1, sizeof(ets_arena));
}

ets_arena *ets_arena_open_child(ets_arena *parent) {
    ets_arena *child = ets_arena_open();
    if (!child) {
        run_out(parent);
    }
    child->parent = parent;
    child->spills = parent->spills;
    child->sibling = parent->children;
    parent->children = child;
    return child;
}

static void release_all(ets_arena *arena) {
    for (ets_arena *child = arena->children, *next = NULL; child; child = next) {
        next = child->sibling;
        release_all(child);
    }
    for (deferred *entry = arena->deferred, *next = NULL; entry; entry = next) {
        next = entry->next;
        entry->release(entry->resource);
        free(entry);
    }
    free_pages(arena->pages);
    free_pages(arena->spilled_pages);
    free(arena);
}

void ets_arena_detach(ets_arena *child) {
    ets_arena **link = &child->parent->children;
    while (*link != child) {
        link = &(*link)->sibling;
    }
    *link = child->sibling;
    child->parent = NULL;
}

void ets_arena_close(ets_arena *arena) {
    if (!arena) {
        return;
    }
    if (arena->parent) {
        ets_arena_detach(arena);
    }
    release_all(arena);
}

static void run_guarded(void *context) {
    guard *inner = context;
    if (setjmp(inner->exit) == 0) {
        inner->status = inner->work(inner->context);
        inner->has_returned = true;
    }
}

ets_status ets_arena_guard(ets_arena *arena, ets_status (*work)(void *context), void *context,
                           ets_error *error) {
    guard *outer = arena->guard, inner = {.work = work, .context = context};
    const ets_arena *outer_arena = in_use.guarded;
    arena->guard = &inner;
    in_use.guarded = arena;
    /* The host program may have chosen a locale that writes and reads 0.5 as "0,5". */
    ets_call_in_plain_locale(run_guarded, &inner);
    arena->guard = outer;
    in_use.guarded = outer_arena;
    if (inner.given_up.status != ETS_OK) {
        return ets_fail(error, inner.given_up.status, "%s", inner.given_up.message);
    }
    if (!inner.has_returned) {
        return ets_fail(error, ETS_OUT_OF_MEMORY, "out of memory%s%s", *inner.task ? " while " : "",
                        inner.task);
    }
    return inner.status;
}

ets_status ets_open_guarded(ets_arena **arena, ets_status (*work)(void *context), void *context,
                            ets_error *error) {
    *arena = ets_arena_open();
    if (!*arena) {
        return ets_fail(error, ETS_OUT_OF_MEMORY, "out of memory");
    }
    ets_status status = ets_arena_guard(*arena, work, context, error);
    if (status != ETS_OK) {
        ets_arena_close(*arena);
        *arena = NULL;
    }
    return status;
}
