/* The pieces of the ETDump writer.
 *
 * FlatBuffers are usually built back to front, in memory. This writer goes front to back with none: it
 * learns where things will lie by first writing them to an output that only counts. The order is the
 * vtables, the root, the runs with their events, and last the strings that they all share, which are the
 * journal's name table as it stands. A trailer may follow them. Every run and event starts at a multiple of 8
 * and has such a size, so its size does not depend on its place. */
#ifndef ETS_RECORD_ETDUMP_OUTPUT_H
#define ETS_RECORD_ETDUMP_OUTPUT_H

#include "record/dump_trailer.h"
#include "record/own_journal.h"

/* Each is its own size, its table's size, and the place of each field in schema order, or 0. */
typedef struct ets_vtables {
    uint16_t second_word[4]; /* The root; also an Event that holds an AllocationEvent. */
    uint16_t one_word[4];    /* Any table of one small field; also an Event that holds a ProfileEvent. */
    /* A dump with no events needs none of the rest. */
    uint16_t third_word[6]; /* An Event that holds a DebugEvent. */
    uint16_t one_long[4];
    uint16_t run[2][2][6];       /* By whether it has allocators, and events. */
    uint16_t span[2][10];        /* By whether it has a name. */
    uint16_t delegate[2][2][10]; /* By whether it has a name, and whether it has a chain or metadata. */
    uint16_t allocation[4];
#if ETS_DUMPS_VALUES
    uint16_t debug[3][8];     /* Not delegated, by id, by name. */
    uint16_t value[6][2][10]; /* By ETS_RECORD_ type, from 1, and whether it is an output. */
    uint16_t tensor[6];
#endif
} ets_vtables;

extern const ets_vtables ets_dump_vtables;

/* After the size prefix, the root's offset and the file identifier. */
#define ETS_DUMP_VTABLES_AT 12U

ETS_ALWAYS_INLINE uint32_t ets_dump_vtable_at(const uint16_t *vtable) {
    return ETS_DUMP_VTABLES_AT + (uint32_t)((uintptr_t)vtable - (uintptr_t)&ets_dump_vtables);
}

/* The shared part begins with these, which keep the names aligned. */
typedef struct ets_dump_constants {
    uint32_t empty_vector;
    uint32_t execute_length;
    char execute[8];
    uint32_t lost_name_length;
    char lost_name[sizeof ETS_LOST_NAME];
} ets_dump_constants;

typedef struct ets_dump_output {
    uint64_t position;
    ets_write_fn write; /* NULL to count only. */
    void *context;
    uint8_t *staged; /* Gathers small pieces for `write`. */
    uint32_t staged_size;
    uint32_t staging_capacity;
    bool refused;
    bool has_sink;      /* Offsets are a sink's, so inline tensors have none. */
    uint32_t shared_at; /* Where the constants and names will lie. */
    uint32_t names_used;
    const uint8_t *names;
    uint64_t inline_bytes; /* Of tensor data so far. */
} ets_dump_output;

void ets_dump_bytes(ets_dump_output *output, const void *data, size_t size);
void ets_dump_word(ets_dump_output *output, uint32_t word);
void ets_dump_flush(ets_dump_output *output);

/* Zeros, until the position is `remainder` past a multiple of 8. */
void ets_dump_pad(ets_dump_output *output, uint32_t remainder);

/* The first word of a table. */
void ets_dump_table(ets_dump_output *output, const uint16_t *vtable);

/* A name from another recorder may point anywhere, and must not become a string that runs off the file. */
bool ets_is_stored_name(const uint8_t *names, uint32_t names_used, uint32_t name);

/* Where a shared string lies: a name, or if there is none the constant at `fallback`. */
uint32_t ets_dump_name_at(const ets_dump_output *output, uint32_t name, size_t fallback);

/* An offset to that string. */
void ets_dump_name(ets_dump_output *output, uint32_t name, size_t fallback);

/* Writes a record as an Event, if an ETDump has a place for its kind. */
void ets_dump_event(ets_dump_output *output, const ets_record *record);

/* How many bytes that would write. ets_dump_event_size() is quicker. */
uint32_t ets_dump_count_event(const ets_record *record);

enum {
    ETS_DUMP_PLAIN_SPAN_SIZE = 40,
    /* The most that a dump takes beyond its events, which ets_recorder_init_for_etdump() budgets with. */
    ETS_DUMP_FIXED_SIZE = ETS_DUMP_VTABLES_AT + sizeof(ets_vtables) + 32 + sizeof(ets_dump_constants) +
        sizeof(ets_dump_trailer) + 8,
    ETS_DUMP_RUN_SIZE = 44,
    ETS_DUMP_ALLOCATOR_SIZE = 12,
    ETS_DUMP_CUT_RUN_SIZE = 4
};

/* A delegate's span on chain 0 with no metadata, as most are, is as small as a plain span. Any other needs
 * a wide table, which has a word for each of the two. */
ETS_ALWAYS_INLINE bool ets_dump_needs_wide_table(const ets_record *span) {
    return span->kind != ETS_KIND_SPAN && (span->chain != 0 || span->metadata_size != 0);
}

static inline uint32_t ets_dump_event_size(const ets_record *record) {
    bool is_plain_span =
        record->kind < ETS_KIND_RUN && record->name == NULL && !ets_dump_needs_wide_table(record);
    return is_plain_span ? ETS_DUMP_PLAIN_SPAN_SIZE : ets_dump_count_event(record);
}

#endif
