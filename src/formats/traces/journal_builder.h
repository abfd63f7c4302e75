/* Turns one recording's chunks, given oldest first, into a track of the trace. */
#ifndef ETS_FORMATS_TRACES_JOURNAL_BUILDER_H
#define ETS_FORMATS_TRACES_JOURNAL_BUILDER_H

#include "formats/traces/trace.h"
#include "record/cursor.h"

typedef struct ets_journal_builder {
    const ets_source *source;
    ets_trace *trace;
    ets_journal_header header;
    uint32_t *name_ids; /* By the journal's name; 0 for none, and otherwise the trace's id plus 1. */

    bool in_block;
    uint32_t run; /* The current block's number. */
    uint64_t last_time;

    bool has_chunk;
    bool after_gap; /* Records are missing just before the next one. */
    uint32_t next_sequence;
    uint32_t depth;        /* After the last chunk. */
    ets_position position; /* After the last record. */
    ets_dropped missing;   /* Written, but not in the file. */
    uint64_t missing_chunks;
    uint64_t damaged_chunks;
    uint64_t lost_names;
} ets_journal_builder;

/* `names` holds `header->names_used` bytes. */
void ets_journal_builder_begin(ets_journal_builder *builder, const ets_source *source, ets_trace *trace,
                               const ets_journal_header *header, const uint8_t *names);

/* The chunk must live as long as the arena. It is copied if it is not aligned. */
void ets_journal_builder_add(ets_journal_builder *builder, const ets_chunk_place *chunk);

/* `stack` holds the open spans, and is empty if they are not known. `complete` says that the last chunk added
 * is the last that the header knows of. */
void ets_journal_builder_end(ets_journal_builder *builder, ets_bytes stack, bool complete);

/* For journal_records.c. ETS_NONE for no name. */
ets_name_id ets_journal_name(ets_journal_builder *builder, uint32_t name);

/* Appends to the current block what a record holds. False if the record makes no sense. */
bool ets_journal_add_record(ets_journal_builder *builder, const ets_record *record);

#endif
