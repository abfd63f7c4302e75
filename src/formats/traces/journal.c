/* A journal as it lies in memory or in a file: found anywhere among the bytes, and perhaps still growing. */
#include "formats/traces/journal.h"

#include <etscope/record.h>

#include <string.h>

#include "formats/traces/journal_stream.h"

static const uint32_t journal_magic[2] = {ETS_JOURNAL_MAGIC_0, ETS_JOURNAL_MAGIC_1};
static const uint32_t chunk_magic = ETS_CHUNK_MAGIC;

size_t ets_journal_next_magic(ets_bytes bytes, size_t from) {
    while (from < bytes.size) {
        /* The two magic numbers begin with the same three bytes. */
        const uint8_t *found = memchr(bytes.data + from, *(const uint8_t *)journal_magic, bytes.size - from);
        from = found == NULL ? bytes.size : (size_t)(found - bytes.data);
        if (ets_bytes_have(bytes, from, journal_magic, 4) || ets_bytes_have(bytes, from, &chunk_magic, 4)) {
            return from;
        }
        from++;
    }
    return bytes.size;
}

bool ets_journal_header_at(ets_bytes bytes, size_t offset, ets_journal_header *header) {
    if (!ets_bytes_have(bytes, offset, journal_magic, sizeof journal_magic) ||
        bytes.size - offset < sizeof *header) {
        return false;
    }
    memcpy(header, bytes.data + offset, sizeof *header);
    return header->version == ETS_JOURNAL_VERSION && header->size >= sizeof *header &&
           header->layout <= ETS_LAYOUT_PACKET && header->chunk_size >= sizeof(ets_chunk) &&
           (uint64_t)header->size + header->names_used <= header->stack_offset &&
           header->stack_offset <= header->chunks_offset &&
           header->chunks_offset - header->stack_offset <= ETS_MAX_DEPTH * sizeof(ets_open_span);
}

/* An image is a whole journal as it lay in memory, as opposed to a stream's packets. A dump of memory may
 * also hold stray copies of a header, so a header counts only if a chunk follows it. */
static bool image_at(ets_bytes bytes, size_t offset, ets_journal_header *header) {
    return ets_journal_header_at(bytes, offset, header) && header->layout != ETS_LAYOUT_PACKET &&
           header->chunks_offset <= bytes.size - offset &&
           ets_bytes_have(bytes, offset + header->chunks_offset, &chunk_magic, sizeof chunk_magic);
}

bool ets_is_journal(ets_bytes bytes) {
    if (ets_bytes_have(bytes, 0, journal_magic, 4) || ets_bytes_have(bytes, 0, &chunk_magic, 4)) {
        return true;
    }
    for (size_t at = ets_journal_next_magic(bytes, 0); at < bytes.size;
         at = ets_journal_next_magic(bytes, at + 1)) {
        ets_journal_header header;
        if (image_at(bytes, at, &header) ||
            (ets_journal_header_at(bytes, at, &header) && header.layout == ETS_LAYOUT_PACKET)) {
            return true;
        }
    }
    return false;
}

typedef ETS_LIST(ets_chunk_place) chunk_list;

/* A running writer may overwrite a ring's chunk at any time, but changes its sequence number first. */
static bool copy_from_ring(ets_arena *arena, ets_chunk_place *chunk) {
    size_t size = sizeof(ets_chunk) + chunk->size;
    const uint8_t *live = chunk->start;
    chunk->start = memcpy(ets_allocate(arena, size, 1), live, size);
    __atomic_thread_fence(__ATOMIC_ACQUIRE);
    return memcmp(live + offsetof(ets_chunk, sequence), &chunk->sequence, sizeof chunk->sequence) == 0;
}

/* Returns the offset just past the journal. */
static size_t read_image(const ets_source *source, ets_trace *trace, size_t offset,
                         ets_journal_header *header) {
    const uint8_t *start = source->bytes.data + offset, *chunks_start = start + header->chunks_offset;
    size_t room = source->bytes.size - offset - header->chunks_offset, extent = 0;
    chunk_list chunks = {0};
    ets_chunk_walk walk;
    ets_chunk_place chunk;
    for (ets_chunk_walk_init(&walk, header, chunks_start, room); ets_chunk_walk_next(&walk, &chunk);) {
        extent = (size_t)(chunk.start - chunks_start) + sizeof(ets_chunk) + chunk.size;
        bool may_change = header->layout == ETS_LAYOUT_RING && !(header->flags & ETS_JOURNAL_CLOSED);
        if (!may_change || copy_from_ring(source->arena, &chunk)) {
            ETS_PUSH(source->arena, chunks, chunk);
        }
        ets_release_pages(source->mapping, (ets_bytes){chunk.start, sizeof(ets_chunk) + chunk.size});
    }
    /* A running writer adds a name before any record that uses it, so the count is taken again. */
    ets_journal_header later;
    if (ets_journal_header_at(source->bytes, offset, &later) &&
        later.names_used <= header->stack_offset - header->size) {
        header->names_used = later.names_used;
    }
    ets_journal_builder builder;
    ets_journal_builder_begin(&builder, source, trace, header, start + header->size);
    /* Closing the journal cuts off the room that it did not use. */
    ETS_LAST(trace->tracks).growth.extent = offset + header->chunks_offset + extent;
    for (size_t i = 0; i < chunks.count; i++) {
        ets_journal_builder_add(&builder, &chunks.items[i]);
    }
    ets_bytes stack = {start + header->stack_offset, header->chunks_offset - header->stack_offset};
    ets_journal_builder_end(&builder, stack,
                            walk.finished && builder.has_chunk && !(walk.broken && builder.after_gap));
    size_t end = offset + header->chunks_offset + ETS_MIN(room, ETS_MAX(extent, walk.ring_size));
    if (walk.broken) {
        ETS_WARN(source, "%s: cut short or damaged by byte %zu; what is whole was read", source->name, end);
    }
    return end;
}

/* For a file that begins with the magic number but holds no readable journal, this says why. */
static ets_status refuse_journal(const ets_source *source) {
    ets_journal_header header = {0};
    size_t size = source->bytes.size;
    memcpy(&header, source->bytes.data, ETS_MIN(size, sizeof header));
    if (size >= offsetof(ets_journal_header, size) && header.magic[1] == ETS_JOURNAL_MAGIC_1 &&
        header.version != ETS_JOURNAL_VERSION) {
        return ets_fail_at(source->error, ETS_UNSUPPORTED, offsetof(ets_journal_header, version),
                           "%s: a journal of format version %u, but this etscope reads version %d",
                           source->name, header.version, ETS_JOURNAL_VERSION);
    }
    bool is_sound = ets_journal_header_at(source->bytes, 0, &header);
    if (size < sizeof header || (is_sound && size < header.chunks_offset + sizeof(ets_chunk))) {
        return ets_fail_at(source->error, ETS_DAMAGED, size,
                           "%s: cut short at byte %zu, before the first event", source->name, size);
    }
    size_t fault = is_sound ? header.chunks_offset : 0;
    return ets_fail_at(source->error, ETS_DAMAGED, fault, "%s: the journal's %s is damaged, at byte %zu",
                       source->name, is_sound ? "first chunk" : "header", fault);
}

ets_status ets_read_journal(const ets_source *source, ets_trace *trace) {
    ets_bytes bytes = source->bytes;
    bool has_image = false, has_packet = false;
    for (size_t at = ets_journal_next_magic(bytes, 0); at < bytes.size;
         at = ets_journal_next_magic(bytes, at)) {
        ets_journal_header header;
        bool is_header = ets_journal_header_at(bytes, at, &header);
        has_packet |= is_header && header.layout == ETS_LAYOUT_PACKET;
        if (is_header && image_at(bytes, at, &header) &&
            bytes.size - at - header.chunks_offset >= sizeof(ets_chunk)) {
            has_image = true;
            at = read_image(source, trace, at, &header);
        } else {
            at++;
        }
    }
    if (has_image) {
        return ETS_OK;
    }
    return has_packet || !ets_bytes_have(bytes, 0, journal_magic, 4) ? ets_read_journal_stream(source, trace)
                                                                     : refuse_journal(source);
}
