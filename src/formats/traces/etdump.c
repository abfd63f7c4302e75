#include "formats/traces/etdump.h"

#include <inttypes.h>

#include "formats/containers/flat_shape.h"
#include "formats/traces/block_reader.h"
#include "formats/traces/etdump_notes.h"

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

/* How many events ahead to prefetch. A dump is written back to front, which the processor's own prefetcher
 * follows poorly. */
enum {
    PREFETCH_DISTANCE = 24
};

typedef struct reader {
    ets_block_decoder *decoder;
    const ets_track *track;
} reader;

static const ets_event blank_event = {
    .name = ETS_NONE, .delegate_name = ETS_NONE, .chain = -1, .delegate_id = -1};

static bool has_size_prefix(ets_bytes bytes) {
    return ets_flat_has_identifier(bytes, 8, "ED00");
}

bool ets_is_etdump(ets_bytes bytes) {
    return has_size_prefix(bytes) || ets_flat_has_identifier(bytes, 4, "ED00");
}

/* Compares the name with `guess` before it looks it up, since that takes a third of the time. The guess may
 * be ETS_NONE. */
ETS_FLAT_INLINE ets_name_id read_likely_name(const reader *in, ets_flat_table table, uint32_t slot,
                                             ets_name_id guess) {
    ets_bytes name = ets_flat_bytes(table, slot);
    if (!name.data) {
        return ETS_NONE;
    }
    const ets_key *key = guess == ETS_NONE ? NULL : &in->decoder->trace->names.list.items[guess];
    if (key && key->size == name.size && memcmp(key->text, name.data, name.size) == 0) {
        return guess;
    }
    return ets_decode_name(in->decoder, name.data, name.size);
}

static ets_name_id read_name(const reader *in, ets_flat_table table, uint32_t slot) {
    return read_likely_name(in, table, slot, ETS_NONE);
}

/* `event` comes in with the names that the span is likely to have. */
ETS_FLAT_INLINE void read_span(const reader *in, ets_flat_table span, ets_event *event) {
    event->start = ets_flat_u64(span, SPAN_START);
    event->end = ets_flat_u64(span, SPAN_END);
    event->name = read_likely_name(in, span, SPAN_NAME, event->name);
    event->delegate_name = read_likely_name(in, span, SPAN_DELEGATE_NAME, event->delegate_name);
    event->chain = ets_flat_i32(span, SPAN_CHAIN, 0);
    event->instruction = ets_flat_i32(span, SPAN_INSTRUCTION, -1);
    event->delegate_id = ets_flat_i32(span, SPAN_DELEGATE_ID, -1);
    event->type = ETS_EVENT_SPAN;
    event->flags = 0;
    ets_bytes metadata = ets_flat_bytes(span, SPAN_METADATA);
    event->metadata = metadata.size ? ETS_COPY(in->decoder->details, &metadata) : NULL;
}

static ets_event read_allocation(const reader *in, ets_flat_table stored) {
    const ets_block_decoder *decoder = in->decoder;
    int32_t allocator = ets_flat_i32(stored, ALLOCATION_ALLOCATOR, 0);
    bool is_named = allocator > 0 && (size_t)allocator <= decoder->allocators.count;
    ets_trace_allocation allocation = {
        .allocator = allocator,
        .allocator_name = is_named ? decoder->allocators.items[allocator - 1] : ETS_NONE,
        .size = ets_flat_u64(stored, ALLOCATION_SIZE),
    };
    ets_event event = blank_event;
    event.type = ETS_EVENT_ALLOCATION;
    event.allocation = ETS_COPY(decoder->details, &allocation);
    return event;
}

static ets_trace_tensor read_tensor(const reader *in, ets_flat_table stored) {
    ets_arena *arena = in->decoder->details;
    ets_trace_tensor tensor = {
        .shape = ets_flat_shape(arena, stored, TENSOR_SIZES, 8),
        .offset = (int64_t)ets_flat_u64(stored, TENSOR_OFFSET),
    };
    /* An empty tensor has the offset -1 too, but nothing of it is lost. */
    bool is_lost = tensor.offset < 0 && ets_shape_elements(&tensor.shape) > 0;
    tensor.state = is_lost ? ETS_TENSOR_DROPPED : ETS_TENSOR_EXTERNAL;
    /* A debug buffer from a console log has no file of its own, so its bytes go to the tensors. */
    tensor.data = ets_tensor_bytes(&tensor.shape, in->track->debug_buffer, tensor.offset);
    tensor.state = tensor.data.data ? ETS_TENSOR_STORED : tensor.state;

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

static void read_tensor_list(const reader *in, ets_flat_table list, ets_trace_value *value) {
    ets_flat_vector stored = ets_flat_tables(list, 0);
    ets_trace_tensor *tensors = ETS_NEW(in->decoder->details, ets_trace_tensor, stored.count);
    for (uint32_t i = 0; i < stored.count; i++) {
        tensors[i] = read_tensor(in, ets_flat_table_at(stored, i));
    }
    value->tensors = tensors;
    value->tensor_count = stored.count;
}

static ets_trace_value read_value(const reader *in, ets_flat_table stored) {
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
        ets_trace_tensor *tensor = ETS_NEW(in->decoder->details, ets_trace_tensor, 1);
        *tensor = read_tensor(in, content);
        value.tensors = tensor;
        value.tensor_count = 1;
        break;
    }
    default:
        read_tensor_list(in, content, &value);
    }
    return value;
}

static ets_event read_debug_event(const reader *in, ets_flat_table stored) {
    ets_trace_value value = read_value(in, ets_flat_child(stored, DEBUG_VALUE));
    ets_event event = blank_event;
    event.type = ETS_EVENT_VALUE;
    event.value = ETS_COPY(in->decoder->details, &value);
    event.name = read_name(in, stored, DEBUG_NAME);
    event.delegate_name = read_name(in, stored, DEBUG_DELEGATE_NAME);
    event.chain = (int32_t)ets_flat_u64(stored, DEBUG_CHAIN);
    event.instruction = ets_flat_i32(stored, DEBUG_INSTRUCTION, -1);
    event.delegate_id = ets_flat_i32(stored, DEBUG_DELEGATE_ID, -1);
    return event;
}

static ets_event read_other_event(const reader *in, ets_flat_table stored) {
    if (ets_flat_has(stored, EVENT_ALLOCATION)) {
        return read_allocation(in, ets_flat_child(stored, EVENT_ALLOCATION));
    }
    if (!ets_flat_has(stored, EVENT_DEBUG)) {
        ets_flat_fail(stored.buffer, ETS_DAMAGED, stored.position, "an event is of no known kind");
    }
    return read_debug_event(in, ets_flat_child(stored, EVENT_DEBUG));
}

/* The hot loop. Runs repeat, so each span is likely to have the names of the event that it overwrites. */
static void read_events(const reader *in, ets_flat_vector stored_events) {
    ets_block_decoder *decoder = in->decoder;
    ETS_RESERVE(decoder->arena, decoder->events, stored_events.count);
    for (uint32_t i = 0; i < stored_events.count && stored_events.buffer->status == ETS_OK; i++) {
        ets_flat_prefetch(stored_events, i + PREFETCH_DISTANCE);
        ets_flat_table stored = ets_flat_table_at(stored_events, i);
        ets_event *event = &decoder->events.items[decoder->events.count];
        if (decoder->events.count++ >= decoder->earlier_count) {
            *event = blank_event;
        }
        if (ets_flat_has(stored, EVENT_SPAN)) {
            read_span(in, ets_flat_child(stored, EVENT_SPAN), event);
        } else {
            *event = read_other_event(in, stored);
        }
    }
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
    ets_flat_vector allocators = ets_flat_tables(stored, BLOCK_ALLOCATORS);
    /* ExecuTorch 0.1 has the same identifier and version, but keeps events where allocators now are. */
    if (allocators.count && holds_events(allocators)) {
        ets_flat_fail(stored.buffer, ETS_UNSUPPORTED, stored.position,
                      "it has the layout of ExecuTorch 0.1; record it again with 0.2 or later");
    }
    for (uint32_t i = 0; i < allocators.count; i++) {
        ets_name_id name = read_name(in, ets_flat_table_at(allocators, i), 0);
        ETS_PUSH(in->decoder->arena, in->decoder->allocators, name);
    }
    read_events(in, ets_flat_tables(stored, BLOCK_EVENTS));
    ets_release_when_far(in->track->mapping, &in->decoder->unreleased,
                         in->track->dump.data + stored.position);
}

static ets_flat_table open_dump(ets_flatbuffer *buffer, ets_bytes dump) {
    bool is_whole = has_size_prefix(dump);
    ets_flat_table root = ets_flat_open(buffer, dump, is_whole ? 4 : 0);
    buffer->is_whole = is_whole;
    return root;
}

/* An empty table if the file has been overwritten, and no longer has the block. */
static ets_flat_table find_block(ets_flatbuffer *buffer, const ets_track *track, const ets_block *block) {
    return ets_flat_table_at(ets_flat_tables(open_dump(buffer, track->dump), DUMP_BLOCKS),
                             block->place.number);
}

static void decode_block(ets_block_decoder *decoder, const ets_track *track, const ets_block *block) {
    ets_flatbuffer buffer;
    read_block(&(reader){decoder, track}, find_block(&buffer, track, block));
}

static void decode_ticks(ets_block_decoder *decoder, const ets_track *track, const ets_block *block) {
    ets_flatbuffer buffer;
    ets_flat_table stored = find_block(&buffer, track, block);
    ets_flat_vector events = ets_flat_tables(stored, BLOCK_EVENTS);
    ETS_RESERVE(decoder->arena, decoder->ticks, events.count);
    for (uint32_t i = 0; i < events.count; i++) {
        ets_flat_prefetch(events, i + PREFETCH_DISTANCE);
        ets_flat_table span = ets_flat_child(ets_flat_table_at(events, i), EVENT_SPAN);
        decoder->ticks.items[decoder->ticks.count++] =
            (ets_span_ticks){ets_flat_u64(span, SPAN_START), ets_flat_u64(span, SPAN_END)};
    }
    ets_release_when_far(track->mapping, &decoder->unreleased, track->dump.data + stored.position);
}

static void index_blocks(const ets_source *source, ets_trace *trace, const ets_track *track,
                         ets_flat_vector blocks) {
    ets_block_decoder decoder = ets_open_indexing_decoder(source, trace);
    reader in = {&decoder, track};
    for (uint32_t i = 0; i < blocks.count && blocks.buffer->status == ETS_OK; i++) {
        ets_flat_table stored = ets_flat_table_at(blocks, i);
        ets_block block = {
            .place.number = i,
            .name = read_name(&in, stored, BLOCK_NAME),
            .method = ETS_NONE,
            .track = (uint32_t)trace->tracks.count,
            .flags = ets_flat_has(stored, BLOCK_EVENTS) ? 0 : ETS_BLOCK_NO_EVENTS,
            .bundled_input = ets_flat_i32(stored, BLOCK_BUNDLED_INPUT, -1),
            .sizes = ETS_NONE,
            .position = -1,
        };
        read_block(&in, stored);
        ets_index_block(&decoder, block, (double)i / blocks.count);
    }
    ets_arena_close(decoder.arena);
}

ets_status ets_read_etdump(const ets_source *source, ets_trace *trace) {
    ets_bytes bytes = source->bytes;
    if (!ets_is_etdump(bytes)) {
        return ets_fail(source->error, ETS_UNSUPPORTED, "%s: not an ETDump", source->name);
    }
    if (has_size_prefix(bytes)) {
        uint64_t size = 4 + ets_load_little(bytes.data, 4);
        if (size > bytes.size) {
            return ets_fail_as_cut(source, "ETDump", size);
        }
        bytes.size = (size_t)size; /* A second dump from a static buffer has the first one after it. */
    }

    ets_flatbuffer buffer;
    ets_flat_table root = open_dump(&buffer, bytes);
    uint32_t version = ets_flat_u32(root, DUMP_VERSION);
    if (version != 0) {
        ets_flat_fail(&buffer, ETS_UNSUPPORTED, root.position, "its version is %u, not 0", version);
    }
    ets_flat_vector blocks = ets_flat_tables(root, DUMP_BLOCKS);
    if (holds_events(blocks)) {
        ets_flat_fail(&buffer, ETS_DAMAGED, blocks.position,
                      "it has events where its runs should be, as ETDumpGen leaves it after failing to log a "
                      "half or bfloat16 tensor");
    }
    ets_track track = {.file = source->name,
                       .decode = decode_block,
                       .decode_ticks = decode_ticks,
                       .mapping = source->mapping,
                       .dump = bytes};
    size_t first_block = trace->blocks.count;
    index_blocks(source, trace, &track, blocks);
    ETS_TRY(ets_flat_status(&buffer, source, "ETDump"));
    ETS_PUSH(source->arena, trace->tracks, track);
    ets_read_etdump_notes(source, trace, first_block);
    return ETS_OK;
}
