/* The counts of what a recorder holds and has lost. */
#include "record/own_journal.h"

static void count_all(const ets_state *state, ets_recorder_stats *stats) {
    const ets_journal_header *header = state->header;
    ets_clear_words(stats, sizeof *stats);
    stats->size = sizeof *stats;
    if (header == NULL) {
        return;
    }
    stats->open_spans = ets_open_span_count(state);
    stats->bytes =
        sizeof *header + ETS_ALIGN_8(header->names_used) + stats->open_spans * sizeof *state->stack;
    ets_chunk_walk walk;
    ets_chunk_place place;
    const ets_chunk *oldest = NULL;
    for (ets_walk_own_chunks(state, &walk); ets_chunk_walk_next(&walk, &place);) {
        oldest = oldest != NULL ? oldest : (const ets_chunk *)place.start;
        stats->bytes += sizeof(ets_chunk) + place.size;
    }
    if (state->write != NULL) {
        stats->lost_spans = state->policy.stream.refused_spans;
        stats->lost_values = state->policy.stream.refused_values;
        stats->lost_logs = state->policy.stream.refused_logs;
    } else if (oldest != NULL) {
        stats->lost_spans = oldest->position.spans;
        stats->lost_values = oldest->position.values;
        stats->lost_logs = oldest->position.logs;
    }
    stats->runs = header->position.run;
    stats->spans = ets_spans_written(state) - stats->lost_spans;
    stats->lost_spans += header->lost_spans;
    stats->lost_values += header->lost_values;
    stats->lost_logs += header->lost_logs;
    stats->lost_names = header->lost_names;
}

void ets_recorder_get_stats(const ets_recorder *recorder, ets_recorder_stats *stats) {
    if (stats->size >= ETS_FIRST_RECORDER_STATS_SIZE) {
        ets_recorder_stats counts;
        count_all(ets_const_state_of(recorder), &counts);
        ets_copy_struct(stats, stats->size, &counts);
    }
}
