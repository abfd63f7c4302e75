/* Warnings about many files, summed up so that they do not bury the answer. */
#ifndef ETS_BASE_FILE_WARNINGS_H
#define ETS_BASE_FILE_WARNINGS_H

#include "base/keys.h"

/* Warnings of one kind differ only in their file, their numbers and what they quote. */
typedef struct ets_warning_kind {
    const char *last_shown;  /* The latest that was given in full. */
    const char *latest_file; /* The latest file that had a warning of this kind. */
    size_t files;
    ets_texts named; /* The first of the files whose warnings were only counted. */
} ets_warning_kind;

/* Start it zeroed, with an arena and the list to add to. */
typedef struct ets_file_warnings {
    ets_arena *arena;
    ets_texts *all;
    ets_keys keys;
    ETS_LIST(ets_warning_kind) kinds; /* Numbered as `keys`. */
} ets_file_warnings;

/* Adds a copy of `warning`, which begins with `file`. Once a few files have had a warning of its kind, it is
 * only counted. Give one file's warnings together. `file` must last as long as the arena. */
void ets_warn_of_file(ets_file_warnings *warnings, const char *file, const char *warning);

/* Adds a line for each kind of which some were only counted. */
void ets_sum_up_file_warnings(const ets_file_warnings *warnings);

#endif
