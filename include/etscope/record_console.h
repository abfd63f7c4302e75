/* Gets a trace off a board as lines of text, on a console that other output shares. Freestanding.
 *
 * Each line is numbered, has a checksum, and is at most 79 characters with its newline. Every etscope
 * command takes the console's log as a trace. The rule for threads and interrupts in record.h holds for
 * a console too. */
#ifndef ETSCOPE_RECORD_CONSOLE_H
#define ETSCOPE_RECORD_CONSOLE_H

#include <etscope/status.h>

#ifdef __cplusplus
extern "C" {
#endif

/* Caller-owned, opaque state. */
typedef struct ets_console {
    void *opaque_pointers[3];
    uint32_t opaque_words[17];
} ets_console;

#define ETS_CONSOLE_CHANNELS 64

/* `print` is given one whole line at a time, ending in "\n" and not in NUL. Consoles that are in use at
 * the same time and share a log need different channels, each below ETS_CONSOLE_CHANNELS. `context` is
 * only passed to `print`, and may be NULL. There is nothing to release afterwards. */
ETS_API void ets_console_init(ets_console *console, uint32_t channel, ets_write_fn print, void *context);

/* The callback for ets_recorder_init_stream(), with the console as its context. It prints all that it is
 * given before it returns. A damaged line costs only its chunk. */
ETS_API int ets_console_stream(void *console, const void *data, size_t size);

/* Prints a whole file: a journal's memory, or what ets_recorder_save() or ets_etdump_write() gives it as
 * their callback. Call ets_console_end() after the last piece. A file is read only if every line of it
 * arrives. A stream may share the console, but must send nothing from a file's first piece to its end. */
ETS_API int ets_console_write(void *console, const void *data, size_t size);

/* Prints the file's last line, and leaves the console ready for another. Like the two functions above, it
 * returns 0 unless `print` refused a line. */
ETS_API int ets_console_end(ets_console *console);

#ifdef __cplusplus
}
#endif

#endif
