/* A trace's events, one a line. */
#ifndef ETS_VIEWS_EVENTS_EVENTS_H
#define ETS_VIEWS_EVENTS_EVENTS_H

#include "formats/traces/trace.h"
#include "views/output/writer.h"

/* Streams them in the writer's format, in memory that does not grow with the trace. */
void ets_view_events(ets_writer *out, const ets_trace *trace);

/* "span", "value", "allocation" or "log". */
const char *ets_event_type_name(ets_event_type type);

enum {
    ETS_RUN_FLAGS_SIZE = sizeof "warm-up, cut, unfinished, failed"
};

/* Writes those words that apply into `text` and returns it; or returns NULL if none does. */
const char *ets_describe_run_flags(char text[ETS_RUN_FLAGS_SIZE], const ets_block *block);

/* An event with what it is in. `arena` lasts until the event is written. */
typedef struct ets_event_line {
    ets_arena *arena;
    const ets_trace *trace;
    const ets_block *block;
    const ets_event *event;
    size_t run;
    const char *run_flags; /* "warm-up", "warm-up, cut" and so on; or NULL. */
    /* Ready to print, or NULL if the event has none. An allocation is named for its allocator. */
    const char *name, *start, *end, *metadata;
} ets_event_line;

void ets_view_event_json(ets_writer *out, const ets_event_line *line);

/* "stored", "external", "summary" or "dropped". */
const char *ets_event_tensor_state(ets_tensor_state state);

#endif
