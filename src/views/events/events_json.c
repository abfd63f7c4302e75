#include <math.h>

#include "views/events/events.h"
#include "views/labels/label.h"

/* JSON has no numbers for these, and they are what a reader of logged values looks for. */
static void put_real(ets_json *json, const char *key, double value) {
    if (isfinite(value)) {
        ets_json_number(json, key, value);
    } else {
        ets_json_string(json, key, isnan(value) ? "NaN" : value < 0 ? "-Infinity" : "Infinity");
    }
}

static int64_t clamp(uint64_t value) {
    return (int64_t)ETS_MIN(value, (uint64_t)INT64_MAX);
}

static void put_tensor(ets_json *json, const ets_trace_tensor *tensor) {
    ets_json_begin_object(json, NULL);
    ets_json_string(json, "dtype", ets_scalar_name(tensor->shape.type));
    ets_json_shape(json, "sizes", &tensor->shape);
    if (tensor->strides) {
        ets_json_shape(json, "strides", &(ets_shape){.sizes = tensor->strides, .rank = tensor->shape.rank});
    } else {
        ets_json_null(json, "strides");
    }
    ets_json_string(json, "state", ets_event_tensor_state(tensor->state));
    ets_json_index(json, "offset", tensor->state == ETS_TENSOR_EXTERNAL ? tensor->offset : -1);
    if (tensor->state == ETS_TENSOR_SUMMARY) {
        ets_json_number(json, "min", tensor->summary.min);
        ets_json_number(json, "max", tensor->summary.max);
        ets_json_number(json, "mean", tensor->summary.mean);
        ets_json_integer(json, "nans", clamp(tensor->summary.nan_count));
        ets_json_integer(json, "infinities", clamp(tensor->summary.infinity_count));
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

static void put_detail(ets_json *json, const ets_trace *trace, const ets_event *event) {
    switch ((ets_event_type)event->type) {
    case ETS_EVENT_SPAN:
        ets_json_bool(json, "open", event->flags & ETS_EVENT_OPEN);
        break;
    case ETS_EVENT_VALUE:
        put_value(json, &trace->values.items[event->detail]);
        break;
    case ETS_EVENT_ALLOCATION:
        ets_json_integer(json, "allocator", trace->allocations.items[event->detail].allocator);
        ets_json_integer(json, "bytes", clamp(trace->allocations.items[event->detail].size));
        break;
    case ETS_EVENT_LOG:
        put_log(json, &trace->logs.items[event->detail]);
        break;
    }
}

void ets_view_event_json(ets_writer *out, const ets_event_line *line) {
    const ets_trace *trace = line->trace;
    const ets_event *event = line->event;
    ets_json json = {.out = out};
    ets_json_begin_object(&json, NULL);
    ets_json_integer(&json, "run", (int64_t)line->run);
    ets_json_string(&json, "block", ets_trace_name(trace, line->block->name));
    ets_json_string(&json, "type", ets_event_type_name(event->type));
    ets_json_string(&json, "method", ets_trace_name(trace, line->block->method));
    ets_json_integer(&json, "track", line->block->track);
    ets_json_string(&json, "name", line->name);
    ets_json_integer(&json, "chain", event->chain);
    ets_json_integer(&json, "instruction", event->instruction);
    if (event->delegate_id == -1) {
        ets_json_null(&json, "delegate_id");
    } else {
        ets_json_integer(&json, "delegate_id", event->delegate_id);
    }
    ets_json_string(&json, "delegate_name", ets_trace_name(trace, event->delegate_name));
    ets_json_string(&json, "metadata", line->metadata);
    ets_json_string(&json, "clock", trace->tracks.items[line->block->track].clock);
    ets_json_string(&json, "start", line->start);
    ets_json_string(&json, "end", line->end);
    ets_json_string(&json, "run_flags", line->run_flags);
    put_detail(&json, trace, event);
    ets_json_end_object(&json);
}
