/* Growing arrays in an arena. A zeroed list is empty. Growth moves the items. */
#ifndef ETS_BASE_LIST_H
#define ETS_BASE_LIST_H

#include <stdlib.h>
#include <string.h>

#include "base/arena.h"

#define ETS_COUNT(array) (sizeof(array) / sizeof((array)[0]))
#define ETS_MIN(a, b) ((a) < (b) ? (a) : (b))
#define ETS_MAX(a, b) ((a) > (b) ? (a) : (b))

/* For amounts from a file, whose sum could wrap to a small and believable number. It stops at INT64_MAX. */
static inline void ets_accumulate(uint64_t *total, uint64_t amount) {
    *total = amount > INT64_MAX - *total ? INT64_MAX : *total + amount;
}

/* An index that points nowhere. */
#define ETS_NONE UINT32_MAX

#define ETS_LIST(type)                                        \
    struct {                                                  \
        type *items; /* NOLINT(bugprone-macro-parentheses) */ \
        size_t count, capacity;                               \
    }

/* Makes room for `more` items. Like the macros below, it evaluates `list` more than once. */
#define ETS_RESERVE(arena, list, more)                                                        \
    ((list).count + (more) > (list).capacity                                                  \
         ? (void)((list).items = ets_list_grow(arena, (void *)(list).items, &(list).capacity, \
                                               (list).count + (more), sizeof *(list).items))  \
         : (void)0)

/* Appends a value, which must not read the list: ETS_PUSH(arena, points, (point){1, 2}). */
#define ETS_PUSH(arena, list, ...) \
    (ETS_RESERVE(arena, list, 1), (void)((list).items[(list).count++] = (__VA_ARGS__)))

/* Appends all of another list of the same type. */
#define ETS_APPEND(arena, list, more)                        \
    do {                                                     \
        ETS_RESERVE(arena, list, (more).count);              \
        for (size_t at = 0; at < (more).count; at++) {       \
            (list).items[(list).count++] = (more).items[at]; \
        }                                                    \
    } while (0)

#define ETS_LAST(list) ((list).items[(list).count - 1])

#define ETS_SORT(list, compare) \
    ((list).count > 1 ? qsort((void *)(list).items, (list).count, sizeof *(list).items, compare) : (void)0)

/* -1, 0 or 1, for a comparison function. */
#define ETS_COMPARE(a, b) (((a) > (b)) - ((a) < (b)))

typedef ETS_LIST(const char *) ets_texts;
typedef ETS_LIST(uint32_t) ets_indices;

__attribute__((returns_nonnull)) static inline void *
ets_list_grow(ets_arena *arena, void *items, size_t *capacity, size_t needed, size_t size) {
    size_t grown = ETS_MAX(needed, *capacity * 2);
    items = ets_reallocate(arena, items, *capacity, grown, size);
    *capacity = grown;
    return items;
}

/* An array of indices that are all ETS_NONE. */
static inline uint32_t *ets_new_indices(ets_arena *arena, size_t count) {
    return (uint32_t *)memset(ETS_NEW(arena, uint32_t, count), 0xff, count * sizeof(uint32_t));
}

#endif
