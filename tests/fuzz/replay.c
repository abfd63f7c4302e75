/* Runs files through a fuzz target without libFuzzer, and prints "accepted" or "refused" for each. */
#include <stdio.h>

#include "base/file.h"
#include "fuzz.h"

typedef struct job {
    ets_arena *arena;
    const fuzz_target *target;
    char **paths;
    ets_error error;
} job;

static ets_status replay(void *context) {
    job *work = context;
    for (char **path = work->paths; *path; path++) {
        ets_bytes input;
        ETS_TRY(ets_map_file(work->arena, *path, &input, &work->error));
        puts(fuzz_run(work->target, input, true) ? "accepted" : "refused");
    }
    return ETS_OK;
}

int main(int count, char **arguments) {
    if (count < 3) {
        (void)fputs("usage: fuzz_replay TARGET FILE...\n", stderr);
        return 2;
    }
    job work = {ets_arena_open(), fuzz_find_target(arguments[1]), arguments + 2};
    bool is_done = work.arena && ets_arena_guard(work.arena, replay, &work, &work.error) == ETS_OK;
    if (!is_done) {
        (void)fprintf(stderr, "%s\n", work.error.message);
    }
    ets_arena_close(work.arena);
    return is_done ? 0 : 2;
}
