/* Indexes one recording's chunks, given oldest first, as a track of the trace. */
#ifndef ETS_FORMATS_TRACES_JOURNAL_BUILDER_H
#define ETS_FORMATS_TRACES_JOURNAL_BUILDER_H

#include "formats/traces/journal_records.h"

/* It points into itself, so it must not move once it has begun. */
typedef struct ets_journal_builder {
    const ets_source *source;
    ets_trace *trace;
    ets_journal_header header;
    ets_journal_contents *contents;
    ets_block_decoder events;
    ets_record_decoder records;

    bool in_block;
    ets_block block; /* The current one, which goes into the index when the next begins. */
    size_t first_block;
    uint64_t chunk_bytes; /* Of all the chunks so far. */

    bool has_chunk;
    bool after_gap; /* Records are missing just before the next one. */
    uint32_t next_sequence;
    uint32_t depth;        /* After the last chunk. */
    ets_position position; /* After the last record. */
    ets_dropped missing;   /* Written, but not in the file. */
    uint64_t missing_chunks;
    uint64_t damaged_chunks;
} ets_journal_builder;

/* `names` holds `header->names_used` bytes. */
void ets_journal_builder_begin(ets_journal_builder *builder, const ets_source *source, ets_trace *trace,
                               const ets_journal_header *header, const uint8_t *names);

/* The chunk must live as long as the arena. It is copied if it is not aligned. */
void ets_journal_builder_add(ets_journal_builder *builder, const ets_chunk_place *chunk);

/* `stack` holds the open spans, and is empty if they are not known. `complete` says that the last chunk added
 * is the last that the header knows of. */
void ets_journal_builder_end(ets_journal_builder *builder, ets_bytes stack, bool complete);

#endif
