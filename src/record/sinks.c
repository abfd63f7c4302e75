/* The two freestanding places for tensor data outside the journal. */
#include <etscope/record_values.h>

#include "record/portable.h"

enum {
    SINK_ALIGNMENT = 64
};

static int store_in_buffer(void *context, const void *data, size_t size, uint64_t *offset) {
    ets_buffer_sink *sink = context;
    size_t padding = -sink->used & (SINK_ALIGNMENT - 1), room = sink->capacity - sink->used;
    if (sink->memory == NULL || sink->used > sink->capacity || padding > room || size > room - padding) {
        return 1;
    }
    volatile uint8_t *next = (uint8_t *)sink->memory + sink->used;
    for (size_t i = 0; i < padding; i++) {
        next[i] = 0;
    }
    *offset = sink->used += padding;
    ets_copy_bytes((uint8_t *)sink->memory + sink->used, data, size);
    sink->used += size;
    return 0;
}

ets_sink ets_sink_to_buffer(ets_buffer_sink *state) {
    return (ets_sink){store_in_buffer, state};
}

static int store_by_callback(void *context, const void *data, size_t size, uint64_t *offset) {
    ets_callback_sink *sink = context;
    sink->failed = sink->failed || sink->write == NULL || sink->write(sink->context, data, size) != 0;
    *offset = sink->used;
    sink->used += sink->failed ? 0 : size;
    return sink->failed;
}

ets_sink ets_sink_to_callback(ets_callback_sink *state) {
    return (ets_sink){store_by_callback, state};
}
