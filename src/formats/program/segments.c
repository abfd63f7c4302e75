#include "formats/program/segments.h"

enum {
    SEGMENT_OFFSET,
    SEGMENT_SIZE
};

ets_status ets_read_segments(const ets_source *source, const char *kind, ets_flat_vector stored,
                             uint64_t base, ets_blobs *segments) {
    uint64_t needed = 0;
    for (uint32_t i = 0; i < stored.count; i++) {
        ets_flat_table segment = ets_flat_table_at(stored, i);
        uint64_t size = ets_flat_u64(segment, SEGMENT_SIZE);
        uint64_t start = 0;
        uint64_t end = 0;
        if (size && (!base || __builtin_add_overflow(base, ets_flat_u64(segment, SEGMENT_OFFSET), &start) ||
                     __builtin_add_overflow(start, size, &end))) {
            ets_flat_fail(stored.buffer, ETS_DAMAGED, segment.position, "segment %u lies nowhere", i);
            return ETS_OK;
        }
        needed = ETS_MAX(needed, end);
        bool is_held = size && end <= source->bytes.size;
        ETS_PUSH(source->arena, *segments,
                 is_held ? (ets_bytes){source->bytes.data + start, (size_t)size} : (ets_bytes){0});
    }
    return needed > source->bytes.size ? ets_fail_as_cut(source, kind, needed) : ETS_OK;
}
