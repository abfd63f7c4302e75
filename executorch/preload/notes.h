/* What the preloaded libraries leave for `etscope record` (src/cli/commands/record.c), in the folder that an
 * environment variable names: a journal, ending in ".ets", for each method that was loaded, and a file of
 * notes with a line for each thing that could not be traced. Nothing is ever printed. */
#ifndef ETS_PRELOAD_NOTES_H
#define ETS_PRELOAD_NOTES_H

#ifdef __cplusplus
extern "C" {
#endif

#pragma GCC visibility push(hidden)

/* NULL unless the process was started under `etscope record`. */
const char *ets_preload_folder(void);

/* Appends a line to the notes. An empty one only shows that the library was loaded. */
__attribute__((format(printf, 1, 2))) void ets_preload_note(const char *format, ...);

#pragma GCC visibility pop

#ifdef __cplusplus
}
#endif

#endif
