#include "formats/traces/trace.h"

#include <etscope/record.h>

#include <math.h>

void ets_state_track_clock(ets_track *track, uint32_t clock_id, uint64_t ticks_per_second) {
    static const char *const clocks[] = {[ETS_CLOCK_CUSTOM] = "custom",
                                         [ETS_CLOCK_MONOTONIC] = "monotonic",
                                         [ETS_CLOCK_CPU_COUNTER] = "cpu-counter",
                                         [ETS_CLOCK_EXECUTORCH] = "executorch",
                                         [ETS_CLOCK_CYCLES] = "cycles"};
    track->states_clock = true;
    track->clock = clock_id < ETS_COUNT(clocks) ? clocks[clock_id] : NULL;
    track->tick_rate = (double)ticks_per_second;
}

const char *ets_track_attribute(const ets_track *track, const char *key) {
    for (size_t i = 0; i < track->attributes.count; i++) {
        if (strcmp(track->attributes.items[i].key, key) == 0) {
            return track->attributes.items[i].value;
        }
    }
    return NULL;
}

double ets_track_number(const ets_track *track, const char *key) {
    const char *text = ets_track_attribute(track, key);
    char *end = NULL;
    double number = text ? strtod(text, &end) : 0;
    return number > 0 && isfinite(number) && !*end ? number : 0;
}

ets_name_id ets_add_trace_name(ets_arena *arena, ets_trace *trace, const void *text, size_t size) {
    trace->longest_name = ETS_MAX(trace->longest_name, size);
    return ets_keys_add(arena, &trace->names, text, size);
}

/* The products do not wait for each other, so only the last line is a chain from one event to the next. */
static inline uint64_t digest_event(uint64_t digest, const ets_event *event) {
    uint64_t names = event->name | (uint64_t)event->delegate_name << 32;
    uint64_t place = (uint32_t)event->chain | (uint64_t)(uint32_t)event->instruction << 32;
    uint64_t rest = (uint32_t)event->delegate_id | (uint64_t)event->type << 32 | (uint64_t)event->flags << 40;
    if (event->delegate_id != -1 && event->type == ETS_EVENT_SPAN && event->metadata) {
        rest |= (uint64_t)event->metadata->data[0]
                << 48; /* A backend that numbers its events names them here. */
    }
    if (event->type == ETS_EVENT_VALUE) {
        rest |= (uint64_t)event->value->is_output << 48;
    }
    uint64_t mixed = names * 0x9e3779b97f4a7c15U ^ place * 0xc2b2ae3d27d4eb4fU ^ rest * 0x165667b19e3779f9U;
    return ((digest << 23 | digest >> 41) ^ mixed ^ mixed >> 32) * 0xd6e8feb86659fd93U;
}

uint64_t ets_digest_events(const ets_event *events, size_t count) {
    uint64_t digest = 0;
    for (size_t i = 0; i < count; i++) {
        digest = digest_event(digest, &events[i]);
    }
    return digest;
}

static uint64_t count_name_bytes(const ets_trace *trace, const ets_block *block, const ets_event *events) {
    uint64_t total = (ets_trace_name_size(trace, block->name) + ets_trace_name_size(trace, block->method)) *
                     ((uint64_t)block->event_count + 1);
    for (size_t i = 0; i < block->event_count; i++) {
        const ets_event *event = &events[i];
        total += ets_trace_name_size(trace, event->name) + ets_trace_name_size(trace, event->delegate_name);
        if (event->type == ETS_EVENT_ALLOCATION) {
            total += ets_trace_name_size(trace, event->allocation->allocator_name);
        }
    }
    return total;
}

void ets_add_block(ets_arena *arena, ets_trace *trace, ets_block block, const ets_event *events,
                   size_t count) {
    uint64_t key[] = {0, count};
    int64_t longest = 0;
    unsigned types = 0;
    for (size_t i = 0; i < count; i++) {
        const ets_event *event = &events[i];
        int64_t length = ets_event_is_delegated(event) ? 0 : (int64_t)(event->end - event->start);
        longest = ETS_MAX(longest, length);
        types |= 1U << event->type;
        key[0] = digest_event(key[0], event);
    }
    block.event_count = (uint32_t)count;
    block.event_types = (uint16_t)types;
    block.longest_span = (float)longest;
    block.pattern = ets_keys_add(arena, &trace->patterns, key, sizeof key);
    ETS_PUSH(arena, trace->blocks, block);
    trace->event_count += count;
    /* An event has at most four names, so shorter ones cannot pass the limit. */
    if (trace->longest_name > ETS_NAME_BYTES_PER_EVENT / 4) {
        ets_accumulate(&trace->name_bytes, count_name_bytes(trace, &block, events));
    }
}

ets_status ets_limit_trace_names(const ets_source *source, const ets_trace *trace) {
    if (trace->name_bytes > trace->event_count * ETS_NAME_BYTES_PER_EVENT + ETS_NAME_BYTES_ALLOWANCE) {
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
