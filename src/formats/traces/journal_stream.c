/* A streamed journal: headers and chunks, each with a checksum, among whatever else the line carried. */
#include "formats/traces/journal_stream.h"

#include <string.h>

/* A damaged packet may claim all the rest of the file, and each claim costs a checksum. So the bytes that
 * fail their checksums may total only this many times the file's size. */
enum {
    MAX_WASTED_PASSES = 16
};

/* The packets of one recording. A device that restarts begins another. */
typedef struct recording {
    ETS_LIST(ets_chunk_place) chunks;
    ets_journal_header header; /* The latest, which has the most names. */
    const uint8_t *header_at;
    uint32_t last_check;
} recording;

typedef struct stream {
    const ets_source *source;
    ets_trace *trace;
    recording current;
    size_t recordings;
    size_t orphans; /* Chunks of recordings whose header never came. */
    size_t packets_end;
    uint64_t wasted;
} stream;

static bool checksum_holds(stream *reader, size_t offset, size_t check_at, size_t size) {
    if (size > reader->source->bytes.size - offset) {
        return false;
    }
    const uint8_t *packet = reader->source->bytes.data + offset;
    uint32_t check = 1;
    for (size_t i = check_at + 4; i + 4 <= size; i += 4) {
        check = ets_check_word(check, (uint32_t)ets_load_little(packet + i, 4));
    }
    bool holds = check == (uint32_t)ets_load_little(packet + check_at, 4);
    reader->wasted += holds ? 0 : size;
    return holds;
}

static void finish_recording(stream *reader) {
    recording *current = &reader->current;
    const ets_journal_header *header = &current->header;
    if (current->header_at == NULL) {
        reader->orphans += current->chunks.count;
    } else {
        ets_journal_builder builder;
        ets_journal_builder_begin(&builder, reader->source, reader->trace, header,
                                  current->header_at + header->size);
        for (size_t i = 0; i < current->chunks.count; i++) {
            ets_journal_builder_add(&builder, &current->chunks.items[i]);
        }
        /* A header comes just before the chunk that it names, and holds the spans open at that time. */
        bool complete = builder.has_chunk && ETS_LAST(current->chunks).start > current->header_at;
        ets_bytes stack = {current->header_at + header->stack_offset,
                           header->chunks_offset - header->stack_offset};
        stack.size = builder.next_sequence == header->sequence + 1 ? stack.size : 0;
        ets_journal_builder_end(&builder, stack, complete);
        reader->recordings++;
    }
    current->chunks.count = 0;
    current->header_at = NULL;
}

/* Sequence numbers wrap, so order is by the sign of the difference. */
static bool goes_back(const recording *current, uint32_t sequence) {
    return (current->chunks.count != 0 && (int32_t)(sequence - ETS_LAST(current->chunks).sequence) <= 0) ||
           (current->header_at != NULL && (int32_t)(sequence - current->header.sequence) < 0);
}

/* These two return the packet's size, or 0 if there is none at `offset`. */
static size_t take_header(stream *reader, size_t offset) {
    recording *current = &reader->current;
    ets_journal_header header;
    if (!ets_journal_header_at(reader->source->bytes, offset, &header) ||
        header.layout != ETS_LAYOUT_PACKET ||
        !checksum_holds(reader, offset, offsetof(ets_journal_header, check), header.chunks_offset)) {
        return 0;
    }
    const ets_journal_header *last = &current->header;
    if (goes_back(current, header.sequence) ||
        (current->header_at != NULL &&
         (header.recording_id != last->recording_id || header.track != last->track ||
          header.origin != last->origin || header.names_used < last->names_used))) {
        finish_recording(reader);
    }
    current->header = header;
    current->header_at = reader->source->bytes.data + offset;
    return header.chunks_offset;
}

static size_t take_chunk(stream *reader, size_t offset) {
    recording *current = &reader->current;
    const uint8_t *start = reader->source->bytes.data + offset;
    ets_chunk chunk;
    if (reader->source->bytes.size - offset < sizeof chunk) {
        return 0;
    }
    memcpy(&chunk, start, sizeof chunk);
    size_t size = sizeof chunk + ETS_FILL_BYTES(chunk.fill);
    if (chunk.magic != ETS_CHUNK_MAGIC || !checksum_holds(reader, offset, offsetof(ets_chunk, check), size)) {
        return 0;
    }
    ets_release_pages(reader->source->mapping, (ets_bytes){start, size});
    if (current->chunks.count != 0 && chunk.sequence == ETS_LAST(current->chunks).sequence &&
        chunk.check == current->last_check) {
        return size; /* The same chunk again. */
    }
    if (goes_back(current, chunk.sequence)) {
        finish_recording(reader);
    }
    current->last_check = chunk.check;
    ETS_PUSH(reader->source->arena, current->chunks,
             (ets_chunk_place){start, ETS_FILL_BYTES(chunk.fill), chunk.sequence, chunk.fill});
    return size;
}

static void warn_of_stream(const stream *reader, size_t first_fault) {
    const ets_source *source = reader->source;
    if (first_fault < source->bytes.size) {
        ETS_WARN(source, "%s: the stream's end is cut short or damaged, from byte %zu", source->name,
                 first_fault);
    }
    if (reader->orphans != 0) {
        ETS_WARN(source, "%s: left out %zu chunk%s of a recording whose header is missing", source->name,
                 reader->orphans, ets_plural(reader->orphans));
    }
}

ets_status ets_read_journal_stream(const ets_source *source, ets_trace *trace) {
    stream reader = {.source = source, .trace = trace};
    ets_bytes bytes = source->bytes;
    for (size_t offset = ets_journal_next_magic(bytes, 0); offset < bytes.size;) {
        size_t size = take_chunk(&reader, offset);
        size = size != 0 ? size : take_header(&reader, offset);
        if (reader.wasted / MAX_WASTED_PASSES > bytes.size) {
            return ets_fail_at(source->error, ETS_DAMAGED, offset, "%s: too many damaged chunks, by byte %zu",
                               source->name, offset);
        }
        reader.packets_end = size != 0 ? offset + size : reader.packets_end;
        offset = ets_journal_next_magic(bytes, offset + (size != 0 ? size : 1));
    }
    finish_recording(&reader);
    if (reader.recordings == 0) {
        return ets_fail_at(source->error, ETS_DAMAGED, bytes.size,
                           "%s: a streamed journal with no whole header in its %zu bytes: capture more of it",
                           source->name, bytes.size);
    }
    warn_of_stream(&reader, ets_journal_next_magic(bytes, reader.packets_end));
    return ETS_OK;
}
