/* All of a trace's events at once, which is handy in a test and which the analyser never needs. */
#ifndef ETS_TESTS_WHOLE_TRACE_H
#define ETS_TESTS_WHOLE_TRACE_H

#include "formats/traces/block_reader.h"

typedef struct event_list {
    ets_event *items;
    size_t count;
} event_list;

/* With ETS_EVENT_EDGE for `type`, the events of every type. */
static inline event_list events_of_type(ets_arena *arena, const ets_trace *trace, ets_event_type type) {
    event_list all = {ETS_NEW(arena, ets_event, trace->event_count), 0};
    ets_block_reader reader = ets_open_block_reader(arena, trace, "testing");
    for (uint32_t i = 0; i < trace->blocks.count; i++) {
        const ets_block_events *block = ets_read_block(&reader, i, arena);
        for (size_t j = 0; j < block->count; j++) {
            if (type == ETS_EVENT_EDGE || block->items[j].type == type) {
                all.items[all.count++] = block->items[j];
            }
        }
    }
    return all;
}

static inline event_list all_events(ets_arena *arena, const ets_trace *trace) {
    return events_of_type(arena, trace, ETS_EVENT_EDGE);
}

#endif
