/* Finding a journal's parts among other bytes. */
#ifndef ETS_FORMATS_TRACES_JOURNAL_STREAM_H
#define ETS_FORMATS_TRACES_JOURNAL_STREAM_H

#include "formats/traces/journal_builder.h"

/* Copies the header at `offset`, and says whether it is one of this format's version that makes sense. What
 * follows it may still be cut short. */
bool ets_journal_header_at(ets_bytes bytes, size_t offset, ets_journal_header *header);

/* The next offset, from `from` on, where a header or a chunk could begin; or the size of `bytes`. */
size_t ets_journal_next_magic(ets_bytes bytes, size_t from);

/* Reads the packets of a stream. */
ets_status ets_read_journal_stream(const ets_source *source, ets_trace *trace);

#endif
