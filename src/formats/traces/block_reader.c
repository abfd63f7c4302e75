#include "formats/traces/block_reader.h"

enum {
    EVENTS_BETWEEN_PROGRESS = 1 << 18
};

/* `keep` is as for ets_read_block. */
static void clear_events(ets_block_decoder *decoder, ets_arena *keep) {
    ets_arena_close(decoder->scratch);
    decoder->scratch = ets_arena_open_child(decoder->arena);
    decoder->details = keep ? keep : decoder->scratch;
    decoder->earlier_count = decoder->events.count;
    decoder->events.count = 0;
    ETS_PUSH(decoder->arena, decoder->events, ETS_EDGE);
}

ets_block_decoder ets_open_indexing_decoder(const ets_source *source, ets_trace *trace) {
    ets_block_decoder decoder = {.arena = ets_arena_open_child(source->arena),
                                 .trace = trace,
                                 .growing = trace,
                                 .trace_arena = source->arena};
    clear_events(&decoder, NULL);
    return decoder;
}

ets_name_id ets_decode_name(ets_block_decoder *decoder, const void *text, size_t size) {
    return decoder->growing ? ets_add_trace_name(decoder->trace_arena, decoder->growing, text, size)
                            : ets_keys_find(&decoder->trace->names, text, size);
}

static void count_progress(ets_block_decoder *decoder, size_t events, const char *task, double done) {
    decoder->untold_events += events;
    if (decoder->untold_events >= EVENTS_BETWEEN_PROGRESS) {
        decoder->untold_events = 0;
        ets_tell_progress(&decoder->trace->progress, task, done);
    }
}

void ets_summarise_decoded(ets_block_decoder *decoder) {
    ets_trace *trace = decoder->growing;
    const ets_event *events = decoder->events.items + 1;
    size_t count = decoder->events.count - 1;
    ets_summarise_events(&decoder->summary, events, count);
    for (size_t i = 0; ets_has_long_name(trace) && i < count; i++) {
        ets_name_id name =
            events[i].type == ETS_EVENT_ALLOCATION ? events[i].allocation->allocator_name : events[i].name;
        ets_accumulate(&trace->name_bytes, ets_trace_name_size(trace, name) +
                                               ets_trace_name_size(trace, events[i].delegate_name));
    }
    clear_events(decoder, NULL);
}

void ets_index_block(ets_block_decoder *decoder, ets_block block, double done) {
    ets_trace *trace = decoder->growing;
    ets_summarise_decoded(decoder);
    const ets_block_summary *summary = &decoder->summary;
    block.event_count = (uint32_t)summary->count;
    block.event_types = (uint8_t)summary->types;
    block.longest_span = (float)summary->longest_span;
    block.pattern = ets_number_pattern(decoder->trace_arena, &trace->patterns, summary);
    ETS_PUSH(decoder->trace_arena, trace->blocks, block);
    trace->event_count += summary->count;
    ets_accumulate(&trace->name_bytes,
                   (ets_trace_name_size(trace, block.name) + ets_trace_name_size(trace, block.method)) *
                       (summary->count + 1));
    count_progress(decoder, block.event_count, "reading the trace", done);
    decoder->summary = (ets_block_summary){0};
    decoder->allocators.count = 0;
}

ets_block_reader ets_open_block_reader(ets_arena *arena, const ets_trace *trace, const char *task) {
    ets_arena_set_task(arena, "%s", task);
    return (ets_block_reader){{.arena = arena, .trace = trace}, task, ETS_NONE, ETS_NONE};
}

const ets_block_events *ets_read_block(ets_block_reader *reader, uint32_t block, ets_arena *keep) {
    ets_block_decoder *decoder = &reader->decoder;
    if (reader->held == block && !keep && decoder->details == decoder->scratch) {
        return &reader->events;
    }
    const ets_trace *trace = decoder->trace;
    const ets_block *indexed = ets_block_at(trace, block);
    const ets_track *track = ets_track_at(trace, indexed->track);
    decoder->allocators.count = 0;
    clear_events(decoder, keep);
    ETS_RESERVE(decoder->arena, decoder->events, (size_t)indexed->event_count + 1);
    track->decode(decoder, track, indexed);

    /* The count differs only if the file was overwritten in mid-call. Callers rely on the index's, so spans
     * that take no time make it up. */
    decoder->events.count = ETS_MIN(decoder->events.count, (size_t)indexed->event_count + 1);
    while (decoder->events.count <= indexed->event_count) {
        ETS_PUSH(decoder->arena, decoder->events, ETS_EDGE);
        ETS_LAST(decoder->events).type = ETS_EVENT_SPAN;
    }
    decoder->events.items[decoder->events.count] = ETS_EDGE;
    reader->held = block;
    reader->events = (ets_block_events){decoder->events.items + 1, indexed->event_count,
                                        decoder->allocators.items, decoder->allocators.count};
    count_progress(decoder, indexed->event_count, reader->task, (double)block / (double)trace->blocks.count);
    return &reader->events;
}

const ets_span_ticks *ets_read_block_ticks(ets_block_reader *reader, uint32_t block) {
    ets_block_decoder *decoder = &reader->decoder;
    if (reader->timed == block) {
        return decoder->ticks.items;
    }
    const ets_trace *trace = decoder->trace;
    const ets_block *indexed = ets_block_at(trace, block);
    const ets_track *track = ets_track_at(trace, indexed->track);
    reader->timed = block;
    decoder->ticks.count = 0;
    if (track->decode_ticks && indexed->event_types == 1 << ETS_EVENT_SPAN && !indexed->has_open_spans) {
        track->decode_ticks(decoder, track, indexed);
        if (decoder->ticks.count == indexed->event_count) {
            count_progress(decoder, indexed->event_count, reader->task,
                           (double)block / (double)trace->blocks.count);
            return decoder->ticks.items;
        }
        decoder->ticks.count = 0;
    }
    const ets_block_events *events = ets_read_block(reader, block, NULL);
    ETS_RESERVE(decoder->arena, decoder->ticks, events->count + 1);
    for (size_t i = 0; i < events->count; i++) {
        decoder->ticks.items[i] = (ets_span_ticks){events->items[i].start, events->items[i].end};
    }
    return decoder->ticks.items;
}

static const void *copy_of(ets_arena *arena, const void *data, size_t size) {
    return ets_keep_bytes(arena, (ets_bytes){data, size}).data;
}

static const ets_bytes *copy_metadata(ets_arena *arena, ets_bytes bytes) {
    bytes = ets_keep_bytes(arena, bytes);
    return ETS_COPY(arena, &bytes);
}

static const ets_trace_value *copy_value(ets_arena *arena, ets_trace_value value) {
    ets_trace_tensor *tensors = ETS_NEW(arena, ets_trace_tensor, value.tensor_count);
    for (size_t i = 0; i < value.tensor_count; i++) {
        ets_trace_tensor *tensor = &tensors[i];
        *tensor = value.tensors[i];
        tensor->shape.sizes = copy_of(arena, tensor->shape.sizes, tensor->shape.rank * sizeof(int64_t));
        tensor->strides = copy_of(arena, tensor->strides, tensor->shape.rank * sizeof(int64_t));
        tensor->data = ets_keep_bytes(arena, tensor->data);
    }
    value.tensors = tensors;
    return ETS_COPY(arena, &value);
}

static const ets_trace_log *copy_log(ets_arena *arena, ets_trace_log log) {
    const char **texts[] = {&log.file, &log.function, &log.message};
    for (size_t i = 0; i < ETS_COUNT(texts); i++) {
        *texts[i] = copy_of(arena, *texts[i], strlen(*texts[i]));
    }
    return ETS_COPY(arena, &log);
}

void ets_copy_details(ets_arena *arena, ets_event *events, size_t count) {
    for (ets_event *event = events; event < events + count; event++) {
        if (event->type == ETS_EVENT_SPAN && event->metadata) {
            event->metadata = copy_metadata(arena, *event->metadata);
        } else if (event->type == ETS_EVENT_VALUE) {
            event->value = copy_value(arena, *event->value);
        } else if (event->type == ETS_EVENT_LOG) {
            event->log = copy_log(arena, *event->log);
        }
    }
}

const ets_event *ets_keep_spans(ets_arena *arena, const ets_event *events, size_t count) {
    ets_event *kept = ETS_NEW(arena, ets_event, count + 2);
    kept[0] = kept[count + 1] = ETS_EDGE;
    for (size_t i = 0; i < count; i++) {
        bool has_metadata = events[i].type == ETS_EVENT_SPAN && events[i].metadata;
        kept[i + 1] = events[i];
        kept[i + 1].metadata = has_metadata ? copy_metadata(arena, *events[i].metadata) : NULL;
    }
    return kept + 1;
}
