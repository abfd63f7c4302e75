/* The walk over a trace's events, and their form as text. */
#include "views/events/events.h"

#include <inttypes.h>
#include <stdio.h>

#include "base/units.h"
#include "formats/traces/block_reader.h"

enum {
    EVENTS_PER_ARENA = 256
};

const char *ets_describe_run_flags(char text[ETS_RUN_FLAGS_SIZE], const ets_block *block) {
    static const struct {
        uint32_t flag;
        const char *word;
    } flags[] = {{ETS_BLOCK_WARMUP, "warm-up"},
                 {ETS_BLOCK_CUT, "cut"},
                 {ETS_BLOCK_UNFINISHED, "unfinished"},
                 {ETS_BLOCK_FAILED, "failed"}};
    size_t length = 0;
    for (size_t i = 0; i < ETS_COUNT(flags); i++) {
        if (block->flags & flags[i].flag) {
            length += (size_t)snprintf(text + length, ETS_RUN_FLAGS_SIZE - length, "%s%s", length ? ", " : "",
                                       flags[i].word);
        }
    }
    return length ? text : NULL;
}

static void put_part(ets_writer *out, const char *prefix, const char *text) {
    if (text) {
        ets_put(out, prefix);
        ets_put_text(out, text);
    }
}

/* Returns the width of the block's columns of times. */
static size_t put_heading(ets_writer *out, const ets_event_line *line, const ets_block_events *events,
                          bool is_first) {
    const ets_trace *trace = line->trace;
    const ets_block *block = line->block;
    ets_print(out, "%sRun %" PRIu32, is_first ? "" : "\n", line->run);
    put_part(out, ": ", ets_trace_name(trace, block->name));
    put_part(out, ", method ", ets_trace_name(trace, block->method));
    put_part(out, ", track ", trace->tracks.count > 1 ? ets_format_integer(out->arena, block->track) : NULL);
    put_part(out, ", clock ", ets_track_at(trace, block->track)->clock);
    put_part(out, ", ", line->run_flags);
    ets_print(out, ", %zu event%s\n", events->count, ets_plural(events->count));

    uint64_t latest = 0;
    for (size_t i = 0; i < events->count; i++) {
        const ets_event *event = &events->items[i];
        latest = ETS_MAX(latest, ETS_MAX(event->start, event->end));
    }
    int width = 5;
    for (latest /= 100000; latest; latest /= 10) {
        width++;
    }
    if (events->count) {
        ets_print(out, "  %-10s  %11s  %*s  %*s  Event\n", "Type", "Instruction", width, "Start", width,
                  "End");
    }
    return (size_t)width;
}

/* In a column of its own, to the right. */
static void put_right(ets_writer *out, const char *text, size_t length, size_t width) {
    ets_put_repeated(out, ' ', 2 + (width > length ? width - length : 0));
    ets_put_bytes(out, text, length);
}

static void put_time(ets_writer *out, const ets_event *event, uint64_t ticks, size_t width) {
    char digits[ETS_NUMBER_SIZE];
    put_right(out, digits, ets_event_is_timed(event) ? ets_print_integer(digits, ticks) : 0, width);
}

static void put_event_text(ets_writer *out, const ets_event_line *line, size_t width) {
    ets_arena *arena = out->arena;
    const ets_event *event = line->event;
    const char *place = event->chain == -1  ? ""
                        : event->chain == 0 ? ets_format_integer(arena, event->instruction)
                                            : ets_format(arena, "%d:%d", event->chain, event->instruction);
    const char *type = ets_event_type_name(event->type), *name = ets_event_name(line);
    ets_put(out, "  ");
    ets_put(out, type);
    ets_put_repeated(out, ' ', 10 - strlen(type));
    put_right(out, place, strlen(place), 11);
    put_time(out, event, event->start, width);
    put_time(out, event, event->end, width);
    put_part(out, "  ", name && *name ? name : NULL);
    put_part(out, "  delegate ", ets_trace_name(line->trace, event->delegate_name));
    put_part(out, "  delegate #",
             event->delegate_id == -1 ? NULL : ets_format_integer(arena, event->delegate_id));
    put_part(out, "  metadata ", ets_event_metadata_text(arena, event));
    put_part(out, "  ", ets_describe_event_detail(arena, event));
    ets_put(out, "\n");
}

/* What is made to write an event is needed no longer than that, so the writer gets a new arena now and then.
 */
static void renew_arena(ets_writer *out, ets_arena *parent) {
    if (out->arena != parent) {
        ets_arena_close(out->arena);
    }
    out->arena = ets_arena_open_child(parent);
}

void ets_view_events(ets_writer *out, const ets_inputs *inputs) {
    const ets_trace *trace = &inputs->trace;
    bool is_text = out->format == ETS_FORMAT_TEXT;
    if (!is_text) {
        ets_put_event_titles(out);
    }
    ets_arena *arena = out->arena;
    ets_block_reader reader = ets_open_block_reader(arena, trace, "listing events");
    size_t written = 0;
    for (uint32_t run = inputs->first_run;
         run < trace->blocks.count && ets_run_is_chosen(inputs, run) && !out->failed; run++) {
        char flags[ETS_RUN_FLAGS_SIZE];
        const ets_block *block = ets_block_at(trace, run);
        ets_event_line line = {trace, block, NULL, run, ets_describe_run_flags(flags, block)};
        const ets_block_events *events = ets_read_block(&reader, run, NULL);
        size_t width = is_text ? put_heading(out, &line, events, run == inputs->first_run) : 0;
        for (size_t i = 0; i < events->count && !out->failed; i++) {
            if (written++ % EVENTS_PER_ARENA == 0) {
                renew_arena(out, arena);
            }
            line.event = &events->items[i];
            if (is_text) {
                put_event_text(out, &line, width);
            } else {
                ets_put_event_data(out, &line);
            }
        }
    }
    out->arena = arena;
}
