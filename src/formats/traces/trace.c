#include "formats/traces/trace.h"

#include <etscope/record.h>

#include <math.h>

#include "base/file_warnings.h"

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
    return trace->has_fixed_names
               ? ets_keys_find(&trace->names, text, size)
               : ets_keys_add(trace->names_arena ? trace->names_arena : arena, &trace->names, text, size);
}

void ets_roll_back_trace(ets_trace *trace, const ets_trace *before) {
    trace->tracks.count = before->tracks.count;
    trace->blocks.count = before->blocks.count;
    trace->event_count = before->event_count;
    trace->name_bytes = before->name_bytes;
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
    ets_arena *scratch = ets_arena_open_child(arena);
    ets_file_warnings summed = {arena, warnings};
    for (size_t i = 0; i < trace->tracks.count; i++) {
        ets_dropped lost = ets_track_at(trace, i)->dropped;
        ets_accumulate(&all.spans, lost.spans);
        ets_accumulate(&all.values, lost.values);
        ets_accumulate(&all.logs, lost.logs);
        if (lost.spans || lost.values || lost.logs) {
            const char *file = ets_track_at(trace, i)->file;
            ets_warn_of_file(&summed, file,
                             ets_format(scratch,
                                        "%s: the recorder could not keep %" PRIu64 " spans, %" PRIu64
                                        " values and %" PRIu64 " log lines",
                                        file, lost.spans, lost.values, lost.logs));
        }
    }
    ets_arena_close(scratch);
    ets_sum_up_file_warnings(&summed);
    return all;
}
