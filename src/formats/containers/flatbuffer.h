/* The one cursor over FlatBuffers. These hold for any bytes:
 *
 *  - Nothing outside the buffer is read, and nothing need be aligned.
 *  - What is absent or faulty reads as empty: a table with no fields, a vector with no items, a scalar's
 *    default. So a reader runs straight through, and calls ets_flat_status once at the end.
 *  - The first fault is kept. After it, every table and vector that is opened is empty.
 *  - Each table, vector and string that is opened is paid for from a budget in proportion to the buffer's
 *    size, so sharing them cannot make a small file cause large work.
 *
 * A slot is a field's number in its table, from 0. A union takes two: its type, then its table. */
#ifndef ETS_FORMATS_CONTAINERS_FLATBUFFER_H
#define ETS_FORMATS_CONTAINERS_FLATBUFFER_H

#include <string.h>

#include "formats/source.h"

/* A reader may open this many times the buffer's bytes, and the allowance on top. */
enum {
    ETS_FLAT_BUDGET_FACTOR = 4,
    ETS_FLAT_BUDGET_ALLOWANCE = 1 << 20,
    ETS_FLAT_TABLE_COST = 8,
};

typedef struct ets_flatbuffer {
    ets_bytes bytes;
    uint64_t budget;
    bool is_whole;     /* The file's stated size was checked, so no message suggests that it was cut. */
    ets_status status; /* Of the first fault. */
    size_t fault_position;
    char fault[160];
} ets_flatbuffer;

typedef struct ets_flat_table {
    ets_flatbuffer *buffer;
    size_t position;      /* 0 if the table is absent. */
    const uint8_t *slots; /* Its vtable's offsets. */
    uint32_t slot_count;
} ets_flat_table;

typedef struct ets_flat_vector {
    ets_flatbuffer *buffer;
    size_t position; /* Of the first item; 0 if the vector is absent. */
    uint32_t count;
    uint32_t item_size;
} ets_flat_vector;

/* Starts `buffer` and gives its root. The root's offset is at byte `start`: 4 after a size prefix, else 0. */
ets_flat_table ets_flat_open(ets_flatbuffer *buffer, ets_bytes bytes, size_t start);

/* Whether the four characters of `identifier` are at `position`. A '#' matches any digit. */
bool ets_flat_has_identifier(ets_bytes bytes, size_t position, const char *identifier);

/* Records a reader's own fault, unless there is one already. */
ETS_PRINTF(4)
__attribute__((cold)) void ets_flat_fail(ets_flatbuffer *buffer, ets_status status, size_t position,
                                         const char *format, ...);

/* ETS_OK, or the first fault, reported through `source`. `kind` is what the buffer is: "ETDump". */
ets_status ets_flat_status(const ets_flatbuffer *buffer, const ets_source *source, const char *kind);

/* A string as a copy in `arena`; "" if it is absent. */
const char *ets_flat_text(ets_arena *arena, ets_flat_table table, uint32_t slot);

/* For the functions below. */
__attribute__((cold)) void ets_flat_fail_bounds(ets_flatbuffer *buffer, size_t position);
__attribute__((cold)) void ets_flat_fail_budget(ets_flatbuffer *buffer, size_t position);

#define ETS_FLAT_INLINE static inline __attribute__((always_inline))

/* Takes `cost` bytes from the budget. A reader calls it itself for data that the file shares by index, since
 * that is not opened again for each use. */
ETS_FLAT_INLINE bool ets_flat_spend(ets_flatbuffer *buffer, uint64_t cost, size_t position) {
    if (cost >= buffer->budget) {
        ets_flat_fail_budget(buffer, position);
        return false;
    }
    buffer->budget -= cost;
    return true;
}

/* Whether `size` bytes at `position` are inside the buffer. If not, it records a fault at `referrer`. */
ETS_FLAT_INLINE bool ets_flat_holds(ets_flatbuffer *buffer, uint64_t position, uint64_t size,
                                    size_t referrer) {
    if (position + size > buffer->bytes.size) {
        ets_flat_fail_bounds(buffer, referrer);
        return false;
    }
    return true;
}

ETS_FLAT_INLINE bool ets_flat_has(ets_flat_table table, uint32_t slot) {
    return slot < table.slot_count && ets_load_little(table.slots + 2 * (size_t)slot, 2);
}

/* Where a field of `size` bytes is, or 0. */
ETS_FLAT_INLINE size_t ets_flat_field(ets_flat_table table, uint32_t slot, size_t size) {
    if (!ets_flat_has(table, slot)) {
        return 0;
    }
    uint64_t position = table.position + ets_load_little(table.slots + 2 * (size_t)slot, 2);
    return ets_flat_holds(table.buffer, position, size, table.position) ? (size_t)position : 0;
}

/* The table that the offset at `referrer` points to. */
ETS_FLAT_INLINE ets_flat_table ets_flat_follow(ets_flatbuffer *buffer, size_t referrer) {
    const uint8_t *data = buffer->bytes.data;
    ets_flat_table absent = {.buffer = buffer};
    uint64_t position = referrer + ets_load_little(data + referrer, 4);
    if (!ets_flat_holds(buffer, position, 4, referrer)) {
        return absent;
    }
    int64_t vtable = (int64_t)position - (int32_t)ets_load_little(data + position, 4);
    if (!ets_flat_holds(buffer, vtable < 0 ? buffer->bytes.size : (uint64_t)vtable, 4, (size_t)position)) {
        return absent;
    }
    uint32_t vtable_size = (uint32_t)ets_load_little(data + vtable, 2);
    if (vtable_size < 4 || position == referrer) {
        ets_flat_fail(buffer, ETS_DAMAGED, referrer, "an offset does not lead to a table");
        return absent;
    }
    if (!ets_flat_holds(buffer, (uint64_t)vtable, vtable_size, (size_t)position) ||
        !ets_flat_spend(buffer, ETS_FLAT_TABLE_COST, referrer)) {
        return absent;
    }
    return (ets_flat_table){buffer, (size_t)position, data + vtable + 4, vtable_size / 2 - 2};
}

/* ---- The fields of a table ---- */

ETS_FLAT_INLINE uint64_t ets_flat_scalar(ets_flat_table table, uint32_t slot, size_t size, uint64_t absent) {
    size_t position = ets_flat_field(table, slot, size);
    return position ? ets_load_little(table.buffer->bytes.data + position, size) : absent;
}

ETS_FLAT_INLINE uint8_t ets_flat_u8(ets_flat_table table, uint32_t slot) {
    return (uint8_t)ets_flat_scalar(table, slot, 1, 0);
}

ETS_FLAT_INLINE uint16_t ets_flat_u16(ets_flat_table table, uint32_t slot) {
    return (uint16_t)ets_flat_scalar(table, slot, 2, 0);
}

ETS_FLAT_INLINE uint32_t ets_flat_u32(ets_flat_table table, uint32_t slot) {
    return (uint32_t)ets_flat_scalar(table, slot, 4, 0);
}

ETS_FLAT_INLINE uint64_t ets_flat_u64(ets_flat_table table, uint32_t slot) {
    return ets_flat_scalar(table, slot, 8, 0);
}

ETS_FLAT_INLINE int32_t ets_flat_i32(ets_flat_table table, uint32_t slot, int32_t absent) {
    return (int32_t)ets_flat_scalar(table, slot, 4, (uint32_t)absent);
}

ETS_FLAT_INLINE float ets_flat_float(ets_flat_table table, uint32_t slot) {
    uint32_t bits = ets_flat_u32(table, slot);
    float value = 0;
    memcpy(&value, &bits, sizeof value);
    return value;
}

ETS_FLAT_INLINE double ets_flat_double(ets_flat_table table, uint32_t slot) {
    uint64_t bits = ets_flat_u64(table, slot);
    double value = 0;
    memcpy(&value, &bits, sizeof value);
    return value;
}

ETS_FLAT_INLINE ets_flat_table ets_flat_child(ets_flat_table table, uint32_t slot) {
    size_t field = ets_flat_field(table, slot, 4);
    return field ? ets_flat_follow(table.buffer, field) : (ets_flat_table){.buffer = table.buffer};
}

/* A vector of scalars, each of `item_size` bytes. */
ETS_FLAT_INLINE ets_flat_vector ets_flat_scalars(ets_flat_table table, uint32_t slot, uint32_t item_size) {
    ets_flatbuffer *buffer = table.buffer;
    ets_flat_vector absent = {.buffer = buffer, .item_size = item_size};
    size_t field = ets_flat_field(table, slot, 4);
    if (!field) {
        return absent;
    }
    uint64_t position = field + ets_load_little(buffer->bytes.data + field, 4);
    if (!ets_flat_holds(buffer, position, 4, field)) {
        return absent;
    }
    uint64_t count = ets_load_little(buffer->bytes.data + position, 4);
    if (!ets_flat_holds(buffer, position + 4, count * item_size, (size_t)position) ||
        !ets_flat_spend(buffer, count * item_size, field)) {
        return absent;
    }
    return (ets_flat_vector){buffer, (size_t)position + 4, (uint32_t)count, item_size};
}

ETS_FLAT_INLINE ets_flat_vector ets_flat_tables(ets_flat_table table, uint32_t slot) {
    return ets_flat_scalars(table, slot, 4);
}

/* A string or a vector of bytes, in place. `data` is NULL if it is absent. */
ETS_FLAT_INLINE ets_bytes ets_flat_bytes(ets_flat_table table, uint32_t slot) {
    ets_flat_vector vector = ets_flat_scalars(table, slot, 1);
    return (ets_bytes){vector.position ? table.buffer->bytes.data + vector.position : NULL, vector.count};
}

/* ---- The items of a vector. An index past the end is a fault. ---- */

ETS_FLAT_INLINE size_t ets_flat_item(ets_flat_vector vector, size_t index) {
    if (index >= vector.count) {
        ets_flat_fail(vector.buffer, ETS_DAMAGED, vector.position, "an index is out of range");
        return 0;
    }
    return vector.position + index * vector.item_size;
}

ETS_FLAT_INLINE ets_flat_table ets_flat_table_at(ets_flat_vector tables, size_t index) {
    size_t item = ets_flat_item(tables, index);
    return item ? ets_flat_follow(tables.buffer, item) : (ets_flat_table){.buffer = tables.buffer};
}

/* A hint that the table at `index`, if there is one, is about to be read. */
ETS_FLAT_INLINE void ets_flat_prefetch(ets_flat_vector tables, size_t index) {
    if (index < tables.count) {
        ets_bytes bytes = tables.buffer->bytes;
        size_t item = tables.position + index * 4;
        uint64_t position = item + ets_load_little(bytes.data + item, 4);
        __builtin_prefetch(bytes.data + ETS_MIN(position, bytes.size));
    }
}

ETS_FLAT_INLINE uint64_t ets_flat_unsigned_at(ets_flat_vector scalars, size_t index) {
    size_t item = ets_flat_item(scalars, index);
    return item ? ets_load_little(scalars.buffer->bytes.data + item, scalars.item_size) : 0;
}

ETS_FLAT_INLINE int64_t ets_flat_signed_at(ets_flat_vector scalars, size_t index) {
    uint64_t sign = (uint64_t)1 << (8 * scalars.item_size - 1);
    return (int64_t)((ets_flat_unsigned_at(scalars, index) ^ sign) - sign);
}

#endif
