#include "formats/traces/journal_records.h"

#include <etscope/record.h>
#include <etscope/record_values.h>

#include "formats/traces/short_spans.h"
#include "record/elements.h"

static ets_name_id lost_name(ets_record_decoder *decoder) {
    return ets_decode_name(decoder->into, ETS_LOST_NAME, strlen(ETS_LOST_NAME));
}

ets_name_id ets_journal_name(ets_record_decoder *decoder, uint32_t name) {
    if (name == ETS_NO_NAME) {
        return ETS_NONE;
    }
    if (name <= decoder->journal->last_name && decoder->journal->names[name] != ETS_NONE) {
        return decoder->journal->names[name];
    }
    decoder->lost_names++;
    return lost_name(decoder);
}

/* An event without a name would no longer be a delegate's. */
static ets_name_id delegate_name(ets_record_decoder *decoder, uint32_t name) {
    return name == ETS_NO_NAME ? lost_name(decoder) : ets_journal_name(decoder, name);
}

static ets_event *add_event(ets_record_decoder *decoder, ets_event_type type, int32_t chain,
                            int32_t instruction) {
    ETS_PUSH(decoder->into->arena, decoder->into->events,
             (ets_event){.name = ETS_NONE,
                         .delegate_name = ETS_NONE,
                         .chain = chain,
                         .instruction = instruction,
                         .delegate_id = -1,
                         .type = (uint8_t)type});
    return &ETS_LAST(decoder->into->events);
}

static void add_span(ets_record_decoder *decoder, const ets_record *record) {
    ets_event *span = add_event(decoder, ETS_EVENT_SPAN, record->chain, record->instruction);
    span->start = record->start;
    span->end = record->end;
    span->flags = (record->flags & ETS_SPAN_OTHER_CLOCK) != 0 ? ETS_EVENT_OTHER_CLOCK : 0;
    if (record->kind == ETS_KIND_DELEGATE_ID) {
        span->delegate_id = (int32_t)record->identity;
    } else if (record->name != NULL) {
        *(record->kind == ETS_KIND_SPAN ? &span->name : &span->delegate_name) =
            ets_decode_name(decoder->into, record->name, strnlen(record->name, record->name_length));
    } else if (record->kind == ETS_KIND_SPAN) {
        span->name = ets_journal_name(decoder, record->identity);
    } else {
        span->delegate_name = delegate_name(decoder, record->identity);
    }
    if (record->metadata_size != 0) {
        ets_bytes metadata = {record->metadata, record->metadata_size};
        span->metadata = ETS_COPY(decoder->into->details, &metadata);
    }
}

static void add_allocation(ets_record_decoder *decoder, const ets_record *record) {
    const ets_allocation_record *fields = record->body;
    ets_trace_allocation allocation = {0, ETS_NONE, fields->size};
    uint32_t allocator = fields->allocator;
    if (record->kind == ETS_KIND_POOL_USE) {
        allocation.allocator_name = ets_journal_name(decoder, allocator);
    } else {
        allocation.allocator = (int32_t)allocator;
        /* After a gap the list may have lost its start. */
        if (allocator - 1 < decoder->into->allocators.count && !decoder->has_gap) {
            allocation.allocator_name = decoder->into->allocators.items[allocator - 1];
        }
    }
    add_event(decoder, ETS_EVENT_ALLOCATION, -1, 0)->allocation =
        ETS_COPY(decoder->into->details, &allocation);
}

static bool add_log(ets_record_decoder *decoder, const ets_record *record) {
    ets_arena *arena = decoder->into->details;
    ets_log_record fields = *(const ets_log_record *)record->body;
    if (sizeof fields + fields.file_size + fields.function_size + fields.text_size > record->size) {
        return false;
    }
    const char *file = (const char *)record->body + sizeof fields, *function = file + fields.file_size;
    const char *level = fields.level == 0 || fields.level > 'Z' ? NULL : strchr("DIEF", fields.level);
    ets_trace_log log = {*(level != NULL ? level : "?"), fields.line,
                         ets_copy_text(arena, file, fields.file_size),
                         ets_copy_text(arena, function, fields.function_size),
                         ets_copy_text(arena, function + fields.function_size, fields.text_size)};
    ets_event *event = add_event(decoder, ETS_EVENT_LOG, -1, 0);
    event->start = event->end = fields.ticks;
    event->log = ETS_COPY(arena, &log);
    return true;
}

static bool read_tensor(ets_arena *arena, const ets_tensor_parts *parts, ets_trace_tensor *tensor) {
    const ets_tensor_record *fields = &parts->fields;
    if (fields->rank > ETS_MAX_TENSOR_RANK) {
        return false;
    }
    /* A copy, so that what was checked stays so if the file is still being written. */
    int64_t *dimensions = ETS_NEW(arena, int64_t, 2 * (size_t)fields->rank);
    memcpy(dimensions, parts->sizes, 2 * sizeof *dimensions * fields->rank);
    tensor->shape = (ets_shape){dimensions, fields->rank, fields->scalar_type, 0};
    tensor->strides = dimensions + fields->rank;
    tensor->offset = -1;
    int64_t elements = ets_shape_elements(&tensor->shape);
    ets_summary_record summary;
    switch (fields->place) {
    case ETS_PLACE_INLINE:
        tensor->state = ETS_TENSOR_STORED;
        tensor->data = (ets_bytes){parts->payload, fields->payload_size};
        return elements >= 0 && elements <= UINT32_MAX &&
               (uint64_t)elements * ets_element_size(fields->scalar_type) == fields->payload_size;
    case ETS_PLACE_SINK:
        tensor->state = ETS_TENSOR_EXTERNAL;
        tensor->offset = (int64_t)fields->offset;
        return elements >= 0;
    case ETS_PLACE_SUMMARY:
        if (fields->payload_size < sizeof summary) {
            return false;
        }
        memcpy(&summary, parts->payload, sizeof summary);
        tensor->state = ETS_TENSOR_SUMMARY;
        tensor->summary.min = summary.min;
        tensor->summary.max = summary.max;
        tensor->summary.mean = summary.mean;
        tensor->summary.nan_count = summary.nan_count;
        tensor->summary.infinity_count = summary.infinity_count;
        return elements >= 0;
    default:
        tensor->state = ETS_TENSOR_DROPPED;
        return elements >= 0;
    }
}

static bool read_tensors(ets_arena *arena, const ets_record *record, ets_trace_value *value) {
    ets_tensor_cursor cursor;
    ets_tensor_cursor_init(&cursor, record);
    value->tensor_count = cursor.remaining;
    if (value->tensor_count > record->size / sizeof(ets_tensor_record) ||
        (value->kind == ETS_VALUE_TENSOR && value->tensor_count != 1)) {
        return false;
    }
    ets_trace_tensor *tensors = ETS_NEW(arena, ets_trace_tensor, value->tensor_count);
    value->tensors = tensors;
    for (size_t i = 0; i < value->tensor_count; i++) {
        ets_tensor_parts parts;
        if (!ets_tensor_cursor_next(&cursor, &parts) || !read_tensor(arena, &parts, &tensors[i])) {
            return false;
        }
    }
    return true;
}

static bool add_value(ets_record_decoder *decoder, const ets_record *record) {
    static const ets_value_kind kinds[] = {
        [ETS_RECORD_INT] = ETS_VALUE_INT,       [ETS_RECORD_BOOL] = ETS_VALUE_BOOL,
        [ETS_RECORD_FLOAT] = ETS_VALUE_DOUBLE,  [ETS_RECORD_DOUBLE] = ETS_VALUE_DOUBLE,
        [ETS_RECORD_TENSOR] = ETS_VALUE_TENSOR, [ETS_RECORD_TENSOR_LIST] = ETS_VALUE_TENSOR_LIST};
    ets_value_record fields = *(const ets_value_record *)record->body;
    const uint8_t *scalar = (const uint8_t *)record->body + sizeof fields;
    ets_trace_value value = {.kind = fields.type < ETS_COUNT(kinds) ? kinds[fields.type] : ETS_VALUE_NONE,
                             .is_output = (fields.flags & ETS_RECORD_OUTPUT) != 0};
    if (fields.type == ETS_RECORD_FLOAT) {
        float narrow;
        memcpy(&narrow, scalar, sizeof narrow);
        value.real = narrow;
    } else if (value.kind == ETS_VALUE_DOUBLE) {
        memcpy(&value.real, scalar, sizeof value.real);
    } else if (value.kind == ETS_VALUE_INT || value.kind == ETS_VALUE_BOOL) {
        memcpy(&value.integer, scalar, sizeof value.integer);
    } else if (value.kind != ETS_VALUE_NONE && !read_tensors(decoder->into->details, record, &value)) {
        return false;
    }
    ets_event *event = add_event(decoder, ETS_EVENT_VALUE, fields.chain, fields.instruction);
    if ((fields.flags & ETS_RECORD_NAMED) != 0) {
        event->delegate_name = delegate_name(decoder, fields.identity);
    } else if ((fields.flags & ETS_RECORD_DELEGATED) != 0) {
        event->delegate_id = (int32_t)fields.identity;
    }
    event->value = ETS_COPY(decoder->into->details, &value);
    return true;
}

bool ets_decode_record(ets_record_decoder *decoder, const ets_record *record) {
    switch (record->kind) {
    case ETS_KIND_SPAN:
    case ETS_KIND_DELEGATE_NAME:
    case ETS_KIND_DELEGATE_ID:
        add_span(decoder, record);
        return true;
    case ETS_KIND_ALLOCATOR: {
        ets_name_id name = ets_journal_name(decoder, ((const ets_small_record *)record->body)->value);
        ETS_PUSH(decoder->into->arena, decoder->into->allocators, name);
        return true;
    }
    case ETS_KIND_ALLOCATION:
    case ETS_KIND_POOL_USE:
        add_allocation(decoder, record);
        return true;
    case ETS_KIND_LOG:
        return add_log(decoder, record);
    case ETS_KIND_VALUE:
        return add_value(decoder, record);
    default:
        return true; /* It is about the run as a whole, so the index has it. */
    }
}

void ets_decode_open_spans(ets_record_decoder *decoder) {
    for (size_t i = 0; i < decoder->journal->open_spans.count; i++) {
        add_span(decoder, &decoder->journal->open_spans.items[i]);
        ETS_LAST(decoder->into->events).flags |= ETS_EVENT_OPEN;
    }
}

/* Each of these two decodes up to `wanted` records, and returns how many it did; 0 if the chunk has ended or
 * is damaged. */
static size_t decode_events(ets_record_decoder *decoder, ets_cursor *cursor, size_t wanted) {
    ets_record record;
    size_t count = ets_decode_short_spans(decoder, cursor, wanted);
    return count ? count : ets_cursor_next(cursor, &record) && ets_decode_record(decoder, &record);
}

static size_t decode_ticks(ets_record_decoder *decoder, ets_cursor *cursor, size_t wanted) {
    ets_record record;
    size_t count = ets_time_short_spans(decoder, cursor, wanted);
    if (count > 0 || !ets_cursor_next(cursor, &record)) {
        return count;
    }
    if (record.kind <= ETS_SPAN_KIND_MASK) {
        ETS_PUSH(decoder->into->arena, decoder->into->ticks, (ets_span_ticks){record.start, record.end});
    }
    return 1;
}

static void decode_records(ets_record_decoder *decoder, const ets_block_place *place,
                           size_t (*decode)(ets_record_decoder *, ets_cursor *, size_t)) {
    const ets_journal_contents *journal = decoder->journal;
    size_t wanted = place->record_count;
    for (size_t i = place->chunk; wanted > 0 && i < journal->chunks.count; i++) {
        const ets_chunk_place *chunk = &journal->chunks.items[i];
        ets_cursor cursor;
        ets_cursor_init(&cursor, chunk->start, chunk->size);
        if (i == place->chunk) {
            cursor.next += place->offset;
            cursor.position.time = place->time;
            cursor.position.chain = place->chain;
            cursor.position.instruction = place->instruction;
        } else {
            decoder->has_gap |= chunk->sequence != chunk[-1].sequence + 1;
        }
        for (size_t count = 1; wanted > 0 && count > 0; wanted -= count) {
            count = decode(decoder, &cursor, wanted);
        }
        decoder->has_gap |= cursor.next != cursor.end;
    }
}

void ets_decode_journal_block(ets_block_decoder *into, const ets_track *track, const ets_block *block) {
    ets_record_decoder decoder = {into, track->journal, track->mapping, block->lost_start};
    decode_records(&decoder, &block->place, decode_events);
    if (block->has_open_spans) {
        ets_decode_open_spans(&decoder);
    }
}

void ets_decode_journal_ticks(ets_block_decoder *into, const ets_track *track, const ets_block *block) {
    ets_record_decoder decoder = {into, track->journal, track->mapping};
    ETS_RESERVE(into->arena, into->ticks, block->place.record_count);
    decode_records(&decoder, &block->place, decode_ticks);
}
