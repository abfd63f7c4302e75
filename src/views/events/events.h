/* A trace's events, one a line. */
#ifndef ETS_VIEWS_EVENTS_EVENTS_H
#define ETS_VIEWS_EVENTS_EVENTS_H

#include "formats/inputs.h"
#include "views/output/writer.h"

/* Streams those of the chosen runs in the writer's format, in memory that does not grow with the trace. */
void ets_view_events(ets_writer *out, const ets_inputs *inputs);

/* "span", "value", "allocation" or "log". */
const char *ets_event_type_name(ets_event_type type);

enum {
    ETS_RUN_FLAGS_SIZE = sizeof "warm-up, cut, unfinished, failed"
};

/* Writes those words that apply into `text` and returns it; or returns NULL if none does. */
const char *ets_describe_run_flags(char text[ETS_RUN_FLAGS_SIZE], const ets_block *block);

/* An event with what it is in. */
typedef struct ets_event_line {
    const ets_trace *trace;
    const ets_block *block;
    const ets_event *event;
    uint32_t run;
    const char *run_flags; /* "warm-up", "warm-up, cut" and so on; or NULL. */
} ets_event_line;

/* In event_data.c. The texts are NULL if the event has none. An allocation is named for its allocator. */
const char *ets_event_name(const ets_event_line *line);
const char *ets_event_metadata_text(ets_arena *arena, const ets_event *event);
const char *ets_describe_event_detail(ets_arena *arena, const ets_event *event);

/* For JSON, CSV and Markdown. */
void ets_put_event_titles(ets_writer *out);
void ets_put_event_data(ets_writer *out, const ets_event_line *line);

static inline bool ets_event_is_timed(const ets_event *event) {
    return event->type == ETS_EVENT_SPAN || event->type == ETS_EVENT_LOG;
}

#endif
