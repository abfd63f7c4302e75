/* Reading bytes as the analyser would, for the tests of the journal reader. */
#ifndef ETS_TESTS_JOURNAL_SUPPORT_H
#define ETS_TESTS_JOURNAL_SUPPORT_H

#include "formats/traces/etdump.h"
#include "formats/traces/journal.h"
#include "formats/whole_trace.h"
#include "record/record_support.h"

typedef struct reading {
    ets_trace trace; /* First, so that a pointer to it is one to the whole. */
    event_list events;
    ets_source source;
    ets_texts warnings;
    ets_error error;
    ets_status status;
    uint8_t *copy;
} reading;

static inline ets_status read_guarded(void *context) {
    reading *read = context;
    ETS_TRY((ets_is_etdump(read->source.bytes) ? ets_read_etdump : ets_read_journal)(&read->source,
                                                                                     &read->trace));
    read->events = all_events(read->source.arena, &read->trace);
    return ETS_OK;
}

/* Of a trace that is part of a `reading`. */
static inline event_list events_of(const ets_trace *trace) {
    return ((const reading *)trace)->events;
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
