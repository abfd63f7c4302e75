/* etscope record: runs a command with a library preloaded, and joins the journals that its processes leave.
 * executorch/preload/notes.h says what they leave. */
#include <dirent.h>
#include <errno.h>
#include <limits.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "base/file.h"
#include "base/new_file.h"
#include "base/path.h"
#include "cli/child.h"
#include "cli/foreground.h"

#define PRELOAD_LIBRARY "libetscope_preload.so"

enum {
    /* As a shell gives them. */
    COMMAND_NOT_RUNNABLE = 126,
    COMMAND_NOT_FOUND = 127
};

static const cli_option output_option = {
    "--output", "TRACE", "Write the trace to this file, as a journal (.ets).", CLI_TEXT, .alias = "-o"};

static int check_usage(const cli_arguments *arguments, const char *output) {
    if (!output) {
        return cli_usage_error(arguments, "give -o TRACE");
    }
    if (arguments->files.count == 0) {
        return cli_usage_error(arguments, "give the command to trace, after --");
    }
    if (ets_is_standard_output(output)) {
        return cli_error("standard output is the command's own, so -o needs a file");
    }
    for (size_t i = 0; i < arguments->files.count; i++) {
        if (ets_same_file(output, arguments->files.items[i])) {
            return cli_error("%s: the command uses it, so the trace will not be written over it", output);
        }
    }
    return CLI_DONE;
}

/* The path is absolute, since the command may change its directory. */
static const char *make_folder(ets_arena *arena) {
    const char *parent = cli_temporary_folder();
    char absolute[PATH_MAX];
    char *folder =
        realpath(parent, absolute) ? mkdtemp(ets_format(arena, "%s/etscope-XXXXXX", absolute)) : NULL;
    if (!folder) {
        cli_error("%s: cannot make a folder to record in: %s; set TMPDIR", parent, strerror(errno));
    }
    return folder;
}

/* Its files' paths, sorted. */
static ets_texts list_folder(ets_arena *arena, const char *folder) {
    ets_texts paths = {0};
    struct dirent **entries = NULL;
    int count = scandir(folder, &entries, NULL, alphasort);
    for (int i = 0; i < count; i++) {
        if (entries[i]->d_name[0] != '.') {
            ets_add_text(arena, &paths, "%s/%s", folder, entries[i]->d_name);
        }
        free(entries[i]);
    }
    free((void *)entries);
    return paths;
}

static void prepare_environment(ets_arena *arena, const char *library, const char *folder) {
    /* The dynamic linker splits its list at these characters, and has no way to quote them. */
    const char *link = ets_format(arena, "%s/" PRELOAD_LIBRARY, folder);
    cli_append_to_variable(arena, "LD_PRELOAD",
                           strpbrk(library, " :") && symlink(library, link) == 0 ? link : library);
    /* A program built with AddressSanitizer would otherwise refuse to start. */
    cli_append_to_variable(arena, "ASAN_OPTIONS", "verify_asan_link_order=0");
    setenv("ETSCOPE_RECORD_FOLDER", folder, 1);
}

/* Prints each distinct note, and returns how many there were; -1 if the library was never loaded. */
static int print_notes(ets_arena *arena, const char *folder) {
    ets_bytes bytes;
    if (ets_map_file(arena, ets_format(arena, "%s/notes", folder), &bytes, NULL) != ETS_OK) {
        return -1;
    }
    ets_texts notes = {0};
    char *rest = NULL;
    for (char *line = strtok_r(ets_copy_text(arena, bytes.data, bytes.size), "\n", &rest); line;
         line = strtok_r(NULL, "\n", &rest)) {
        ets_add_distinct(arena, &notes, line);
    }
    for (size_t i = 0; i < notes.count; i++) {
        cli_warn("%s", notes.items[i]);
    }
    return (int)notes.count;
}

static void say_why_nothing_was_recorded(const char *command, const char *output, int note_count) {
    if (note_count > 0) {
        cli_warn("nothing was recorded, so %s was not written", output);
    } else if (note_count < 0) {
        cli_warn("nothing was recorded, so %s was not written: %s took no preloaded library, as a static or "
                 "setuid program does not. Link etscope::executorch into it instead.",
                 output, command);
    } else {
        cli_warn("nothing was recorded, so %s was not written: %s loaded no method through libexecutorch.so. "
                 "If it ran a model, it has a static build of ExecuTorch: link etscope::executorch into it "
                 "instead.",
                 output, command);
    }
}

/* Returns how many bytes it copied. A file may hold any number of journals, end to end. */
static size_t copy_journal(const char *path, ets_new_file *trace) {
    static char block[1 << 16];
    size_t total = 0, size = 0;
    FILE *journal = fopen(path, "rb");
    while (journal && !feof(journal) && !ferror(journal) &&
           (size = fread(block, 1, sizeof block, journal)) > 0) {
        ets_new_file_write(trace, block, size);
        total += size;
    }
    if (!journal || ferror(journal)) {
        cli_warn("%s: part of the trace could not be read: %s", path, strerror(errno));
    }
    if (journal) {
        (void)fclose(journal);
    }
    return total;
}

static int write_trace(const cli_arguments *arguments, const char *folder, ets_new_file *trace) {
    const char *output = cli_text(arguments, &output_option);
    int note_count = print_notes(arguments->arena, folder);
    ets_texts paths = list_folder(arguments->arena, folder);
    size_t size = 0;
    for (size_t i = 0; i < paths.count; i++) {
        size += ets_ends_with(paths.items[i], ".ets") ? copy_journal(paths.items[i], trace) : 0;
    }
    if (size == 0) {
        say_why_nothing_was_recorded(arguments->files.items[0], output, note_count);
        return CLI_DONE;
    }
    ets_error error;
    return cli_finish(ets_new_file_commit(trace, &error), &error);
}

static void remove_folder(ets_arena *arena, const char *folder) {
    ets_texts paths = list_folder(arena, folder);
    for (size_t i = 0; i < paths.count; i++) {
        unlink(paths.items[i]);
    }
    rmdir(folder);
}

static int record(const cli_arguments *arguments) {
    ets_arena *arena = arguments->arena;
    const char *output = cli_text(arguments, &output_option);
    int status = check_usage(arguments, output);
    if (status != CLI_DONE) {
        return status;
    }
    const char *library = cli_find_helper(arena, PRELOAD_LIBRARY);
    if (!library) {
        return cli_error("recording needs " PRELOAD_LIBRARY
                         ", which is built on 64-bit Linux when etscope is built "
                         "with ExecuTorch's wheel, as by `pip install \".[run]\"` or `make`");
    }
    ets_new_file *trace = NULL;
    ets_error error;
    status = cli_finish(ets_new_file_open(arena, output, &trace, &error), &error);
    const char *folder = status == CLI_DONE ? make_folder(arena) : NULL;
    if (!folder) {
        return CLI_BAD_INPUT;
    }
    prepare_environment(arena, library, folder);

    int wait_status = 0;
    int failure = cli_run_in_foreground(arena, arguments->files, &wait_status);
    status = failure ? CLI_DONE : write_trace(arguments, folder, trace);
    remove_folder(arena, folder);
    if (failure) {
        cli_error("cannot run %s: %s", arguments->files.items[0], strerror(failure));
        return failure == ENOENT ? COMMAND_NOT_FOUND : COMMAND_NOT_RUNNABLE;
    }
    return wait_status == 0 ? status : cli_end_like_command(wait_status);
}

static const cli_option *const options[] = {&output_option, NULL};

const cli_command cli_record_command = {
    .name = "record",
    .operands = "-o TRACE -- COMMAND...",
    .summary = "Trace a program that was not changed",
    .description =
        "Runs a command, and traces every method that its threads and child processes run on "
        "ExecuTorch's shared library, from C++ or Python. The trace is written even if the command "
        "crashes. The command's output and exit status are its own.",
    .example = "etscope record -o trace.ets -- python generate.py\n"
               "etscope record -o trace.ets -- ./app model.pte",
    .options = options,
    .run = record,
};
