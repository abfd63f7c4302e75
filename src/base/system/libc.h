/* The C library as Linux has it: <string.h> and <fnmatch.h>, with stand-ins for what macOS and Windows lack.
 * Every system builds the stand-ins, so that they can be tested against glibc. */
#ifndef ETS_BASE_SYSTEM_LIBC_H
#define ETS_BASE_SYSTEM_LIBC_H

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#ifdef _WIN32
/* MinGW-w64 brings a standard printf(), but to GCC there, "printf" means Microsoft's formats. */
#define ETS_PRINTF_DIALECT __MINGW_PRINTF_FORMAT
#define FNM_NOESCAPE 1
#define FNM_CASEFOLD 2
#define fnmatch ets_fnmatch
#define memmem ets_memmem
#define stpcpy ets_stpcpy
#define strcasestr ets_strcasestr
#define strsep ets_strsep
#else
#include <fnmatch.h>
#define ETS_PRINTF_DIALECT printf
#endif

#ifdef __APPLE__
#define mempcpy __builtin_mempcpy
#endif

/* Rows that tie must come in one order everywhere, and glibc's qsort() leaves them as they were. */
#if defined(__APPLE__) || defined(_WIN32)
#define qsort ets_stable_sort
#endif

/* It lacks named classes such as [[:digit:]]. */
int ets_fnmatch(const char *pattern, const char *text, int flags);
void *ets_memmem(const void *data, size_t size, const void *wanted, size_t wanted_size);
char *ets_stpcpy(char *target, const char *text);
char *ets_strcasestr(const char *text, const char *wanted);
char *ets_strsep(char **rest, const char *separators);
void ets_stable_sort(void *items, size_t count, size_t size, int (*compare)(const void *, const void *));

#endif
