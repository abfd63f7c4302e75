/* Reading bytes as the analyser would, for the tests of the journal reader. */
#ifndef ETS_TESTS_JOURNAL_SUPPORT_H
#define ETS_TESTS_JOURNAL_SUPPORT_H

#include "formats/traces/etdump.h"
#include "formats/traces/journal.h"
#include "record/record_support.h"

typedef struct reading {
    ets_source source;
    ets_trace trace;
    ets_texts warnings;
    ets_error error;
    ets_status status;
    uint8_t *copy;
} reading;

static inline ets_status read_guarded(void *context) {
    reading *read = context;
    return ets_is_etdump(read->source.bytes) ? ets_read_etdump(&read->source, &read->trace)
                                             : ets_read_journal(&read->source, &read->trace);
}

/* It reads a copy of the exact size, so that a sanitizer sees any byte past the end. */
static inline const ets_trace *read_bytes(reading *read, const void *data, size_t size) {
    *read = (reading){.copy = malloc(size + (size == 0))};
    memcpy(read->copy, data, size);
    read->source = (ets_source){"trace", {read->copy, size}, ets_arena_open(), &read->warnings, &read->error};
    read->status = ets_arena_guard(read->source.arena, read_guarded, read, &read->error);
    return &read->trace;
}

static inline const ets_trace *read_memory(reading *read, const rig *test) {
    read_bytes(read, test->allocation, test->config.memory_size + 1);
    assert_int_equal(read->status, ETS_OK);
    return &read->trace;
}

static inline void close_reading(reading *read) {
    ets_arena_close(read->source.arena);
    free(read->copy);
}

#endif
