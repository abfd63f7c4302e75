/* A journal's records as the trace's events. */
#include <etscope/record_values.h>

#include <string.h>

#include "formats/traces/journal_builder.h"
#include "record/elements.h"

static ets_block *current_block(const ets_journal_builder *builder) {
    return &ETS_LAST(builder->trace->blocks);
}

static ets_event *add_event(ets_journal_builder *builder, ets_event_type type, int32_t chain,
                            int32_t instruction) {
    ETS_PUSH(builder->source->arena, builder->trace->events,
             (ets_event){.name = ETS_NONE,
                         .delegate_name = ETS_NONE,
                         .chain = chain,
                         .instruction = instruction,
                         .delegate_id = -1,
                         .detail = ETS_NONE,
                         .type = (uint8_t)type});
    current_block(builder)->event_count++;
    return &ETS_LAST(builder->trace->events);
}

/* An event without a name would no longer be a delegate's. */
static ets_name_id delegate_name(ets_journal_builder *builder, uint32_t name) {
    ets_name_id id = ets_journal_name(builder, name);
    return id != ETS_NONE ? id
                          : ets_keys_add_text(builder->source->arena, &builder->trace->names, ETS_LOST_NAME);
}

static void add_span(ets_journal_builder *builder, const ets_record *record) {
    ets_arena *arena = builder->source->arena;
    ets_trace *trace = builder->trace;
    ets_event *span = add_event(builder, ETS_EVENT_SPAN, record->chain, record->instruction);
    span->start = record->start;
    span->end = record->end;
    span->flags = (record->flags & ETS_SPAN_OTHER_CLOCK) != 0 ? ETS_EVENT_OTHER_CLOCK : 0;
    if (record->kind == ETS_KIND_DELEGATE_ID) {
        span->delegate_id = (int32_t)record->identity;
    } else if (record->name != NULL) {
        *(record->kind == ETS_KIND_SPAN ? &span->name : &span->delegate_name) =
            ets_keys_add(arena, &trace->names, record->name, strnlen(record->name, record->name_length));
    } else if (record->kind == ETS_KIND_SPAN) {
        span->name = ets_journal_name(builder, record->identity);
    } else {
        span->delegate_name = delegate_name(builder, record->identity);
    }
    if (record->metadata_size != 0) {
        span->detail = (uint32_t)trace->metadata.count;
        ETS_PUSH(arena, trace->metadata, (ets_bytes){record->metadata, record->metadata_size});
    }
    if (record->kind == ETS_KIND_SPAN) { /* A delegate's may be on another clock. */
        builder->last_time = (record->flags & ETS_SPAN_OTHER_CLOCK) != 0 ? builder->last_time : record->end;
    }
}

static void add_allocation(ets_journal_builder *builder, const ets_record *record) {
    const ets_allocation_record *fields = record->body;
    const ets_block *block = current_block(builder);
    ets_trace_allocation allocation = {0, ETS_NONE, fields->size};
    uint32_t allocator = fields->allocator;
    if (record->kind == ETS_KIND_POOL_USE) {
        allocation.allocator_name = ets_journal_name(builder, allocator);
    } else {
        allocation.allocator = (int32_t)allocator;
        /* In a cut run the list may have lost its start. */
        if (allocator - 1 < block->allocators.count && (block->flags & ETS_BLOCK_CUT) == 0) {
            allocation.allocator_name = block->allocators.items[allocator - 1];
        }
    }
    add_event(builder, ETS_EVENT_ALLOCATION, -1, 0)->detail = (uint32_t)builder->trace->allocations.count;
    ETS_PUSH(builder->source->arena, builder->trace->allocations, allocation);
}

static bool add_log(ets_journal_builder *builder, const ets_record *record) {
    ets_arena *arena = builder->source->arena;
    ets_log_record fields = *(const ets_log_record *)record->body;
    if (sizeof fields + fields.file_size + fields.function_size + fields.text_size > record->size) {
        return false;
    }
    const char *file = (const char *)record->body + sizeof fields, *function = file + fields.file_size;
    const char *level = fields.level == 0 || fields.level > 'Z' ? NULL : strchr("DIEF", fields.level);
    ets_event *event = add_event(builder, ETS_EVENT_LOG, -1, 0);
    event->start = event->end = fields.ticks;
    event->detail = (uint32_t)builder->trace->logs.count;
    ETS_PUSH(arena, builder->trace->logs,
             (ets_trace_log){*(level != NULL ? level : "?"), fields.line,
                             ets_copy_text(arena, file, fields.file_size),
                             ets_copy_text(arena, function, fields.function_size),
                             ets_copy_text(arena, function + fields.function_size, fields.text_size)});
    return true;
}

/* The first error is the cause. */
static void add_error(ets_journal_builder *builder, const ets_error_record *error) {
    ets_block *block = current_block(builder);
    if ((block->flags & ETS_BLOCK_FAILED) != 0) {
        return;
    }
    block->flags |= ETS_BLOCK_FAILED;
    block->failure.code = error->code;
    block->failure.chain = error->chain;
    block->failure.instruction = error->instruction;
    if (error->method != ETS_NO_NAME) {
        block->method = ets_journal_name(builder, error->method);
    }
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

static bool add_value(ets_journal_builder *builder, const ets_record *record) {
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
    } else if (value.kind != ETS_VALUE_NONE && !read_tensors(builder->source->arena, record, &value)) {
        return false;
    }
    ets_event *event = add_event(builder, ETS_EVENT_VALUE, fields.chain, fields.instruction);
    if ((fields.flags & ETS_RECORD_NAMED) != 0) {
        event->delegate_name = delegate_name(builder, fields.identity);
    } else if ((fields.flags & ETS_RECORD_DELEGATED) != 0) {
        event->delegate_id = (int32_t)fields.identity;
    }
    event->detail = (uint32_t)builder->trace->values.count;
    ETS_PUSH(builder->source->arena, builder->trace->values, value);
    return true;
}

bool ets_journal_add_record(ets_journal_builder *builder, const ets_record *record) {
    const ets_small_record *small = record->body;
    switch (record->kind) {
    case ETS_KIND_BUNDLED_INPUT:
        current_block(builder)->bundled_input = (int32_t)small->value;
        return true;
    case ETS_KIND_ALLOCATOR:
        ETS_PUSH(builder->source->arena, current_block(builder)->allocators,
                 ets_journal_name(builder, small->value));
        return true;
    case ETS_KIND_ALLOCATION:
    case ETS_KIND_POOL_USE:
        add_allocation(builder, record);
        return true;
    case ETS_KIND_LOG:
        return add_log(builder, record);
    case ETS_KIND_ERROR:
        add_error(builder, record->body);
        return true;
    case ETS_KIND_VALUE:
        return add_value(builder, record);
    default:
        add_span(builder, record);
        return true;
    }
}
