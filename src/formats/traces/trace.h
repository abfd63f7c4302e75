/* The one trace model. Readers of journals and ETDumps append to it, so several files merge as tracks.
 *
 * A trace holds no events. It is an index: a few numbers for each block, and where in its file the block
 * lies. block_reader.h decodes a block's events when they are wanted. */
#ifndef ETS_FORMATS_TRACES_TRACE_H
#define ETS_FORMATS_TRACES_TRACE_H

#include "base/keys.h"
#include "base/progress.h"
#include "formats/scalar.h"
#include "formats/source.h"

/* A number in ets_trace.names. Equal names have equal numbers. ETS_NONE is no name, which is not "". */
typedef uint32_t ets_name_id;

typedef enum ets_event_type {
    ETS_EVENT_SPAN,
    ETS_EVENT_VALUE,
    ETS_EVENT_ALLOCATION,
    ETS_EVENT_LOG,
    /* Not an event. One lies before a block's first and one after its last, so that code which is given a
     * single event can look at its neighbours. */
    ETS_EVENT_EDGE,
} ets_event_type;

enum {
    ETS_EVENT_OPEN = 1,        /* A span that never ended. Its `end` is the last time known in its block. */
    ETS_EVENT_OTHER_CLOCK = 2, /* A journal says that its times are not on the track's clock. */
};

typedef enum ets_tensor_state {
    ETS_TENSOR_STORED,   /* `data` holds it. */
    ETS_TENSOR_EXTERNAL, /* It is at `offset` in a debug buffer. */
    ETS_TENSOR_SUMMARY,  /* Only `summary` was recorded. */
    ETS_TENSOR_DROPPED,  /* The sink had no room. */
} ets_tensor_state;

typedef struct ets_trace_tensor {
    ets_shape shape;
    const int64_t *strides; /* In elements, one for each size. NULL if contiguous. */
    ets_tensor_state state;
    int64_t offset;
    ets_bytes data; /* May be unaligned. */
    struct {
        double min, max, mean; /* Of the finite elements. */
        uint64_t nan_count, infinity_count;
    } summary;
} ets_trace_tensor;

typedef enum ets_value_kind {
    ETS_VALUE_NONE,
    ETS_VALUE_INT,
    ETS_VALUE_BOOL,
    ETS_VALUE_DOUBLE,
    ETS_VALUE_TENSOR,
    ETS_VALUE_TENSOR_LIST,
} ets_value_kind;

typedef struct ets_trace_value {
    ets_value_kind kind;
    bool is_output;  /* Flagged as an output of the program. */
    int64_t integer; /* For an int or a bool. */
    double real;
    const ets_trace_tensor *tensors;
    size_t tensor_count;
} ets_trace_value;

typedef struct ets_trace_allocation {
    int32_t allocator; /* From 1, as stored. */
    ets_name_id allocator_name;
    uint64_t size;
} ets_trace_allocation;

typedef struct ets_trace_log {
    char level; /* 'D', 'I', 'E', 'F' or '?'. */
    uint32_t line;
    const char *file, *function, *message; /* Never NULL. */
} ets_trace_log;

typedef struct ets_event {
    uint64_t start, end;           /* Ticks as stored. A log line has its time in both. */
    union {                        /* By `type`. */
        const ets_bytes *metadata; /* NULL for a span with none, or with 0 bytes. */
        const ets_trace_value *value;
        const ets_trace_allocation *allocation;
        const ets_trace_log *log;
    };
    ets_name_id name;
    ets_name_id delegate_name;
    int32_t chain;       /* -1 outside any instruction. */
    int32_t instruction; /* Means nothing when `chain` is -1. */
    int32_t delegate_id; /* -1 if there is none. */
    uint8_t type;
    uint8_t flags;
} ets_event;

#define ETS_EDGE                            \
    ((ets_event){.name = ETS_NONE,          \
                 .delegate_name = ETS_NONE, \
                 .chain = -1,               \
                 .delegate_id = -1,         \
                 .type = ETS_EVENT_EDGE})

enum {
    ETS_BLOCK_WARMUP = 1,
    ETS_BLOCK_CUT = 2,        /* Some of its events were lost: to a full buffer, a ring or damage. */
    ETS_BLOCK_UNFINISHED = 4, /* A journal has no end for it: the process died, or is still running. */
    ETS_BLOCK_FAILED = 8,     /* `failure` is set. */
    ETS_BLOCK_NO_EVENTS = 16, /* An ETDump has no `events` vector for it, not even an empty one. */
};

/* Where a block lies in its file. An ETDump's needs only `number`. */
typedef struct ets_block_place {
    uint32_t number;        /* Its place in an ETDump, or a journal's number for the run. */
    uint32_t chunk, offset; /* Of its first record. */
    uint32_t record_count;
    /* What the first record is decoded from. The time is the run's start, unless that was lost. */
    uint64_t time;
    int32_t chain, instruction;
} ets_block_place;

/* One load or one execution, as the tracer saw it. Its events are in stored order: a span comes when it
 * ends, so children come before their parent, and open spans come last, innermost first. */
typedef struct ets_block {
    ets_block_place place;
    ets_name_id name;   /* "Default" or "Execute", from ExecuTorch. */
    ets_name_id method; /* Only a journal has it. */
    uint32_t track;
    uint8_t flags;
    uint8_t event_types;   /* A bit for each ets_event_type that it has. */
    bool lost_start;       /* It is cut, and its first events are among those lost. */
    bool has_open_spans;   /* It ends with the spans that were open when its journal stopped. */
    int32_t bundled_input; /* -1 if there is none. */
    uint32_t event_count;
    /* Blocks with the same number here have events that differ only in their times and details. Most blocks
     * repeat an earlier one, so what follows from the rest need be worked out only once. */
    uint32_t pattern;
    float longest_span; /* In ticks, delegates' spans aside. It is roughly how long the block took. */
    uint32_t sizes;     /* Its inputs' sizes, as an index into the trace's; or ETS_NONE. */
    int32_t position;   /* How many tokens a language model had been given before it; -1 if unknown. */
    struct {
        uint32_t code; /* ExecuTorch's. */
        int32_t chain, instruction;
    } failure;
} ets_block;

static inline bool ets_block_has(const ets_block *block, ets_event_type type) {
    return block->event_types >> type & 1;
}

/* The sizes of a run's inputs, numbered as the method's. Only `sizes` and `rank` are set, and `sizes` is NULL
 * for an input that is not a tensor. */
typedef ETS_LIST(ets_shape) ets_run_sizes;

typedef struct ets_track_attribute_entry {
    const char *key, *value;
} ets_track_attribute_entry;

typedef struct ets_dropped {
    uint64_t spans, values, logs;
} ets_dropped;

/* What stays true of a track's file while its writer only adds to it. */
typedef struct ets_growth {
    bool is_allowed; /* It is a log, or a journal that was not closed. */
    size_t extent;   /* The trace points into no more than this much of the file. */
    ets_bytes mark;  /* Bytes within that, which another recording would change. May be empty. */
} ets_growth;

struct ets_block_decoder;
struct ets_journal_contents;
struct ets_shelved_file;

/* One writer's events: a journal or an ETDump. */
typedef struct ets_track {
    const char *file;
    bool is_journal;
    bool lost_names;   /* Some did not fit, so a run that names no method may have had one. */
    bool is_firmware;  /* It came out of a console log, with no id such as a host would have given it. */
    bool states_clock; /* False for an ETDump that does not, whose ticks are then assumed to be ns. */
    ets_growth growth;
    double tick_rate;     /* Ticks per second. 0 if unknown, as in every ETDump. */
    uint32_t clock_width; /* Stored times of the host's clock wrap at this many bits. 0 if unknown. */
    const char *clock;    /* The clock's name, or NULL. */
    uint64_t origin;      /* The clock's reading when recording began. */
    uint64_t recording;   /* Tracks that share a nonzero id ran side by side. */
    uint64_t fingerprint; /* Of the program; 0 if unknown. */
    double span_cost;     /* The recorder's own ticks a span; 0 if unknown. */
    uint32_t writer;      /* Its number within the recording. */
    ets_dropped dropped;
    ETS_LIST(ets_track_attribute_entry) attributes;

    /* How its blocks are read again. */
    void (*decode)(struct ets_block_decoder *decoder, const struct ets_track *track, const ets_block *block);
    /* The same for only the times of a block that has nothing but ended spans. It may be NULL. */
    void (*decode_ticks)(struct ets_block_decoder *decoder, const struct ets_track *track,
                         const ets_block *block);
    ets_mapping mapping;
    ets_bytes dump;                             /* An ETDump's. */
    ets_bytes debug_buffer;                     /* One that came with the dump in a console log. */
    const struct ets_journal_contents *journal; /* A journal's. */
    const struct ets_shelved_file *shelved;     /* In place of those, if its file is not kept open. */
} ets_track;

/* Sets the clock from one of the recorder's ETS_CLOCK_ ids, and its rate, which is 0 if unknown. */
void ets_state_track_clock(ets_track *track, uint32_t clock_id, uint64_t ticks_per_second);

/* The value that the recording gave the key, or NULL. */
const char *ets_track_attribute(const ets_track *track, const char *key);

/* The same as a number; 0 unless it is one above 0. */
double ets_track_number(const ets_track *track, const char *key);

/* A zeroed trace is empty. */
typedef struct ets_trace {
    ets_keys names;
    /* These are for a trace that borrows another's names. It adds to them from that one's arena, or not at
     * all. */
    ets_arena *names_arena;
    bool has_fixed_names;
    ETS_LIST(ets_track) tracks;
    ETS_LIST(ets_block) blocks;
    ets_keys patterns;  /* Digests, numbered as the blocks' patterns. */
    ets_keys size_keys; /* Numbered as `sizes`. */
    ETS_LIST(ets_run_sizes) sizes;
    uint64_t event_count;
    uint64_t name_bytes; /* Counted for each event, as far as the limit below needs. */
    size_t longest_name;
    ets_progress progress;
    const ets_arena *spilling_arena; /* That of the index, if there are so many files that it spills. */
} ets_trace;

/* Returns `item`, which is part of the index or of an array that is as long. Passes over those go through
 * here, so that a spilled index is never all in memory. */
static inline void *ets_use_indexed(const ets_trace *trace, void *item) {
    if (trace->spilling_arena) {
        ets_arena_note_use(trace->spilling_arena, item);
    }
    return item;
}

static inline ets_block *ets_block_at(const ets_trace *trace, size_t block) {
    return (ets_block *)ets_use_indexed(trace, &trace->blocks.items[block]);
}

static inline ets_track *ets_track_at(const ets_trace *trace, size_t track) {
    return (ets_track *)ets_use_indexed(trace, &trace->tracks.items[track]);
}

/* A name is stored once but printed for each event that has it, so a small trace could make a vast output.
 * Counted that way, names may average this many bytes an event, with the allowance on top. */
enum {
    ETS_NAME_BYTES_PER_EVENT = 4096,
    ETS_NAME_BYTES_ALLOWANCE = 64 << 20,
};

/* Checks that limit, once a reader has added `source` to `trace`. */
ets_status ets_limit_trace_names(const ets_source *source, const ets_trace *trace);

/* Takes out what a reader that failed had added. `before` is a copy of the trace from before it began. */
void ets_roll_back_trace(ets_trace *trace, const ets_trace *before);

/* NULL for ETS_NONE. */
static inline const char *ets_trace_name(const ets_trace *trace, ets_name_id name) {
    return name == ETS_NONE ? NULL : trace->names.list.items[name].text;
}

static inline size_t ets_trace_name_size(const ets_trace *trace, ets_name_id name) {
    return name == ETS_NONE ? 0 : trace->names.list.items[name].size;
}

static inline bool ets_event_is_delegated(const ets_event *event) {
    return event->delegate_id != -1 || event->delegate_name != ETS_NONE;
}

static inline ets_bytes ets_event_metadata(const ets_event *span) {
    return span->metadata ? *span->metadata : (ets_bytes){0};
}

/* Numbers a name that a reader has found. */
ets_name_id ets_add_trace_name(ets_arena *arena, ets_trace *trace, const void *text, size_t size);

/* The block's inputs' sizes, or NULL if they were not recorded. */
static inline const ets_run_sizes *ets_block_sizes(const ets_trace *trace, const ets_block *block) {
    return block->sizes == ETS_NONE ? NULL : &trace->sizes.items[block->sizes];
}

/* The bytes of a tensor whose elements lie in a row from `offset` in `data`; none if they are not all there.
 */
ets_bytes ets_tensor_bytes(const ets_shape *shape, ets_bytes data, int64_t offset);

/* Gives the sum of the tracks' losses, and adds a warning for each track that has any. */
ets_dropped ets_count_dropped(ets_arena *arena, const ets_trace *trace, ets_texts *warnings);

#endif
