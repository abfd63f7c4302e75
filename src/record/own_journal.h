/* A recorder reading its own journal back. */
#ifndef ETS_RECORD_OWN_JOURNAL_H
#define ETS_RECORD_OWN_JOURNAL_H

#include "record/cursor.h"
#include "record/state.h"

void ets_walk_own_chunks(const ets_state *state, ets_chunk_walk *walk);

/* Every record, oldest first. A copy goes on from the same place. */
typedef struct ets_own_records {
    ets_chunk_walk walk;
    ets_cursor cursor;
} ets_own_records;

void ets_own_records_init(ets_own_records *records, const ets_state *state);
bool ets_own_records_next_chunk(ets_own_records *records);

static inline bool ets_own_records_next(ets_own_records *records, ets_record *record) {
    while (!ets_cursor_next(&records->cursor, record)) {
        if (!ets_own_records_next_chunk(records)) {
            return false;
        }
    }
    return true;
}

#endif
