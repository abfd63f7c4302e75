#include "record/cursor.h"

#include <etscope/record.h>

#include "record/portable.h"

static uint32_t load_word(const uint8_t *bytes) {
#if ETS_HAS_FAST_LIBRARY
    if (((uintptr_t)bytes & 3) == 0) { /* The writer may be running, so one load where possible. */
        return __atomic_load_n((const ets_word *)bytes, __ATOMIC_ACQUIRE);
    }
#endif
    return bytes[0] | (uint32_t)bytes[1] << 8 | (uint32_t)bytes[2] << 16 | (uint32_t)bytes[3] << 24;
}

static bool chunk_is_at(const ets_chunk_walk *walk, size_t offset) {
    return offset <= walk->size && walk->size - offset >= sizeof(ets_chunk) &&
           load_word(walk->chunks + offset) == ETS_CHUNK_MAGIC;
}

static uint32_t sequence_at(const ets_chunk_walk *walk, size_t offset) {
    return load_word(walk->chunks + offset + offsetof(ets_chunk, sequence));
}

/* In a ring that has wrapped, every slot holds a chunk of this recording, so the oldest is the one that is
 * furthest behind the newest. */
static void find_oldest_chunk(ets_chunk_walk *walk, uint32_t ring_chunks) {
    uint32_t slots = 0, oldest_age = 0;
    for (size_t offset = 0; slots < ring_chunks && offset < walk->size; offset += walk->stride, slots++) {
        uint32_t age = chunk_is_at(walk, offset) ? walk->newest - sequence_at(walk, offset) : 0;
        if (age < ring_chunks && age > oldest_age) {
            oldest_age = age;
            walk->offset = offset;
        }
    }
    walk->broken = slots < ring_chunks;
    walk->ring_size = slots * walk->stride;
    walk->remaining = slots;
    walk->sequence = walk->newest - oldest_age;
    for (size_t offset = 0; oldest_age == 0 && offset < walk->ring_size; offset += walk->stride) {
        if (chunk_is_at(walk, offset) && sequence_at(walk, offset) == walk->newest) {
            walk->offset = offset;
        }
    }
}

void ets_chunk_walk_init(ets_chunk_walk *walk, const ets_journal_header *header, const void *chunks,
                         size_t size) {
    ets_clear_words(walk, sizeof *walk);
    walk->chunks = chunks;
    walk->size = size;
    walk->newest = header->sequence;
    if (header->layout == ETS_LAYOUT_RING) {
        walk->stride = header->chunk_size;
        find_oldest_chunk(walk, header->ring_chunks != 0 ? header->ring_chunks : header->sequence + 1);
    } else if (chunk_is_at(walk, 0)) {
        walk->sequence = sequence_at(walk, 0);
    }
}

/* `sequence` is the one that was checked. Read again, it could be that of the chunk which is replacing it. */
static void take_chunk(ets_chunk_walk *walk, ets_chunk_place *place, uint32_t sequence) {
    place->start = walk->chunks + walk->offset;
    place->sequence = sequence;
    place->fill = load_word(place->start + offsetof(ets_chunk, fill));
    place->size = ETS_FILL_BYTES(place->fill);
    size_t room = walk->size - walk->offset;
    room = (walk->stride != 0 && walk->stride < room ? walk->stride : room) - sizeof(ets_chunk);
    if (place->size > room) {
        place->size = (uint32_t)(room >> 3 << 3);
        walk->broken = true;
    }
    walk->sequence = place->sequence + 1;
    walk->finished = place->sequence == walk->newest;
}

/* A slot that is out of order is being reopened by the writer, or is damaged, and is passed over. */
static bool next_in_ring(ets_chunk_walk *walk, ets_chunk_place *place) {
    while (walk->remaining != 0) {
        walk->remaining--;
        bool found = chunk_is_at(walk, walk->offset);
        walk->broken |= !found;
        uint32_t sequence = found ? sequence_at(walk, walk->offset) : 0;
        found = found && walk->newest - sequence <= walk->newest - walk->sequence;
        if (found) {
            take_chunk(walk, place, sequence);
        }
        walk->offset += walk->stride;
        walk->offset = walk->offset < walk->ring_size ? walk->offset : 0;
        if (found) {
            return true;
        }
    }
    return false;
}

bool ets_chunk_walk_next(ets_chunk_walk *walk, ets_chunk_place *place) {
    if (walk->finished) {
        return false;
    }
    if (walk->stride != 0) {
        return next_in_ring(walk, place);
    }
    if (!chunk_is_at(walk, walk->offset) || sequence_at(walk, walk->offset) != walk->sequence) {
        walk->broken = true;
        return false;
    }
    take_chunk(walk, place, walk->sequence);
    walk->offset += sizeof(ets_chunk) + place->size;
    return true;
}

void ets_cursor_init(ets_cursor *cursor, const void *chunk, uint32_t size) {
    ets_copy_words(&cursor->position, &((const ets_chunk *)chunk)->position, sizeof cursor->position);
    cursor->next = (const uint8_t *)chunk + sizeof(ets_chunk);
    cursor->end = cursor->next + size;
    cursor->broken = false;
}

static bool decode_long_span(ets_position *position, ets_record *record) {
    const ets_span_record *span = record->body;
    size_t fixed = sizeof *span + sizeof(ets_span_tail);
    if (record->size >= fixed) {
        const ets_span_tail *tail = (const ets_span_tail *)(span + 1);
        uint32_t metadata_size = tail->metadata_size, name_size = tail->name_size;
        if ((uint64_t)metadata_size + name_size > record->size - fixed) {
            return false;
        }
        record->metadata = (const uint8_t *)(tail + 1);
        record->metadata_size = metadata_size;
        record->name = name_size == 0 ? NULL : (const char *)record->metadata + metadata_size;
        record->name_length = name_size - 1;
        record->flags = tail->flags;
    }
    record->identity = span->identity;
    record->chain = position->chain = span->chain;
    record->instruction = position->instruction = span->instruction;
    record->start = span->start;
    record->end = position->time = span->end;
    return true;
}

static void decode_run(ets_position *position, ets_record *record) {
    if (record->kind == ETS_KIND_RUN) {
        const ets_run_record *run = record->body;
        position->time = run->time;
        position->block = run->block;
        position->method = run->method;
        record->flags = run->flags;
        position->run_flags = (uint8_t)record->flags;
    } else {
        position->time += ((const ets_small_record *)record->body)->value;
        record->flags = position->run_flags;
        record->kind = ETS_KIND_RUN;
    }
    position->run++;
    position->chain = position->instruction = 0;
}

/* 0 marks a kind that this version does not know. */
static uint32_t least_record_size(uint32_t kind) {
    static const uint8_t sizes[ETS_KIND_COUNT] = {
        [ETS_KIND_SPAN] = sizeof(ets_span_record),
        [ETS_KIND_DELEGATE_NAME] = sizeof(ets_span_record),
        [ETS_KIND_DELEGATE_ID] = sizeof(ets_span_record),
        [ETS_KIND_RUN] = sizeof(ets_run_record),
        [ETS_KIND_RUN_AGAIN] = sizeof(ets_small_record),
        [ETS_KIND_BUNDLED_INPUT] = sizeof(ets_small_record),
        [ETS_KIND_ALLOCATOR] = sizeof(ets_small_record),
        [ETS_KIND_ALLOCATION] = sizeof(ets_allocation_record),
        [ETS_KIND_POOL_USE] = sizeof(ets_allocation_record),
        [ETS_KIND_LOG] = sizeof(ets_log_record),
        [ETS_KIND_ERROR] = sizeof(ets_error_record),
        [ETS_KIND_VALUE] = sizeof(ets_value_record) + sizeof(int64_t),
        [ETS_KIND_INPUTS] = sizeof(ets_small_record),
        [ETS_KIND_CUT] = sizeof(ets_small_record),
    };
    return kind < ETS_KIND_COUNT ? sizes[kind] : 0;
}

static bool value_is_whole(const ets_record *value) {
    ets_tensor_cursor tensors;
    ets_tensor_parts tensor;
    for (ets_tensor_cursor_init(&tensors, value); ets_tensor_cursor_next(&tensors, &tensor);) {
        if (tensor.fields.place == ETS_PLACE_MISSING) {
            return false;
        }
    }
    return true;
}

static bool decode_long_record(ets_position *position, ets_record *record) {
    if (record->kind < ETS_KIND_RUN) {
        if (!decode_long_span(position, record)) {
            return false;
        }
        position->spans++;
    } else if (record->kind <= ETS_KIND_RUN_AGAIN) {
        decode_run(position, record);
    }
    position->values += record->kind == ETS_KIND_VALUE && (!ETS_DUMPS_VALUES || value_is_whole(record));
    position->logs += record->kind == ETS_KIND_LOG;
    return true;
}

bool ets_cursor_next(ets_cursor *cursor, ets_record *record) {
    record->metadata = NULL;
    record->name = NULL;
    record->metadata_size = record->flags = 0;
    while (cursor->next != cursor->end) {
        const ets_small_record *words = record->body = cursor->next;
        uint32_t head = words->head;
        if ((head & ETS_SPAN_KIND_MASK) != 0) {
            record->kind = head & ETS_SPAN_KIND_MASK;
            record->size = sizeof *words;
            ets_decode_short_span(&cursor->position, head, words->value, record);
            cursor->position.spans++;
            cursor->next += sizeof *words;
            return true;
        }
        record->kind = ETS_RECORD_KIND(head);
        record->size = ETS_RECORD_SIZE(head);
        uint32_t least = least_record_size(record->kind);
        if (record->size == 0 || record->size < least ||
            record->size > (size_t)(cursor->end - cursor->next) ||
            (least != 0 && !decode_long_record(&cursor->position, record))) {
            cursor->broken = true;
            return false;
        }
        cursor->next += record->size;
        if (least != 0) {
            return true;
        }
    }
    return false;
}

void ets_tensor_cursor_init(ets_tensor_cursor *cursor, const ets_record *value) {
    const ets_value_record *fields = value->body;
    cursor->next = (const uint8_t *)(fields + 1);
    cursor->end = (const uint8_t *)fields + value->size;
    cursor->remaining = fields->tensor_count;
}

bool ets_tensor_cursor_next(ets_tensor_cursor *cursor, ets_tensor_parts *tensor) {
    size_t room = (size_t)(cursor->end - cursor->next);
    if (cursor->remaining == 0 || room < sizeof tensor->fields) {
        return false;
    }
    ets_copy_words(&tensor->fields, cursor->next, sizeof tensor->fields);
    size_t rank = tensor->fields.rank;
    uint64_t size = sizeof tensor->fields + rank * 16 + ETS_ALIGN_8((uint64_t)tensor->fields.payload_size);
    if (size > room) {
        return false;
    }
    tensor->sizes = (const ets_stored_int *)(cursor->next + sizeof tensor->fields);
    tensor->strides = tensor->sizes + rank;
    tensor->payload = tensor->strides + rank;
    cursor->next += size;
    cursor->remaining--;
    return true;
}

/* Reads a LEB128 number of up to 63 bits. */
static bool take_number(ets_input_cursor *cursor, int64_t *number) {
    uint64_t value = 0, weight = 1;
    for (int i = 0; i < 9 && cursor->next != cursor->end; i++, weight <<= 7) {
        uint8_t byte = *cursor->next++;
        value += (byte & 0x7fU) * weight;
        if (byte < 0x80) {
            *number = (int64_t)value;
            return true;
        }
    }
    cursor->next = cursor->end;
    return false;
}

void ets_input_cursor_init(ets_input_cursor *cursor, const ets_record *inputs) {
    cursor->next = (const uint8_t *)inputs->body + sizeof(ets_word);
    cursor->end = (const uint8_t *)inputs->body + inputs->size;
    cursor->rank = ETS_NOT_A_TENSOR;
    cursor->position = take_number(cursor, &cursor->position) ? cursor->position - 1 : ETS_NO_POSITION;
}

bool ets_input_cursor_next(ets_input_cursor *cursor) {
    int64_t tag;
    if (!take_number(cursor, &tag) || tag == ETS_INPUT_END) {
        return false;
    }
    if (tag < ETS_INPUT_TENSOR) {
        cursor->rank = tag == ETS_INPUT_SAME ? cursor->rank : ETS_NOT_A_TENSOR;
        return true;
    }
    int64_t rank = tag - (tag < ETS_INPUT_ONES ? ETS_INPUT_TENSOR : ETS_INPUT_ONES);
    if (rank > ETS_MAX_INPUT_RANK) {
        return false;
    }
    cursor->rank = (int32_t)rank;
    for (int32_t i = 0; i < cursor->rank; i++) {
        cursor->sizes[i] = 1;
        if (tag < ETS_INPUT_ONES && !take_number(cursor, &cursor->sizes[i])) {
            return false;
        }
    }
    return true;
}

void ets_attribute_cursor_init(ets_attribute_cursor *cursor, const void *names, size_t names_used) {
    cursor->next = names;
    cursor->end = cursor->next + (names_used & ~(size_t)3);
}

static size_t length_before(const char *text, const char *end) {
    const volatile char *next = text;
    while (next < end && *next != '\0') {
        next++;
    }
    return (size_t)(next - text);
}

bool ets_attribute_cursor_next(ets_attribute_cursor *cursor, ets_attribute *attribute) {
    while ((size_t)(cursor->end - cursor->next) >= sizeof(ets_attribute_entry)) {
        const uint8_t *entry = cursor->next;
        size_t length = load_word(entry);
        if (length >= (size_t)(cursor->end - entry) - sizeof(ets_word)) {
            return false;
        }
        cursor->next += ETS_NAME_ENTRY_SIZE(length);
        if (length < sizeof(ets_word) || load_word(entry + sizeof(ets_word)) != ETS_ATTRIBUTE_LIVE) {
            continue;
        }
        const char *end = (const char *)entry + sizeof(ets_word) + length;
        attribute->key = (const char *)entry + sizeof(ets_attribute_entry);
        attribute->key_length = length_before(attribute->key, end);
        attribute->value = attribute->key + attribute->key_length + 1;
        attribute->value_length = length_before(attribute->value, end);
        if (attribute->key_length != 0 && attribute->value + attribute->value_length < end) {
            return true;
        }
    }
    return false;
}
