#include <string.h>

#include "cli/frame.h"

/* The fewest insertions, deletions, replacements and swaps of neighbours that turn one into the other. */
static size_t edit_distance(ets_arena *arena, const char *a, const char *b) {
    size_t rows = strlen(a) + 1;
    size_t columns = strlen(b) + 1;
    size_t *distances = ETS_NEW(arena, size_t, (rows * columns));
    for (size_t i = 0; i < rows; i++) {
        for (size_t j = 0; j < columns; j++) {
            size_t *here = &distances[i * columns + j];
            *here = i + j;
            if (i && j) {
                size_t gap = ETS_MIN(*(here - 1), *(here - columns)) + 1;
                *here = ETS_MIN(gap, *(here - columns - 1) + (a[i - 1] != b[j - 1]));
            }
            if (i > 1 && j > 1 && a[i - 1] == b[j - 2] && a[i - 2] == b[j - 1]) {
                *here = ETS_MIN(*here, *(here - 2 * columns - 2) + 1);
            }
        }
    }
    return distances[rows * columns - 1];
}

const char *cli_suggest(ets_arena *arena, const char *word, ets_texts candidates) {
    word += strspn(word, "-");
    const char *best = NULL;
    size_t limit = 2 + strlen(word) / 5;
    for (size_t i = 0; *word && i < candidates.count; i++) {
        const char *name = candidates.items[i] + strspn(candidates.items[i], "-");
        size_t distance = edit_distance(arena, word, name);
        if (ets_starts_with(name, word) || ets_starts_with(word, name)) {
            distance = ETS_MIN(distance, 1);
        }
        if (distance < limit) {
            limit = distance;
            best = candidates.items[i];
        }
    }
    return best ? ets_format(arena, "; did you mean %s?", best) : "";
}
