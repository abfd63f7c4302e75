#include "views/events/events.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>

#include "analysis/labels/describe.h"
#include "base/units.h"
#include "views/output/table.h"

enum {
    EVENTS_PER_ARENA = 256
};

static const ets_column columns[] = {
    {"run", ETS_COLUMN_NUMBER},         {"block", ETS_COLUMN_TEXT},
    {"type", ETS_COLUMN_TEXT},          {"method", ETS_COLUMN_TEXT},
    {"track", ETS_COLUMN_NUMBER},       {"name", ETS_COLUMN_TEXT},
    {"chain", ETS_COLUMN_NUMBER},       {"instruction", ETS_COLUMN_NUMBER},
    {"delegate_id", ETS_COLUMN_NUMBER}, {"delegate_name", ETS_COLUMN_TEXT},
    {"metadata", ETS_COLUMN_TEXT},      {"clock", ETS_COLUMN_TEXT},
    {"start", ETS_COLUMN_NUMBER},       {"end", ETS_COLUMN_NUMBER},
    {"run_flags", ETS_COLUMN_TEXT},     {"detail", ETS_COLUMN_TEXT},
};

const char *ets_event_type_name(ets_event_type type) {
    static const char *const names[] = {"span", "value", "allocation", "log"};
    return names[type];
}

const char *ets_event_tensor_state(ets_tensor_state state) {
    static const char *const names[] = {"stored", "external", "summary", "dropped"};
    return names[state];
}

/* ---- An event's fields as text ---- */

static const char *decimal(ets_arena *arena, uint64_t value) {
    char *text = ETS_NEW(arena, char, ETS_NUMBER_SIZE);
    ets_print_integer(text, value);
    return text;
}

static const char *hexadecimal(ets_arena *arena, ets_bytes bytes) {
    static const char digits[] = "0123456789abcdef";
    char *text = ETS_NEW(arena, char, 2 * bytes.size + 1);
    for (size_t i = 0; i < bytes.size; i++) {
        text[2 * i] = digits[bytes.data[i] >> 4];
        text[2 * i + 1] = digits[bytes.data[i] & 15];
    }
    return text;
}

static const char *describe_tensors(ets_arena *arena, const ets_trace_value *value) {
    const char **parts = ETS_NEW(arena, const char *, value->tensor_count);
    for (size_t i = 0; i < value->tensor_count; i++) {
        const ets_trace_tensor *tensor = &value->tensors[i];
        const char *place = tensor->state == ETS_TENSOR_EXTERNAL
                                ? ets_format(arena, "at %" PRId64, tensor->offset)
                                : ets_event_tensor_state(tensor->state);
        parts[i] = ets_format(arena, "%s %s", ets_describe_tensor(arena, &tensor->shape), place);
    }
    return value->tensor_count ? ets_join(arena, parts, value->tensor_count, "; ") : "no tensors";
}

static const char *describe_value(ets_arena *arena, const ets_trace_value *value) {
    switch (value->kind) {
    case ETS_VALUE_NONE:
        return "none";
    case ETS_VALUE_INT:
        return ets_format(arena, "%" PRId64, value->integer);
    case ETS_VALUE_BOOL:
        return value->integer ? "true" : "false";
    case ETS_VALUE_DOUBLE: {
        const char *number = ets_format_number(arena, value->real);
        return number ? number : "nan";
    }
    default:
        return describe_tensors(arena, value);
    }
}

/* What only its type of event has. */
static const char *describe_detail(const ets_event_line *line) {
    const ets_event *event = line->event;
    if (event->type == ETS_EVENT_VALUE) {
        const ets_trace_value *value = &line->trace->values.items[event->detail];
        return ets_format(line->arena, "%s%s", value->is_output ? "output " : "",
                          describe_value(line->arena, value));
    }
    if (event->type == ETS_EVENT_ALLOCATION) {
        return ets_format(line->arena, "%" PRIu64 " bytes",
                          line->trace->allocations.items[event->detail].size);
    }
    if (event->type == ETS_EVENT_LOG) {
        const ets_trace_log *log = &line->trace->logs.items[event->detail];
        return ets_format(line->arena, "%c %s:%u %s", log->level, log->file, log->line, log->message);
    }
    return event->flags & ETS_EVENT_OPEN ? "never ended" : NULL;
}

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

static void set_event(ets_event_line *line, const ets_event *event) {
    const ets_trace *trace = line->trace;
    bool is_span = event->type == ETS_EVENT_SPAN;
    bool is_timed = is_span || event->type == ETS_EVENT_LOG;
    line->event = event;
    line->name = ets_trace_name(trace, event->type == ETS_EVENT_ALLOCATION
                                           ? trace->allocations.items[event->detail].allocator_name
                                           : event->name);
    line->start = is_timed ? decimal(line->arena, event->start) : NULL;
    line->end = is_timed ? decimal(line->arena, event->end) : NULL;
    line->metadata = is_span && event->detail != ETS_NONE
                         ? hexadecimal(line->arena, ets_event_metadata(trace, event))
                         : NULL;
}

/* ---- CSV and Markdown ---- */

static void put_row(ets_writer *out, const char *const *cells) {
    if (out->format == ETS_FORMAT_CSV) {
        ets_put_csv_row(out, columns, cells, ETS_COUNT(columns));
    } else {
        ets_put_markdown_row(out, columns, cells, ETS_COUNT(columns));
    }
}

static void put_event_row(ets_writer *out, const ets_event_line *line) {
    const ets_trace *trace = line->trace;
    const ets_event *event = line->event;
    const char *cells[ETS_COUNT(columns)] = {
        decimal(line->arena, line->run),
        ets_trace_name(trace, line->block->name),
        ets_event_type_name(event->type),
        ets_trace_name(trace, line->block->method),
        decimal(line->arena, line->block->track),
        line->name,
        ets_format_integer(line->arena, event->chain),
        ets_format_integer(line->arena, event->instruction),
        event->delegate_id == -1 ? NULL : ets_format_integer(line->arena, event->delegate_id),
        ets_trace_name(trace, event->delegate_name),
        line->metadata,
        trace->tracks.items[line->block->track].clock,
        line->start,
        line->end,
        line->run_flags,
        describe_detail(line),
    };
    put_row(out, cells);
}

/* ---- Text ---- */

static void put_part(ets_writer *out, const char *prefix, const char *text) {
    if (text) {
        ets_put(out, prefix);
        ets_put_text(out, text);
    }
}

/* Returns the width of the block's columns of times. */
static size_t put_heading(ets_writer *out, const ets_event_line *line) {
    const ets_trace *trace = line->trace;
    const ets_block *block = line->block;
    ets_print(out, "%sRun %zu", line->run ? "\n" : "", line->run);
    put_part(out, ": ", ets_trace_name(trace, block->name));
    put_part(out, ", method ", ets_trace_name(trace, block->method));
    put_part(out, ", track ", trace->tracks.count > 1 ? decimal(out->arena, block->track) : NULL);
    put_part(out, ", clock ", trace->tracks.items[block->track].clock);
    put_part(out, ", ", line->run_flags);
    ets_print(out, ", %zu event%s\n", block->event_count, ets_plural(block->event_count));

    uint64_t latest = 0;
    for (size_t i = 0; i < block->event_count; i++) {
        const ets_event *event = &trace->events.items[block->first_event + i];
        latest = ETS_MAX(latest, ETS_MAX(event->start, event->end));
    }
    int width = 5;
    for (latest /= 100000; latest; latest /= 10) {
        width++;
    }
    if (block->event_count) {
        ets_print(out, "  %-10s  %11s  %*s  %*s  Event\n", "Type", "Instruction", width, "Start", width,
                  "End");
    }
    return (size_t)width;
}

/* In a column of its own, to the right. NULL leaves it blank. */
static void put_number(ets_writer *out, const char *digits, size_t width) {
    size_t length = digits ? strlen(digits) : 0;
    ets_put_repeated(out, ' ', 2 + (width > length ? width - length : 0));
    ets_put_bytes(out, digits, length);
}

static void put_event_text(ets_writer *out, const ets_event_line *line, size_t width) {
    const ets_event *event = line->event;
    const char *place = event->chain == -1 ? ""
                        : event->chain == 0
                            ? ets_format_integer(line->arena, event->instruction)
                            : ets_format(line->arena, "%d:%d", event->chain, event->instruction);
    const char *type = ets_event_type_name(event->type);
    ets_put(out, "  ");
    ets_put(out, type);
    ets_put_repeated(out, ' ', 10 - strlen(type));
    put_number(out, place, 11);
    put_number(out, line->start, width);
    put_number(out, line->end, width);
    put_part(out, "  ", line->name && *line->name ? line->name : NULL);
    put_part(out, "  delegate ", ets_trace_name(line->trace, event->delegate_name));
    put_part(out, "  delegate #",
             event->delegate_id == -1 ? NULL : ets_format_integer(line->arena, event->delegate_id));
    put_part(out, "  metadata ", line->metadata);
    put_part(out, "  ", describe_detail(line));
    ets_put(out, "\n");
}

void ets_view_events(ets_writer *out, const ets_trace *trace) {
    if (out->format == ETS_FORMAT_CSV || ets_is_markdown(out)) {
        put_row(out, NULL);
    }
    ets_event_line line = {.trace = trace};
    size_t written = 0;
    char flags[ETS_RUN_FLAGS_SIZE];
    for (; line.run < trace->blocks.count && !out->failed; line.run++) {
        line.block = &trace->blocks.items[line.run];
        line.run_flags = ets_describe_run_flags(flags, line.block);
        size_t width = out->format == ETS_FORMAT_TEXT ? put_heading(out, &line) : 0;
        for (size_t i = 0; i < line.block->event_count && !out->failed; i++) {
            if (written++ % EVENTS_PER_ARENA == 0) {
                ets_arena_close(line.arena);
                line.arena = ets_arena_open_child(out->arena);
            }
            set_event(&line, &trace->events.items[line.block->first_event + i]);
            if (out->format == ETS_FORMAT_TEXT) {
                put_event_text(out, &line, width);
            } else if (out->format == ETS_FORMAT_JSON) {
                ets_view_event_json(out, &line);
            } else {
                put_event_row(out, &line);
            }
        }
    }
    ets_arena_close(line.arena);
}
