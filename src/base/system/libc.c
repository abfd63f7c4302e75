#include "base/system/libc.h"

#include <ctype.h>
#include <stdbool.h>
#include <stdlib.h>
#include <strings.h>

#undef qsort

/* Takes one character from a pattern, with the backslash before it if that escapes. */
static int take_literal(const char **pattern, int flags) {
    *pattern += **pattern == '\\' && (*pattern)[1] && !(flags & FNM_NOESCAPE);
    unsigned char character = (unsigned char)*(*pattern)++;
    return flags & FNM_CASEFOLD ? tolower(character) : character;
}

/* Matches a set such as [a-z_] or [!0-9], and gives the pattern after it. NULL if the set never closes. */
static const char *match_set(const char *set, int character, int flags, bool *matches) {
    bool is_negated = set[1] == '!' || set[1] == '^', is_listed = false;
    const char *first = set + 1 + is_negated, *at = first;
    while (*at && (*at != ']' || at == first)) {
        int low = take_literal(&at, flags), high = low;
        if (*at == '-' && at[1] && at[1] != ']') {
            at++;
            high = take_literal(&at, flags);
        }
        is_listed = is_listed || (character >= low && character <= high);
    }
    *matches = is_listed != is_negated;
    return *at ? at + 1 : NULL;
}

/* Whether the pattern's next element, which is not a star, matches the character. It moves past it. */
static bool match_one(const char **pattern, unsigned char given, int flags) {
    int character = flags & FNM_CASEFOLD ? tolower(given) : given;
    bool matches = true;
    const char *after = **pattern == '?'   ? *pattern + 1
                        : **pattern == '[' ? match_set(*pattern, character, flags, &matches)
                                           : NULL;
    if (!after) {
        return **pattern && take_literal(pattern, flags) == character;
    }
    *pattern = after;
    return matches;
}

/* After a mismatch, the latest star takes one more character. No earlier star ever needs to. */
int ets_fnmatch(const char *pattern, const char *text, int flags) {
    const char *after_star = NULL, *star_end = NULL;
    while (*text) {
        if (*pattern == '*') {
            after_star = ++pattern;
            star_end = text;
        } else if (match_one(&pattern, (unsigned char)*text, flags)) {
            text++;
        } else if (after_star) {
            pattern = after_star;
            text = ++star_end;
        } else {
            return 1;
        }
    }
    return pattern[strspn(pattern, "*")] != '\0';
}

void *ets_memmem(const void *data, size_t size, const void *wanted, size_t wanted_size) {
    const char *bytes = data, *first = wanted;
    for (size_t at = 0; wanted_size <= size - at; at++) {
        if (wanted_size == 0 || (bytes[at] == *first && memcmp(bytes + at, wanted, wanted_size) == 0)) {
            return (void *)(bytes + at);
        }
    }
    return NULL;
}

char *ets_stpcpy(char *target, const char *text) {
    return (char *)mempcpy(target, text, strlen(text) + 1) - 1;
}

char *ets_strcasestr(const char *text, const char *wanted) {
    for (size_t length = strlen(wanted); strncasecmp(text, wanted, length) != 0; text++) {
        if (!*text) {
            return NULL;
        }
    }
    return (char *)text;
}

char *ets_strsep(char **rest, const char *separators) {
    char *part = *rest, *end = part ? strpbrk(part, separators) : NULL;
    *rest = end ? end + 1 : NULL;
    if (end) {
        *end = '\0';
    }
    return part;
}

typedef int (*comparison)(const void *, const void *);

/* `spare` has room for half of the items. */
static void merge_sort(char *items, size_t count, size_t size, comparison compare, char *spare) {
    if (count < 2) {
        return;
    }
    size_t half = count / 2;
    char *right = items + half * size, *end = items + count * size;
    merge_sort(items, half, size, compare, spare);
    merge_sort(right, count - half, size, compare, spare);
    char *left = spare, *left_end = mempcpy(spare, items, half * size);
    while (left < left_end) {
        char **next = right < end && compare(left, right) > 0 ? &right : &left;
        items = mempcpy(items, *next, size);
        *next += size;
    }
}

void ets_stable_sort(void *items, size_t count, size_t size, comparison compare) {
    char *spare = malloc(count / 2 * size + 1);
    if (spare) {
        merge_sort(items, count, size, compare, spare);
    } else {
        qsort(items, count, size, compare); /* As glibc does. */
    }
    free(spare);
}
