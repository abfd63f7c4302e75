/* The fuzz targets. Each puts its input where one parser reads it, beside the other files of a small model,
 * and then asks the analyser its questions. A finding ends the process. */
#ifndef ETS_TESTS_FUZZ_H
#define ETS_TESTS_FUZZ_H

#include <etscope/record.h>

#include "formats/traces/trace.h"

typedef struct fuzz_files {
    ets_bytes trace, program, etrecord, debug_buffer; /* One with no data is left out. */
} fuzz_files;

/* One input on its way through the analyser. */
typedef struct fuzz_case {
    ets_arena *arena;
    ets_bytes input;
    size_t choice;    /* For fuzz_ask. */
    fuzz_files files; /* The model's, until a target changes them. */
} fuzz_case;

typedef struct fuzz_target {
    const char *name;
    /* Returns false if there is nothing to ask. */
    bool (*place)(fuzz_case *work);
} fuzz_target;

/* ---- targets.c ---- */

/* Exits if there is none of that name. */
const fuzz_target *fuzz_find_target(const char *name);

/* Asks every question if `is_thorough`, and otherwise one that depends on the input. Returns whether the
 * input was accepted. */
bool fuzz_run(const fuzz_target *target, ets_bytes input, bool is_thorough);

/* ---- questions.c ---- */

/* Returns whether the files opened. `choice` picks one question, or with SIZE_MAX all of them. Files with no
 * trace are asked only for their memory plan and their check. */
bool fuzz_ask(ets_arena *arena, const fuzz_files *files, size_t choice);

_Noreturn void fuzz_fail(const char *broken_rule);

/* ---- model.c ---- */

const fuzz_files *fuzz_model(void);

/* Records the model's ETDump again, with allocations and log lines. `delegate`, unless it is NULL, records in
 * place of what each delegate call logged. */
void fuzz_record_model(ets_arena *arena, ets_recorder *recorder,
                       void (*delegate)(void *context, ets_recorder *recorder, const ets_event *call),
                       void *context);

/* For a recorder with `size` bytes of the arena's memory, on a clock that only counts its readings. */
ets_recorder_config fuzz_recorder_config(ets_arena *arena, size_t size, uint32_t policy);

/* ---- containers.c ---- */

typedef struct fuzz_buffer {
    ets_arena *arena;
    ETS_LIST(uint8_t) bytes;
} fuzz_buffer;

/* An ets_write_fn for a fuzz_buffer. */
int fuzz_append(void *buffer, const void *data, size_t size);

/* These copy to a block of just the right size, so that a read past the end is seen. */
ets_bytes fuzz_finish(const fuzz_buffer *buffer);
uint8_t *fuzz_copy(ets_arena *arena, ets_bytes bytes);

/* The first entry whose name ends in `suffix`; and the archive, stored, with other content in that entry. */
ets_bytes fuzz_zip_entry(ets_arena *arena, ets_bytes zip, const char *suffix);
ets_bytes fuzz_replace_entry(ets_arena *arena, ets_bytes zip, const char *suffix, ets_bytes content);

/* Make checksums right, which a fuzzer's mutations would otherwise never get past. */
void fuzz_seal_stream(uint8_t *stream, size_t size);
void fuzz_seal_console(uint8_t *log, size_t size);

#endif
