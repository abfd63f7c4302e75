#include "formats/traces/etdump.h"

#include <inttypes.h>

#include "formats/containers/flat_shape.h"

/* The slots of ExecuTorch's etdump_schema_flatcc.fbs. */
/* clang-format off */
enum { DUMP_VERSION, DUMP_BLOCKS };
enum { BLOCK_NAME, BLOCK_BUNDLED_INPUT, BLOCK_ALLOCATORS, BLOCK_EVENTS };
enum { EVENT_SPAN, EVENT_ALLOCATION, EVENT_DEBUG };
enum { SPAN_NAME, SPAN_CHAIN, SPAN_INSTRUCTION, SPAN_DELEGATE_ID, SPAN_DELEGATE_NAME, SPAN_METADATA,
       SPAN_START, SPAN_END };
enum { ALLOCATION_ALLOCATOR, ALLOCATION_SIZE };
enum { DEBUG_CHAIN, DEBUG_INSTRUCTION, DEBUG_VALUE, DEBUG_DELEGATE_ID, DEBUG_DELEGATE_NAME, DEBUG_NAME };
enum { VALUE_TYPE, VALUE_TENSOR, VALUE_TENSOR_LIST, VALUE_INT, VALUE_FLOAT, VALUE_DOUBLE, VALUE_BOOL,
       VALUE_IS_OUTPUT };
enum { TENSOR_TYPE, TENSOR_SIZES, TENSOR_STRIDES, TENSOR_OFFSET };
enum { TYPE_NULL, TYPE_INT, TYPE_BOOL, TYPE_FLOAT, TYPE_DOUBLE, TYPE_TENSOR, TYPE_TENSOR_LIST };
/* clang-format on */

/* In events. A dump is written back to front, which the processor's own prefetcher follows poorly. */
enum {
    PREFETCH_DISTANCE = 24
};

typedef struct reader {
    ets_arena *arena;
    ets_trace *trace;
} reader;

static const ets_event blank_event = {
    .name = ETS_NONE, .delegate_name = ETS_NONE, .chain = -1, .delegate_id = -1, .detail = ETS_NONE};

static bool has_size_prefix(ets_bytes bytes) {
    return ets_flat_has_identifier(bytes, 8, "ED00");
}

bool ets_is_etdump(ets_bytes bytes) {
    return has_size_prefix(bytes) || ets_flat_has_identifier(bytes, 4, "ED00");
}

/* Checking a guess, which may be ETS_NONE, costs a third of a lookup. */
ETS_FLAT_INLINE ets_name_id read_likely_name(const reader *in, ets_flat_table table, uint32_t slot,
                                             ets_name_id guess) {
    ets_bytes name = ets_flat_bytes(table, slot);
    if (!name.data) {
        return ETS_NONE;
    }
    const ets_key *key = guess == ETS_NONE ? NULL : &in->trace->names.list.items[guess];
    if (key && key->size == name.size && memcmp(key->text, name.data, name.size) == 0) {
        return guess;
    }
    return ets_keys_add(in->arena, &in->trace->names, name.data, name.size);
}

static ets_name_id read_name(const reader *in, ets_flat_table table, uint32_t slot) {
    return read_likely_name(in, table, slot, ETS_NONE);
}

ETS_FLAT_INLINE void read_span(const reader *in, ets_flat_table span, const ets_event *likely,
                               ets_event *event) {
    event->start = ets_flat_u64(span, SPAN_START);
    event->end = ets_flat_u64(span, SPAN_END);
    event->name = read_likely_name(in, span, SPAN_NAME, likely->name);
    event->delegate_name = read_likely_name(in, span, SPAN_DELEGATE_NAME, likely->delegate_name);
    event->chain = ets_flat_i32(span, SPAN_CHAIN, 0);
    event->instruction = ets_flat_i32(span, SPAN_INSTRUCTION, -1);
    event->delegate_id = ets_flat_i32(span, SPAN_DELEGATE_ID, -1);
    event->detail = ETS_NONE;
    event->type = ETS_EVENT_SPAN;
    event->flags = 0;
    ets_bytes metadata = ets_flat_bytes(span, SPAN_METADATA);
    if (metadata.size) {
        event->detail = (uint32_t)in->trace->metadata.count;
        ETS_PUSH(in->arena, in->trace->metadata, metadata);
    }
}

static ets_event read_allocation(const reader *in, const ets_block *block, ets_flat_table stored) {
    int32_t allocator = ets_flat_i32(stored, ALLOCATION_ALLOCATOR, 0);
    bool is_named = allocator > 0 && (size_t)allocator <= block->allocators.count;
    ets_event event = blank_event;
    event.type = ETS_EVENT_ALLOCATION;
    event.detail = (uint32_t)in->trace->allocations.count;
    ETS_PUSH(in->arena, in->trace->allocations,
             (ets_trace_allocation){
                 .allocator = allocator,
                 .allocator_name = is_named ? block->allocators.items[allocator - 1] : ETS_NONE,
                 .size = ets_flat_u64(stored, ALLOCATION_SIZE),
             });
    return event;
}

static ets_trace_tensor read_tensor(ets_arena *arena, ets_flat_table stored) {
    ets_trace_tensor tensor = {
        .shape = ets_flat_shape(arena, stored, TENSOR_SIZES, 8),
        .offset = (int64_t)ets_flat_u64(stored, TENSOR_OFFSET),
    };
    /* An empty tensor has the offset -1 too, but nothing of it is lost. */
    bool is_lost = tensor.offset < 0 && ets_shape_elements(&tensor.shape) > 0;
    tensor.state = is_lost ? ETS_TENSOR_DROPPED : ETS_TENSOR_EXTERNAL;

    ets_flat_vector stored_strides = ets_flat_scalars(stored, TENSOR_STRIDES, 8);
    if (stored_strides.count && stored_strides.count != tensor.shape.rank) {
        ets_flat_fail(stored.buffer, ETS_DAMAGED, stored.position, "a tensor has %u sizes but %u strides",
                      tensor.shape.rank, stored_strides.count);
    } else if (stored_strides.count) {
        int64_t *strides = ETS_NEW(arena, int64_t, stored_strides.count);
        for (uint32_t i = 0; i < stored_strides.count; i++) {
            strides[i] = ets_flat_signed_at(stored_strides, i);
        }
        tensor.strides = strides;
    }
    return tensor;
}

static void read_tensor_list(ets_arena *arena, ets_flat_table list, ets_trace_value *value) {
    ets_flat_vector stored = ets_flat_tables(list, 0);
    ets_trace_tensor *tensors = ETS_NEW(arena, ets_trace_tensor, stored.count);
    for (uint32_t i = 0; i < stored.count; i++) {
        tensors[i] = read_tensor(arena, ets_flat_table_at(stored, i));
    }
    value->tensors = tensors;
    value->tensor_count = stored.count;
}

static ets_trace_value read_value(ets_arena *arena, ets_flat_table stored) {
    static const struct {
        ets_value_kind kind;
        uint32_t slot;
    } types[] = {
        [TYPE_INT] = {ETS_VALUE_INT, VALUE_INT},
        [TYPE_BOOL] = {ETS_VALUE_BOOL, VALUE_BOOL},
        [TYPE_FLOAT] = {ETS_VALUE_DOUBLE, VALUE_FLOAT},
        [TYPE_DOUBLE] = {ETS_VALUE_DOUBLE, VALUE_DOUBLE},
        [TYPE_TENSOR] = {ETS_VALUE_TENSOR, VALUE_TENSOR},
        [TYPE_TENSOR_LIST] = {ETS_VALUE_TENSOR_LIST, VALUE_TENSOR_LIST},
    };
    ets_trace_value value = {.is_output = ets_flat_u8(ets_flat_child(stored, VALUE_IS_OUTPUT), 0) != 0};
    uint8_t type = ets_flat_u8(stored, VALUE_TYPE);
    if (type == TYPE_NULL || type >= ETS_COUNT(types)) {
        return value;
    }
    value.kind = types[type].kind;
    ets_flat_table content = ets_flat_child(stored, types[type].slot);
    if (!content.position) {
        ets_flat_fail(stored.buffer, ETS_DAMAGED, stored.position, "a logged value has no content");
    }
    switch (type) {
    case TYPE_INT:
        value.integer = (int64_t)ets_flat_u64(content, 0);
        break;
    case TYPE_BOOL:
        value.integer = ets_flat_u8(content, 0) != 0;
        break;
    case TYPE_FLOAT:
        value.real = ets_flat_float(content, 0);
        break;
    case TYPE_DOUBLE:
        value.real = ets_flat_double(content, 0);
        break;
    case TYPE_TENSOR: {
        ets_trace_tensor *tensor = ETS_NEW(arena, ets_trace_tensor, 1);
        *tensor = read_tensor(arena, content);
        value.tensors = tensor;
        value.tensor_count = 1;
        break;
    }
    default:
        read_tensor_list(arena, content, &value);
    }
    return value;
}

static ets_event read_debug_event(const reader *in, ets_flat_table stored) {
    ets_trace_value value = read_value(in->arena, ets_flat_child(stored, DEBUG_VALUE));
    ETS_PUSH(in->arena, in->trace->values, value);
    ets_event event = blank_event;
    event.type = ETS_EVENT_VALUE;
    event.detail = (uint32_t)in->trace->values.count - 1;
    event.name = read_name(in, stored, DEBUG_NAME);
    event.delegate_name = read_name(in, stored, DEBUG_DELEGATE_NAME);
    event.chain = (int32_t)ets_flat_u64(stored, DEBUG_CHAIN);
    event.instruction = ets_flat_i32(stored, DEBUG_INSTRUCTION, -1);
    event.delegate_id = ets_flat_i32(stored, DEBUG_DELEGATE_ID, -1);
    return event;
}

static ets_event read_other_event(const reader *in, const ets_block *block, ets_flat_table stored) {
    if (ets_flat_has(stored, EVENT_ALLOCATION)) {
        return read_allocation(in, block, ets_flat_child(stored, EVENT_ALLOCATION));
    }
    if (!ets_flat_has(stored, EVENT_DEBUG)) {
        ets_flat_fail(stored.buffer, ETS_DAMAGED, stored.position, "an event is of no known kind");
    }
    return read_debug_event(in, ets_flat_child(stored, EVENT_DEBUG));
}

/* The analyser's hot loop. The trace has room for the events. Runs repeat, so each span is likely to have
 * the names of the one at its place in the block before. */
static void read_events(const reader *in, const ets_block *block, ets_flat_vector stored_events) {
    ets_trace *trace = in->trace;
    ets_block before = trace->blocks.count ? ETS_LAST(trace->blocks) : (ets_block){0};
    ets_event *events = trace->events.items;
    uint32_t i = 0;
    for (; i < stored_events.count && stored_events.buffer->status == ETS_OK; i++) {
        ets_flat_prefetch(stored_events, i + PREFETCH_DISTANCE);
        ets_flat_table stored = ets_flat_table_at(stored_events, i);
        ets_event *event = &events[block->first_event + i];
        if (ets_flat_has(stored, EVENT_SPAN)) {
            const ets_event *likely = i < before.event_count ? &events[before.first_event + i] : &blank_event;
            read_span(in, ets_flat_child(stored, EVENT_SPAN), likely, event);
        } else {
            *event = read_other_event(in, block, stored);
        }
    }
    trace->events.count += i;
}

/* Whether a vector that should hold blocks or allocators holds events. All three are tables with an offset
 * in slot 0, but only an event's leads to a span and not to a string. */
static bool holds_events(ets_flat_vector items) {
    ets_flatbuffer trial = *items.buffer;
    items.buffer = &trial;
    ets_flat_table item = ets_flat_table_at(items, 0);
    ets_flat_table span = ets_flat_child(item, EVENT_SPAN);
    if (item.slot_count != 1 || span.slot_count != SPAN_END + 1) {
        return false;
    }
    ets_bytes name = ets_flat_bytes(item, 0);
    return !name.data || memchr(name.data, 0, name.size);
}

static void read_block(const reader *in, ets_flat_table stored) {
    ets_trace *trace = in->trace;
    ets_flat_vector allocators = ets_flat_tables(stored, BLOCK_ALLOCATORS);
    /* ExecuTorch 0.1 has the same identifier and version, but keeps events where allocators now are. */
    if (allocators.count && holds_events(allocators)) {
        ets_flat_fail(stored.buffer, ETS_UNSUPPORTED, stored.position,
                      "it has the layout of ExecuTorch 0.1; record it again with 0.2 or later");
    }
    ets_flat_vector events = ets_flat_tables(stored, BLOCK_EVENTS);
    ets_block block = {
        .name = read_name(in, stored, BLOCK_NAME),
        .method = ETS_NONE,
        .track = (uint32_t)trace->tracks.count,
        .flags = events.position ? 0 : ETS_BLOCK_NO_EVENTS,
        .bundled_input = ets_flat_i32(stored, BLOCK_BUNDLED_INPUT, -1),
        .first_event = trace->events.count,
    };
    for (uint32_t i = 0; i < allocators.count; i++) {
        ets_name_id name = read_name(in, ets_flat_table_at(allocators, i), 0);
        ETS_PUSH(in->arena, block.allocators, name);
    }
    ETS_RESERVE(in->arena, trace->events, events.count);
    read_events(in, &block, events);
    block.event_count = trace->events.count - block.first_event;
    ETS_PUSH(in->arena, trace->blocks, block);
}

/* So that the events are allocated once. 0 if there is a fault, which reading will find again. */
static size_t count_events(ets_flat_vector blocks) {
    ets_flatbuffer trial = *blocks.buffer;
    blocks.buffer = &trial;
    size_t count = 0;
    for (uint32_t i = 0; i < blocks.count; i++) {
        count += ets_flat_tables(ets_flat_table_at(blocks, i), BLOCK_EVENTS).count;
    }
    return trial.status == ETS_OK ? count : 0;
}

ets_status ets_read_etdump(const ets_source *source, ets_trace *trace) {
    ets_bytes bytes = source->bytes;
    if (!ets_is_etdump(bytes)) {
        return ets_fail(source->error, ETS_UNSUPPORTED, "%s: not an ETDump", source->name);
    }
    size_t start = has_size_prefix(bytes) ? 4 : 0;
    if (start) {
        uint64_t size = start + ets_load_little(bytes.data, 4);
        if (size > bytes.size) {
            return ets_fail_as_cut(source, "ETDump", size);
        }
        bytes.size = (size_t)size; /* A second dump from a static buffer has the first one after it. */
    }

    ets_flatbuffer buffer;
    ets_flat_table root = ets_flat_open(&buffer, bytes, start);
    buffer.is_whole = start != 0;
    uint32_t version = ets_flat_u32(root, DUMP_VERSION);
    if (version != 0) {
        ets_flat_fail(&buffer, ETS_UNSUPPORTED, root.position, "its version is %u, not 0", version);
    }
    reader in = {source->arena, trace};
    ets_flat_vector blocks = ets_flat_tables(root, DUMP_BLOCKS);
    if (holds_events(blocks)) {
        ets_flat_fail(&buffer, ETS_DAMAGED, blocks.position,
                      "it has events where its runs should be, as ETDumpGen leaves it after failing to log a "
                      "half or bfloat16 tensor");
    }
    size_t event_count = count_events(blocks);
    ETS_RESERVE(source->arena, trace->events, event_count);
    for (uint32_t i = 0; i < blocks.count && buffer.status == ETS_OK; i++) {
        read_block(&in, ets_flat_table_at(blocks, i));
    }
    ETS_TRY(ets_flat_status(&buffer, source, "ETDump"));
    ETS_PUSH(source->arena, trace->tracks, (ets_track){.file = source->name});
    return ETS_OK;
}
