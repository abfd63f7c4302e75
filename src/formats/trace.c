#include "formats/trace.h"

static uint64_t name_size(const ets_trace *trace, ets_name_id name) {
    return name == ETS_NONE ? 0 : trace->names.list.items[name].size;
}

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
        total += (name_size(trace, block->name) + name_size(trace, block->method)) * (block->event_count + 1);
    }
    for (size_t i = 0; i < trace->events.count; i++) {
        const ets_event *event = &trace->events.items[i];
        total += name_size(trace, event->name) + name_size(trace, event->delegate_name);
    }
    for (size_t i = 0; i < trace->allocations.count; i++) {
        total += name_size(trace, trace->allocations.items[i].allocator_name);
    }
    if (total > (uint64_t)trace->events.count * ETS_NAME_BYTES_PER_EVENT + ETS_NAME_BYTES_ALLOWANCE) {
        return ets_fail(source->error, ETS_OVER_LIMIT,
                        "%s: the trace is over a limit: its events have more than %d bytes of names each",
                        source->name, ETS_NAME_BYTES_PER_EVENT);
    }
    return ETS_OK;
}
