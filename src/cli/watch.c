/* Inputs are mapped, so if another process cuts one short, reading what it lost raises SIGBUS. */
#include <signal.h>
#include <unistd.h>

#include "base/path.h"
#include "cli/frame.h"
#include "views/writer.h"

typedef struct watched_file {
    ets_arena *arena;
    ets_file_stamp stamp;
    ETS_LIST(char) message; /* Made beforehand, since the handler cannot format. */
    const struct watched_file *next;
} watched_file;

static const watched_file *volatile watched;

static void report_fault(int signal) {
    (void)signal;
    static const char unknown[] = "etscope: an input could no longer be read\n";
    const watched_file *file = watched;
    while (file && !ets_was_rewritten(&file->stamp)) {
        file = file->next;
    }
    (void)!write(STDERR_FILENO, file ? file->message.items : unknown,
                 file ? file->message.count : sizeof unknown - 1);
    _exit(CLI_BAD_INPUT);
}

static int add_to_message(void *context, const void *data, size_t size) {
    watched_file *file = context;
    ETS_RESERVE(file->arena, file->message, size);
    memcpy(file->message.items + file->message.count, data, size);
    file->message.count += size;
    return 0;
}

void cli_watch_input(ets_arena *arena, const char *path) {
    watched_file *file = ETS_NEW(arena, watched_file, 1);
    *file = (watched_file){arena, ets_stamp_file(arena, path), .next = watched};
    ets_writer out = {.write = add_to_message, .context = file};
    ets_put_paragraph(
        &out, "etscope: ", ets_format(arena, "%s: was cut short while it was being read; try again", path));
    ets_flush(&out);
    watched = file;
    (void)signal(SIGBUS, report_fault);
}
