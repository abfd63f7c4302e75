#include "formats/traces/trace.h"

static bool has_long_name(const ets_trace *trace) {
    for (size_t i = 0; i < trace->names.list.count; i++) {
        if (trace->names.list.items[i].size > ETS_NAME_BYTES_PER_EVENT / 4) {
            return true;
        }
    }
    return false;
}

ets_status ets_limit_trace_names(const ets_source *source, const ets_trace *trace) {
    if (!has_long_name(trace)) {
        return ETS_OK; /* An event has at most four. */
    }
    uint64_t total = 0;
    for (size_t i = 0; i < trace->blocks.count; i++) {
        const ets_block *block = &trace->blocks.items[i];
        total += (ets_trace_name_size(trace, block->name) + ets_trace_name_size(trace, block->method)) *
                 (block->event_count + 1);
    }
    for (size_t i = 0; i < trace->events.count; i++) {
        const ets_event *event = &trace->events.items[i];
        total += ets_trace_name_size(trace, event->name) + ets_trace_name_size(trace, event->delegate_name);
    }
    for (size_t i = 0; i < trace->allocations.count; i++) {
        total += ets_trace_name_size(trace, trace->allocations.items[i].allocator_name);
    }
    if (total > (uint64_t)trace->events.count * ETS_NAME_BYTES_PER_EVENT + ETS_NAME_BYTES_ALLOWANCE) {
        return ets_fail(source->error, ETS_OVER_LIMIT,
                        "%s: the trace is over a limit: its events have more than %d bytes of names each",
                        source->name, ETS_NAME_BYTES_PER_EVENT);
    }
    return ETS_OK;
}

ets_bytes ets_tensor_bytes(const ets_shape *shape, ets_bytes data, int64_t offset) {
    int64_t size = ets_scalar_size(shape->type) ? ets_shape_bytes(shape) : -1;
    bool is_there = data.data && size >= 0 && ets_bytes_hold(data, (uint64_t)offset, (uint64_t)size);
    return is_there ? (ets_bytes){data.data + offset, (size_t)size} : (ets_bytes){0};
}

ets_dropped ets_count_dropped(ets_arena *arena, const ets_trace *trace, ets_texts *warnings) {
    ets_dropped all = {0};
    for (size_t i = 0; i < trace->tracks.count; i++) {
        ets_dropped lost = trace->tracks.items[i].dropped;
        ets_accumulate(&all.spans, lost.spans);
        ets_accumulate(&all.values, lost.values);
        ets_accumulate(&all.logs, lost.logs);
        if (lost.spans || lost.values || lost.logs) {
            ets_add_text(arena, warnings,
                         "%s: the recorder could not keep %" PRIu64 " spans, %" PRIu64 " values and %" PRIu64
                         " log lines",
                         trace->tracks.items[i].file, lost.spans, lost.values, lost.logs);
        }
    }
    return all;
}
