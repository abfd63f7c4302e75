/* Decodes a journal, for the ETDump writer and for the analyser. It trusts nothing that it reads, and gives
 * only records that lie whole inside the bytes it was given. */
#ifndef ETS_RECORD_CURSOR_H
#define ETS_RECORD_CURSOR_H

#include <etscope/record_attributes.h>

#include "record/layout.h"

/* Finds the chunks of a linear or ring journal, oldest first. `chunks` need not be aligned. */
typedef struct ets_chunk_walk {
    const uint8_t *chunks;
    size_t size;
    size_t offset;
    size_t stride;      /* 0 in a linear journal. */
    size_t ring_size;   /* In bytes. */
    uint32_t remaining; /* In a ring. */
    uint32_t sequence;  /* That the next chunk should have. */
    uint32_t newest;
    bool finished;
    bool broken; /* A chunk was missing or cut short, at `offset` or before. */
} ets_chunk_walk;

typedef struct ets_chunk_place {
    const uint8_t *start; /* Of its header. */
    uint32_t size;        /* Of its records; less than `fill` says if it is cut short. */
    uint32_t sequence;
    uint32_t fill;
} ets_chunk_place;

void ets_chunk_walk_init(ets_chunk_walk *walk, const ets_journal_header *header, const void *chunks,
                         size_t size);
bool ets_chunk_walk_next(ets_chunk_walk *walk, ets_chunk_place *place);

/* What a delegate's event is called when its name did not fit in the table, or was lost with a packet. */
#define ETS_LOST_NAME "(name lost)"

typedef struct ets_record {
    uint32_t kind; /* RUN_AGAIN is given as RUN, with the run's details in the cursor's position. */
    uint32_t size;
    const void *body; /* At least as large as the kind's struct. */
    /* The rest is set only for a span. */
    uint32_t identity;
    int32_t chain;
    int32_t instruction;
    uint64_t start;
    uint64_t end;
    const uint8_t *metadata;
    uint32_t metadata_size;
    const char *name; /* Stored in the record and not in the table, or NULL. */
    uint32_t name_length;
    uint32_t flags; /* A span's, or a run's. */
} ets_record;

/* Goes through one chunk's records, and skips the kinds that it does not know. */
typedef struct ets_cursor {
    const uint8_t *next;
    const uint8_t *end;
    ets_position position; /* After the record last given. */
    bool broken;           /* It stopped at a record that makes no sense. */
} ets_cursor;

/* `chunk` must be aligned to 8. */
void ets_cursor_init(ets_cursor *cursor, const void *chunk, uint32_t size);
bool ets_cursor_next(ets_cursor *cursor, ets_record *record);

static inline uint32_t ets_short_span_identity(uint32_t head) {
    return head >> ETS_SHORT_IDENTITY_SHIFT & ((1U << ETS_SHORT_IDENTITY_BITS) - 1);
}

static inline uint32_t ets_short_span_duration(uint32_t value) {
    return value >> ETS_SHORT_DURATION_SHIFT;
}

/* How far a short span's end lies after the position's time. */
static inline uint32_t ets_short_span_advance(uint32_t head, uint32_t duration) {
    return (head >> ETS_SHORT_GAP_SHIFT) + ((head & ETS_SHORT_FROM_END) != 0 ? 0 : duration);
}

/* Sets the record's identity, place and times from a short span's two words, and moves the position on. */
static inline void ets_decode_short_span(ets_position *position, uint32_t head, uint32_t value,
                                         ets_record *record) {
    uint32_t duration = ets_short_span_duration(value), step = value & ((1U << ETS_SHORT_STEP_BITS) - 1);
    position->time += ets_short_span_advance(head, duration);
    record->start = position->time - duration;
    record->end = position->time;
    record->identity = ets_short_span_identity(head);
    if ((value & ETS_SHORT_OUTSIDE) != 0) {
        record->chain = ETS_NO_CHAIN;
        record->instruction = 0;
    } else {
        record->chain = position->chain;
        record->instruction = position->instruction = (int32_t)((uint32_t)position->instruction + step);
    }
}

/* Goes through a value's tensors. */
typedef struct ets_tensor_cursor {
    const uint8_t *next;
    const uint8_t *end;
    uint32_t remaining;
} ets_tensor_cursor;

typedef struct ets_tensor_parts {
    ets_tensor_record fields;
    const ets_stored_int *sizes;
    const ets_stored_int *strides;
    const void *payload;
} ets_tensor_parts;

void ets_tensor_cursor_init(ets_tensor_cursor *cursor, const ets_record *value);
bool ets_tensor_cursor_next(ets_tensor_cursor *cursor, ets_tensor_parts *tensor);

/* Goes through an INPUTS record. It ends early at anything that makes no sense. */
typedef struct ets_input_cursor {
    const uint8_t *next;
    const uint8_t *end;
    int64_t position; /* The run's, or ETS_NO_POSITION. */
    int32_t rank;     /* Of the input last given, or ETS_NOT_A_TENSOR. */
    int64_t sizes[ETS_MAX_INPUT_RANK];
} ets_input_cursor;

void ets_input_cursor_init(ets_input_cursor *cursor, const ets_record *inputs);
bool ets_input_cursor_next(ets_input_cursor *cursor);

/* Goes through the attributes in a table of names, which need not be aligned. A key comes twice only if the
 * writer stopped while replacing its value, and either value is then a true one. */
typedef struct ets_attribute_cursor {
    const uint8_t *next;
    const uint8_t *end;
} ets_attribute_cursor;

/* Both texts lie in the table. Copy them by their lengths if the writer may be running. */
typedef struct ets_attribute {
    const char *key;
    const char *value;
    size_t key_length;
    size_t value_length;
} ets_attribute;

void ets_attribute_cursor_init(ets_attribute_cursor *cursor, const void *names, size_t names_used);
bool ets_attribute_cursor_next(ets_attribute_cursor *cursor, ets_attribute *attribute);

#endif
