/* An event's fields, as JSON, CSV and Markdown. */
#include <inttypes.h>

#include "analysis/labels/describe.h"
#include "views/events/events.h"
#include "views/labels/label.h"

const char *ets_event_type_name(ets_event_type type) {
    static const char *const names[] = {"span", "value", "allocation", "log"};
    return names[type];
}

static const char *tensor_state_name(ets_tensor_state state) {
    static const char *const names[] = {"stored", "external", "summary", "dropped"};
    return names[state];
}

const char *ets_event_name(const ets_event_line *line) {
    const ets_event *event = line->event;
    return ets_trace_name(line->trace, event->type == ETS_EVENT_ALLOCATION ? event->allocation->allocator_name
                                                                           : event->name);
}

const char *ets_event_metadata_text(ets_arena *arena, const ets_event *event) {
    static const char digits[] = "0123456789abcdef";
    if (event->type != ETS_EVENT_SPAN || !event->metadata) {
        return NULL;
    }
    ets_bytes bytes = *event->metadata;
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
                                : tensor_state_name(tensor->state);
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

const char *ets_describe_event_detail(ets_arena *arena, const ets_event *event) {
    if (event->type == ETS_EVENT_VALUE) {
        return ets_format(arena, "%s%s", event->value->is_output ? "output " : "",
                          describe_value(arena, event->value));
    }
    if (event->type == ETS_EVENT_ALLOCATION) {
        return ets_format(arena, "%" PRIu64 " bytes", event->allocation->size);
    }
    if (event->type == ETS_EVENT_LOG) {
        const ets_trace_log *log = event->log;
        return ets_format(arena, "%c %s:%u %s", log->level, log->file, log->line, log->message);
    }
    return event->flags & ETS_EVENT_OPEN ? "never ended" : NULL;
}

/* An id may be negative, so it is not an index. */
static inline ets_cell ets_delegate_id_cell(int32_t id) {
    return (ets_cell){id != -1, .integer = id};
}
#define ets_delegate_id_field ets_integer_field

#define EVENT line->event
#define NAME(id) ets_trace_name(line->trace, id)
/* clang-format off */
#define EVENT_FIELDS(FIELD) \
    FIELD(run, integer, ETS_IN_ALL, line->run, "Its run, numbered through the traces from 0.") \
    FIELD(block, text, ETS_IN_ALL, NAME(line->block->name), "ExecuTorch's name for that: Default or Execute.") \
    FIELD(type, text, ETS_IN_ALL, ets_event_type_name(EVENT->type), "span, value, allocation or log.") \
    FIELD(method, text, ETS_IN_ALL, NAME(line->block->method), "The run's method, which only a journal has.") \
    FIELD(track, integer, ETS_IN_ALL, line->block->track, "Its writer, numbered from 0.") \
    FIELD(name, text, ETS_IN_ALL, ets_event_name(line), "Its own, or an allocation's allocator's.") \
    FIELD(chain, integer, ETS_IN_ALL, EVENT->chain, "-1 outside any instruction.") \
    FIELD(instruction, integer, ETS_IN_ALL, EVENT->instruction, "Within that chain.") \
    FIELD(delegate_id, delegate_id, ETS_IN_ALL, EVENT->delegate_id, "The number that a delegate gave it.") \
    FIELD(delegate_name, text, ETS_IN_ALL, NAME(EVENT->delegate_name), "The name that a delegate gave it.") \
    FIELD(metadata, text, ETS_IN_ALL, ets_event_metadata_text(arena, EVENT), "A delegate's bytes, in hexadecimal.") \
    FIELD(clock, text, ETS_IN_ALL, ets_track_at(line->trace, line->block->track)->clock, "The track's clock.") \
    FIELD(start, ticks, ETS_IN_ALL, ets_event_is_timed(EVENT) ? &EVENT->start : NULL, "In ticks, as stored.") \
    FIELD(end, ticks, ETS_IN_ALL, ets_event_is_timed(EVENT) ? &EVENT->end : NULL, "In ticks, as stored.") \
    FIELD(run_flags, text, ETS_IN_ALL, line->run_flags, "Which of warm-up, cut, unfinished and failed its run is.") \
    FIELD(detail, text, ETS_IN_CSV, ets_describe_event_detail(arena, EVENT), "What only its type of event has.")

/* `sizes`, `nans` and `infinities` are the first release's names for fields that other commands share. */
#define TENSOR_FIELDS(FIELD) \
    FIELD(dtype, text, ETS_IN_JSON, ets_scalar_name(tensor->shape.type), "The type of its elements.") \
    FIELD(sizes, shape, ETS_IN_JSON, &tensor->shape, "The same as shape.") \
    FIELD(shape, shape, ETS_IN_JSON, &tensor->shape, "Its sizes.") \
    FIELD(strides, shape, ETS_IN_JSON, strides_of(arena, tensor), "In elements, unless it is contiguous.") \
    FIELD(state, text, ETS_IN_JSON, tensor_state_name(tensor->state), "stored, external, summary or dropped.") \
    FIELD(offset, index, ETS_IN_JSON, tensor->state == ETS_TENSOR_EXTERNAL ? tensor->offset : -1, "In a debug buffer.")

#define SUMMARY_FIELDS(FIELD) \
    FIELD(min, number, ETS_IN_JSON, tensor->summary.min, "Of the finite elements.") \
    FIELD(max, number, ETS_IN_JSON, tensor->summary.max, "Of the finite elements.") \
    FIELD(mean, number, ETS_IN_JSON, tensor->summary.mean, "Of the finite elements.") \
    FIELD(nans, integer, ETS_IN_JSON, ets_clamp_count(tensor->summary.nan_count), "The same as nan_count.") \
    FIELD(infinities, integer, ETS_IN_JSON, ets_clamp_count(tensor->summary.infinity_count), "The same as infinity_count.") \
    FIELD(nan_count, integer, ETS_IN_JSON, ets_clamp_count(tensor->summary.nan_count), "Elements that are NaN.") \
    FIELD(infinity_count, integer, ETS_IN_JSON, ets_clamp_count(tensor->summary.infinity_count), "Those that are infinite.")
/* clang-format on */

static const ets_shape *strides_of(ets_arena *arena, const ets_trace_tensor *tensor) {
    ets_shape strides = {.sizes = tensor->strides, .rank = tensor->shape.rank};
    return tensor->strides ? ETS_COPY(arena, &strides) : NULL;
}

ETS_DEFINE_FIELDS(event_fields, ets_event_line, line, EVENT_FIELDS);
/* NOLINTNEXTLINE(bugprone-branch-clone): a released name and its common one have the same value. */
ETS_DEFINE_FIELDS(tensor_fields, ets_trace_tensor, tensor, TENSOR_FIELDS);
ETS_DEFINE_FIELDS(summary_fields, ets_trace_tensor, tensor, SUMMARY_FIELDS);

/* JSON has no numbers for these, and they are what a reader of logged values looks for. */
static void put_real(ets_json *json, const char *key, double value) {
    if (isfinite(value)) {
        ets_json_number(json, key, value);
    } else {
        ets_json_string(json, key, isnan(value) ? "NaN" : value < 0 ? "-Infinity" : "Infinity");
    }
}

static void put_tensor(ets_json *json, const ets_trace_tensor *tensor) {
    ets_json_begin_object(json, NULL);
    ets_json_fields(json, &tensor_fields, tensor);
    if (tensor->state == ETS_TENSOR_SUMMARY) {
        ets_json_fields(json, &summary_fields, tensor);
    }
    ets_json_end_object(json);
}

static void put_value(ets_json *json, const ets_trace_value *value) {
    static const char *const kinds[] = {"none", "int", "bool", "double", "tensor", "tensor_list"};
    ets_json_string(json, "kind", kinds[value->kind]);
    ets_json_bool(json, "output", value->is_output);
    if (value->kind == ETS_VALUE_INT) {
        ets_json_integer(json, "value", value->integer);
    } else if (value->kind == ETS_VALUE_BOOL) {
        ets_json_bool(json, "value", value->integer != 0);
    } else if (value->kind == ETS_VALUE_DOUBLE) {
        put_real(json, "value", value->real);
    } else if (value->kind != ETS_VALUE_NONE) {
        ets_json_begin_array(json, "tensors");
        for (size_t i = 0; i < value->tensor_count; i++) {
            put_tensor(json, &value->tensors[i]);
        }
        ets_json_end_array(json);
    }
}

static void put_log(ets_json *json, const ets_trace_log *log) {
    ets_json_string(json, "level", (const char[]){log->level, '\0'});
    ets_json_string(json, "file", log->file);
    ets_json_integer(json, "line", log->line);
    ets_json_string(json, "function", log->function);
    ets_json_string(json, "message", log->message);
}

static void put_detail(ets_json *json, const ets_event *event) {
    switch ((ets_event_type)event->type) {
    case ETS_EVENT_SPAN:
        ets_json_bool(json, "open", event->flags & ETS_EVENT_OPEN);
        break;
    case ETS_EVENT_VALUE:
        put_value(json, event->value);
        break;
    case ETS_EVENT_ALLOCATION:
        ets_json_integer(json, "allocator", event->allocation->allocator);
        ets_json_integer(json, "bytes", ets_clamp_count(event->allocation->size));
        break;
    default:
        put_log(json, event->log);
        break;
    }
}

void ets_put_event_titles(ets_writer *out) {
    if (out->format != ETS_FORMAT_JSON) {
        ets_put_titles(out, &event_fields);
    }
}

void ets_put_event_data(ets_writer *out, const ets_event_line *line) {
    if (out->format != ETS_FORMAT_JSON) {
        ets_put_row(out, &event_fields, line);
        return;
    }
    ets_json json = {.out = out};
    ets_json_begin_object(&json, NULL);
    ets_json_fields(&json, &event_fields, line);
    put_detail(&json, line->event);
    ets_json_end_object(&json);
}
