/* Inputs are mapped, so if another process cuts one short, reading what it lost raises SIGBUS. */
#include <unistd.h>

#include "base/file.h"
#include "base/path.h"
#include "cli/frame.h"
#include "views/output/writer.h"

typedef struct watched_file {
    ets_file_stamp stamp;
    ets_bytes message; /* Made beforehand, since the handler cannot format. */
    const struct watched_file *next;
} watched_file;

static const watched_file *volatile watched;

static void report_fault(int signal) {
    (void)signal;
    static const uint8_t unknown[] = "etscope: an input could no longer be read\n";
    const watched_file *file = watched;
    while (file && !ets_was_rewritten(&file->stamp)) {
        file = file->next;
    }
    ets_bytes message = file ? file->message : (ets_bytes){unknown, sizeof unknown - 1};
    (void)!write(STDERR_FILENO, message.data, (unsigned)message.size);
    _exit(CLI_BAD_INPUT);
}

void cli_watch_input(ets_arena *arena, const char *path) {
    ets_arena *scratch = ets_arena_open_child(arena);
    ets_writer *out = ets_open_capture(scratch);
    ets_put_paragraph(
        out, "etscope: ",
        ets_format(scratch, "%s: was cut short while it was being read; try again", ets_input_name(path)));
    ets_bytes message = ets_take_captured(out);
    message.data = (const uint8_t *)ets_copy_text(arena, message.data, message.size);
    ets_arena_close(scratch);

    watched_file *file = ETS_NEW(arena, watched_file, 1);
    *file = (watched_file){ets_stamp_file(arena, path), message, watched};
    watched = file;
    ets_handle_lost_pages(report_fault);
}
