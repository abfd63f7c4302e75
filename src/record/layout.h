/* The journal's bytes, as docs/journal-format.md specifies them. No struct here has hidden padding. */
#ifndef ETS_RECORD_LAYOUT_H
#define ETS_RECORD_LAYOUT_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#if __BYTE_ORDER__ != __ORDER_LITTLE_ENDIAN__
#error "etscope needs a little-endian target"
#endif

/* These types are laid over memory that the caller declared as something else. */
#define ETS_OVERLAY __attribute__((may_alias))

typedef uint32_t ETS_OVERLAY ets_word;
typedef int64_t ETS_OVERLAY ets_stored_int;

#define ETS_JOURNAL_MAGIC_0 0x53544589U /* "\x89ETS" */
#define ETS_JOURNAL_MAGIC_1 0x0a1a0a0dU /* "\r\n\x1a\n" */
#define ETS_CHUNK_MAGIC 0x43544589U     /* "\x89ETC" */
#define ETS_JOURNAL_VERSION 1

/* What a reader must know to decode the next record. */
typedef struct ETS_OVERLAY ets_position {
    uint64_t time; /* The end of the last span, or the start of the run. */
    uint64_t spans;
    uint32_t values;
    uint32_t logs;
    uint32_t run; /* From 1. 0 is before the first. */
    uint32_t block;
    uint32_t method;
    uint32_t run_flags;
    int32_t chain;
    int32_t instruction;
} ets_position;

enum {
    ETS_LAYOUT_LINEAR = 0, /* Chunks lie end to end. */
    ETS_LAYOUT_RING = 1,   /* Chunks lie `chunk_size` apart, and the oldest is overwritten. */
    ETS_LAYOUT_PACKET = 2  /* A copy of the header inside a stream. */
};

enum {
    ETS_JOURNAL_CLOSED = 1,   /* Its writer finished with it. */
    ETS_JOURNAL_ATTACHED = 2, /* See ets_recorder_mark_attached(). */
    ETS_JOURNAL_ERROR = 4     /* `error` is set. */
};

typedef struct ETS_OVERLAY ets_journal_header {
    uint32_t magic[2];
    uint16_t version;
    uint16_t size; /* Of this header. The names follow it. */
    uint32_t check;
    uint8_t layout;
    uint8_t flags;
    uint8_t clock_id;
    uint8_t stopped_at; /* The kind of the first record that found no room, or 0. */
    uint16_t track;
    uint16_t ended_run; /* The low bits of the last run that is over. */
    uint32_t names_used;
    uint32_t stack_offset;
    uint32_t chunks_offset;
    uint32_t chunk_size;
    uint32_t ring_chunks; /* 0 until a ring first wraps. */
    uint32_t sequence;    /* Of the newest chunk. */
    uint64_t ticks_per_second;
    uint64_t origin;
    uint64_t unix_time_ns;
    uint64_t recording_id;
    uint64_t fingerprint;
    uint64_t lost_spans; /* These four count what was never written. */
    uint32_t lost_values;
    uint32_t lost_logs;
    uint32_t lost_names;
    uint32_t span_cost; /* In 256ths of a tick. */
    struct {
        uint32_t run;
        uint32_t code;
        int32_t chain;
        int32_t instruction;
    } error; /* An error whose record found no room: the first of the latest run that had one. */
    /* The writer's own. Its `spans` leaves out those in the newest chunk, except in a packet. */
    ets_position position;
} ets_journal_header;

typedef struct ETS_OVERLAY ets_open_span {
    int32_t chain;
    int32_t instruction;
    uint32_t identity; /* A name, or a delegate's id. */
    uint32_t handle;   /* A serial number above a span kind. */
    uint64_t start;
} ets_open_span;

typedef struct ETS_OVERLAY ets_chunk {
    uint32_t magic;
    uint32_t check; /* Only in a stream. */
    uint32_t sequence;
    uint32_t fill;         /* Bytes of records, times 8, plus the number of open spans. */
    ets_position position; /* Before its first record. */
} ets_chunk;

#define ETS_FILL_DEPTH_MASK 63U
#define ETS_FILL_OF_BYTES(bytes) ((uint32_t)(bytes) << 3)
#define ETS_FILL_BYTES(fill) ((fill) >> 6 << 3)

/* A record's low two bits are a span kind if it is a short span. If they are 0, a kind of 6 bits and a size
 * in 8-byte units follow. */
enum {
    ETS_KIND_SPAN = 1,
    ETS_KIND_DELEGATE_NAME = 2,
    ETS_KIND_DELEGATE_ID = 3,
    ETS_KIND_RUN = 4,
    ETS_KIND_RUN_AGAIN = 5,
    ETS_KIND_BUNDLED_INPUT = 6,
    ETS_KIND_ALLOCATOR = 7,
    ETS_KIND_ALLOCATION = 8,
    ETS_KIND_POOL_USE = 9,
    ETS_KIND_LOG = 10,
    ETS_KIND_ERROR = 11,
    ETS_KIND_VALUE = 12,
    ETS_KIND_INPUTS = 13,
    ETS_KIND_CUT = 14,
    ETS_KIND_COUNT = 15
};

#define ETS_SPAN_KIND_MASK 3U
#define ETS_RECORD_HEAD(kind, size) ((uint32_t)(kind) << 2 | (uint32_t)(size) << 5)
#define ETS_RECORD_KIND(head) ((head) >> 2 & 63U)
#define ETS_RECORD_SIZE(head) ((head) >> 8 << 3)
#define ETS_MAX_RECORD_SIZE ((1U << 27) - 8)

/* A short span is two words: kind (2 bits), from-end (1), identity (14) and gap (15); then step (2),
 * outside (1) and duration (29). The gap runs from the position's time to the span's start, or with from-end
 * to its end, so it is small for leaves and parents alike. The step is added to the position's instruction.
 */
enum {
    ETS_SHORT_FROM_END = 4,
    ETS_SHORT_IDENTITY_SHIFT = 3,
    ETS_SHORT_IDENTITY_BITS = 14,
    ETS_SHORT_GAP_SHIFT = 17,
    ETS_SHORT_GAP_BITS = 15,
    ETS_SHORT_STEP_BITS = 2,
    ETS_SHORT_OUTSIDE = 4, /* Chain -1 and instruction 0, whatever the position is. */
    ETS_SHORT_DURATION_SHIFT = 3,
    ETS_SHORT_DURATION_BITS = 29
};

/* A short span, or a record of the kinds RUN_AGAIN, BUNDLED_INPUT, ALLOCATOR or CUT. */
typedef struct ETS_OVERLAY ets_small_record {
    uint32_t head;
    uint32_t value;
} ets_small_record;

typedef struct ETS_OVERLAY ets_span_record {
    uint32_t head;
    uint32_t identity;
    int32_t chain;
    int32_t instruction;
    uint64_t start;
    uint64_t end;
} ets_span_record;

/* May follow a span record. The metadata comes next, and then the name. */
typedef struct ETS_OVERLAY ets_span_tail {
    uint32_t metadata_size;
    uint32_t name_size; /* With its NUL, or 0 if `identity` holds. */
    uint32_t flags;     /* ETS_SPAN_OTHER_CLOCK. */
    uint32_t reserved;
} ets_span_tail;

/* Above the ETS_RUN_ flags: how many spans of the run before were still open. */
#define ETS_RUN_ABANDONED_SHIFT 8

typedef struct ETS_OVERLAY ets_run_record {
    uint32_t head;
    uint32_t block;
    uint32_t method;
    uint32_t flags;
    uint64_t time;
} ets_run_record;

typedef struct ETS_OVERLAY ets_allocation_record {
    uint32_t head;
    uint32_t allocator; /* An id, or in a POOL_USE record a name. */
    uint64_t size;
} ets_allocation_record;

/* The file, the function and the text follow, with no terminators. */
typedef struct ETS_OVERLAY ets_log_record {
    uint32_t head;
    uint32_t line;
    uint64_t ticks;
    uint16_t level;
    uint16_t file_size;
    uint16_t function_size;
    uint16_t text_size;
} ets_log_record;

typedef struct ETS_OVERLAY ets_error_record {
    uint32_t head;
    uint32_t code;
    uint32_t method;
    int32_t chain;
    int32_t instruction;
    uint32_t reserved;
} ets_error_record;

/* Beside the public ETS_RECORD_ flags: `identity` is a name. */
#define ETS_RECORD_NAMED 0x100U

/* A scalar follows in 8 bytes, of which a float fills the first 4; or `tensor_count` tensors do. */
typedef struct ETS_OVERLAY ets_value_record {
    uint32_t head;
    uint16_t type;
    uint16_t flags;
    int32_t chain;
    int32_t instruction;
    uint32_t identity;
    uint32_t tensor_count;
} ets_value_record;

enum {
    ETS_PLACE_INLINE = 0,
    ETS_PLACE_SINK = 1,
    ETS_PLACE_SUMMARY = 2,
    ETS_PLACE_MISSING = 3
};

/* Sizes and strides follow as int64s, and then the payload: the data if it is inline, or a summary. */
typedef struct ETS_OVERLAY ets_tensor_record {
    uint8_t scalar_type;
    uint8_t place;
    uint16_t rank;
    uint32_t payload_size; /* Before padding to 8. */
    uint64_t offset;       /* In the sink. */
} ets_tensor_record;

typedef struct ETS_OVERLAY ets_summary_record {
    double min, max, mean; /* Of the finite elements. NaN if there are none. */
    uint64_t nan_count;
    uint64_t infinity_count;
} ets_summary_record;

/* After its head, an INPUTS record is LEB128 numbers: the position plus 1, or 0 if there is none, and then
 * for each input one of these tags. */
enum {
    ETS_INPUT_END = 0,    /* Padding. */
    ETS_INPUT_OTHER = 1,  /* Not a tensor. */
    ETS_INPUT_SAME = 2,   /* The sizes of the input before it, as the many tensors of a cache have. */
    ETS_INPUT_TENSOR = 3, /* Plus the rank. The sizes follow. */
    ETS_INPUT_ONES = 32   /* Plus the rank. Every size is 1, as with the one token of a decoding step. */
};

/* An attribute is an entry in the table of names. Its key and its value follow, each with a NUL. */
typedef struct ETS_OVERLAY ets_attribute_entry {
    uint32_t length;
    uint32_t mark; /* Its first byte is a NUL, so a reader that knows only names sees an empty one. */
} ets_attribute_entry;

#define ETS_ATTRIBUTE_LIVE 0x4100U   /* "\0A\0\0" */
#define ETS_ATTRIBUTE_VACANT 0x5600U /* "\0V\0\0" */

#ifndef __cplusplus
_Static_assert(sizeof(ets_journal_header) == 176 && sizeof(ets_chunk) == 64 && sizeof(ets_open_span) == 24,
               "the journal's layout is fixed");
#endif

#define ETS_ROUND_DOWN_8(size) ((size) >> 3 << 3)
#define ETS_ALIGN_8(size) ETS_ROUND_DOWN_8((size) + 7U)

/* A name is stored as a FlatBuffers string is: a length, the text, a NUL and padding to 4 bytes. */
#define ETS_NAME_ENTRY_SIZE(length) (((length) + 8U) >> 2 << 2)
#define ETS_NAME_AT_OFFSET(offset) ((offset) / 4U + 1U)
#define ETS_NAME_OFFSET(name) (((name) - 1U) * 4U)

/* One step of a stream's checksum, which starts at 1 and covers what follows the `check` field. */
static inline uint32_t ets_check_word(uint32_t check, uint32_t word) {
    check = (check ^ word) * 0x9e3779b1U;
    return check ^ check >> 15;
}

#endif
