/* A journal's records as the trace's events. */
#ifndef ETS_FORMATS_TRACES_JOURNAL_RECORDS_H
#define ETS_FORMATS_TRACES_JOURNAL_RECORDS_H

#include "formats/traces/block_reader.h"
#include "record/cursor.h"

/* What is kept of a journal so that its blocks can be read again. */
typedef struct ets_journal_contents {
    ETS_LIST(ets_chunk_place) chunks;
    ets_name_id *names; /* By the journal's name, from 0 to `last_name`; ETS_NONE where none begins. */
    uint32_t last_name;
    ETS_LIST(ets_record) open_spans; /* Innermost first. */
} ets_journal_contents;

/* All that decides how a block's next short span is summarised. */
typedef struct ets_summary_state {
    uint64_t digest;
    int32_t chain, instruction;
} ets_summary_state;

/* How earlier blocks were summarised, by the number of an event within its block. A short span that has
 * `patterns[i]` leads from `states[i]` to `states[i + 1]`, so the next block need not work that out again. */
typedef struct ets_summary_memory {
    ETS_LIST(ets_summary_state) states;
    ETS_LIST(uint64_t) patterns;
} ets_summary_memory;

typedef struct ets_record_decoder {
    ets_block_decoder *into;
    const ets_journal_contents *journal;
    ets_mapping mapping;
    bool has_gap; /* Records of this block are missing before the next one. */
    /* Set while the index is made. Short spans then go straight into the block's summary. */
    ets_summary_memory *memory;
    uint64_t lost_names; /* Uses of names that the file lacks. */
} ets_record_decoder;

/* ETS_NONE for no name. */
ets_name_id ets_journal_name(ets_record_decoder *decoder, uint32_t name);

/* Decodes a record if it is an event or an allocator. False if it makes no sense. */
bool ets_decode_record(ets_record_decoder *decoder, const ets_record *record);

void ets_decode_open_spans(ets_record_decoder *decoder);

/* A journal's track has these as its `decode` and `decode_ticks`. */
void ets_decode_journal_block(ets_block_decoder *into, const ets_track *track, const ets_block *block);
void ets_decode_journal_ticks(ets_block_decoder *into, const ets_track *track, const ets_block *block);

#endif
