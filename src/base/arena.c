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
    FIRST_PAGE_SIZE = 4 << 10, /* Many arenas are for a little scratch, and clearing a page takes time. */
    SHARED_PAGE_SIZE = 64 << 10,
    HUGE_BLOCK_SIZE = 4 << 20
};

typedef struct page {
    alignas(max_align_t) struct page *next;
    struct page **link; /* The pointer that points here. */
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
    size_t free_size;
    page *pages;
    deferred *deferred;
    guard *guard;
    ets_arena *parent, *children, *sibling;
};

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

static void *add_page(ets_arena *arena, size_t size) {
    page *added = calloc(1, sizeof(page) + size);
    if (!added) {
        run_out(arena);
    }
    ask_for_huge_pages(added, size);
    *added = (page){.next = arena->pages, .link = &arena->pages};
    return relink(added);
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
        arena->free = add_page(arena, page_size);
        arena->free_size = page_size;
    }
    arena->free += total;
    arena->free_size -= total;
    return arena->free - total;
}

void *ets_reallocate(ets_arena *arena, void *block, size_t old_count, size_t count, size_t size) {
    if (block && has_own_page(old_count * size)) {
        page *moved = realloc((page *)block - 1, sizeof(page) + total_size(arena, count, size));
        if (!moved) {
            run_out(arena);
        }
        ask_for_huge_pages(moved, count * size);
        return relink(moved);
    }
    void *grown = ets_allocate(arena, count, size);
    return block ? memcpy(grown, block, old_count * size) : grown;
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
    for (page *entry = arena->pages, *next = NULL; entry; entry = next) {
        next = entry->next;
        free(entry);
    }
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
    arena->guard = &inner;
    /* The host program may have chosen a locale that writes and reads 0.5 as "0,5". */
    ets_call_in_plain_locale(run_guarded, &inner);
    arena->guard = outer;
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
