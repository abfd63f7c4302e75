/* Nearly every record of a journal is a short span whose name is in the table. These loops decode a stretch
 * of those several times as fast as the general cursor does. Each stops at any other record, takes no more
 * than `most`, moves the cursor on and returns how many it took. */
#ifndef ETS_FORMATS_TRACES_SHORT_SPANS_H
#define ETS_FORMATS_TRACES_SHORT_SPANS_H

#include "formats/traces/journal_records.h"

/* Adds them to the block's events, or to its summary while the index is made. */
size_t ets_decode_short_spans(ets_record_decoder *decoder, ets_cursor *cursor, size_t most);

/* Adds only their times, to the block's `ticks`, which must have room. */
size_t ets_time_short_spans(ets_record_decoder *decoder, ets_cursor *cursor, size_t most);

#endif
