/* What the index keeps of a block's events, gathered as they go by. */
#ifndef ETS_FORMATS_TRACES_BLOCK_SUMMARY_H
#define ETS_FORMATS_TRACES_BLOCK_SUMMARY_H

#include "formats/traces/trace.h"

/* Start it zeroed. */
typedef struct ets_block_summary {
    uint64_t digest; /* A hash of everything that makes up the events' pattern. */
    uint64_t count;
    int64_t longest_span;
    unsigned types; /* A bit for each ets_event_type among them. */
} ets_block_summary;

/* Only the last line depends on the digest of the events before, so the processor can overlap the rest. */
static inline void ets_summarise_event(ets_block_summary *summary, const ets_event *event) {
    uint64_t names = event->name | (uint64_t)event->delegate_name << 32;
    uint64_t place = (uint32_t)event->chain | (uint64_t)(uint32_t)event->instruction << 32;
    uint64_t rest = (uint32_t)event->delegate_id | (uint64_t)event->type << 32 | (uint64_t)event->flags << 40;
    if (event->type == ETS_EVENT_VALUE) {
        rest |= (uint64_t)event->value->is_output << 48;
    } else if (event->delegate_id != -1 && event->type == ETS_EVENT_SPAN && event->metadata) {
        /* A backend that numbers its events puts their names in the metadata. */
        rest |= (uint64_t)event->metadata->data[0] << 48;
    }
    int64_t length = ets_event_is_delegated(event) ? 0 : (int64_t)(event->end - event->start);
    summary->longest_span = ETS_MAX(summary->longest_span, length);
    summary->types |= 1U << event->type;
    summary->count++;
    uint64_t mixed = names * 0x9e3779b97f4a7c15U + place * 0xc2b2ae3d27d4eb4fU + rest * 0x165667b19e3779f9U;
    summary->digest = ((summary->digest << 29 | summary->digest >> 35) ^ mixed) * 0xd6e8feb86659fd93U;
}

static inline void ets_summarise_events(ets_block_summary *summary, const ets_event *events, size_t count) {
    ets_block_summary sum = *summary;
    for (size_t i = 0; i < count; i++) {
        ets_summarise_event(&sum, &events[i]);
    }
    *summary = sum;
}

/* The number of the summary's pattern among `patterns`. */
static inline uint32_t ets_number_pattern(ets_arena *arena, ets_keys *patterns,
                                          const ets_block_summary *summary) {
    uint64_t key[] = {summary->digest, summary->count};
    return ets_keys_add(arena, patterns, key, sizeof key);
}

#endif
