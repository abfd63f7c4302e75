/* Decodes one block of a trace at a time, into memory that is used again for the next. */
#ifndef ETS_FORMATS_TRACES_BLOCK_READER_H
#define ETS_FORMATS_TRACES_BLOCK_READER_H

#include "formats/traces/block_summary.h"

typedef struct ets_span_ticks {
    uint64_t start, end;
} ets_span_ticks;

/* What a format's reader decodes a block into: once while it makes the index, and again on request. */
typedef struct ets_block_decoder {
    ets_arena *arena;   /* Holds the lists. */
    ets_arena *details; /* Holds what the events point to. */
    ets_arena *scratch; /* Serves as `details` unless they are to be kept. */
    const ets_trace *trace;
    /* While the index is made: the same trace, and its arena, to add names to. Otherwise NULL. */
    ets_trace *growing;
    ets_arena *trace_arena;
    ets_block_summary summary; /* Of the block's events that are no longer in `events`. */

    ETS_LIST(ets_event) events; /* The first is an edge. */
    size_t earlier_count;       /* Of the block before, whose events are still there until overwritten. */
    ETS_LIST(ets_span_ticks) ticks;
    ETS_LIST(ets_name_id) allocators;
    const uint8_t *unreleased;          /* For ets_release_when_far. */
    struct ets_reopened_file *reopened; /* The shelved file that it has open, or NULL. */
    uint64_t untold_events;             /* Decoded since progress was last told. */
} ets_block_decoder;

/* A decoder for making the index. Close its `arena` afterwards. */
ets_block_decoder ets_open_indexing_decoder(const ets_source *source, ets_trace *trace);

/* The name's number. A name that the index lacks, since the file has changed, is no name. */
ets_name_id ets_decode_name(ets_block_decoder *decoder, const void *text, size_t size);

/* Whether the trace has a name so long that each event's must be counted towards the limit on names. An event
 * has at most four. */
static inline bool ets_has_long_name(const ets_trace *trace) {
    return trace->longest_name > ETS_NAME_BYTES_PER_EVENT / 4;
}

/* While the index is made: moves the events so far into the summary. */
void ets_summarise_decoded(ets_block_decoder *decoder);

/* Adds the decoded block to the index. `done` is the part of the file that has been read. */
void ets_index_block(ets_block_decoder *decoder, ets_block block, double done);

typedef struct ets_block_events {
    const ets_event *items; /* With an edge on each side. */
    size_t count;           /* The block's `event_count`. */
    const ets_name_id *allocators;
    size_t allocator_count;
} ets_block_events;

typedef struct ets_block_reader {
    ets_block_decoder decoder;
    const char *task; /* What the caller is doing, as in "measuring runs", for progress. */
    uint32_t held;    /* The block that `events` has, or ETS_NONE. */
    uint32_t timed;   /* Likewise for the decoder's `ticks`. */
    ets_block_events events;
} ets_block_reader;

/* It allocates from `arena`, and also makes `task` that arena's. */
ets_block_reader ets_open_block_reader(ets_arena *arena, const ets_trace *trace, const char *task);

/* The events last until the next call. So do the values, log lines and the like that they point to, unless
 * `keep` is an arena for those to be put in. Without that, asking for the same block again costs nothing. */
const ets_block_events *ets_read_block(ets_block_reader *reader, uint32_t block, ets_arena *keep);

/* Only the events' starts and ends, which last until the next call. This is two or three times as fast. */
const ets_span_ticks *ets_read_block_ticks(ets_block_reader *reader, uint32_t block);

/* Makes the events point to copies in `arena`, so that nothing of theirs is in their file. */
void ets_copy_details(ets_arena *arena, ets_event *events, size_t count);

/* A lasting copy of some events, between edges. Of what they point to, only spans' metadata is kept. */
const ets_event *ets_keep_spans(ets_arena *arena, const ets_event *events, size_t count);

#endif
