#include "formats/containers/zip.h"

#include <inttypes.h>
#include <string.h>

#define ZLIB_CONST
#include <zlib.h>

/* Each record's signature, and the size of its fixed part. */
typedef struct record_kind {
    char signature[5];
    size_t size;
} record_kind;

static const record_kind LOCAL_HEADER = {"PK\3\4", 30};
static const record_kind DIRECTORY_ENTRY = {"PK\1\2", 46};
static const record_kind END = {"PK\5\6", 22};
static const record_kind END64 = {"PK\6\6", 56};
static const record_kind END64_LOCATOR = {"PK\6\7", 20};

enum {
    METHOD_STORED = 0,
    METHOD_DEFLATED = 8,
    FLAG_ENCRYPTED = 1,
    EXTRA_ZIP64 = 1,
    LONGEST_COMMENT = 0xffff,
};

static uint64_t field(const uint8_t *record, size_t offset, size_t width) {
    return ets_load_little(record + offset, width);
}

/* NULL unless the whole fixed part of such a record is there. */
static const uint8_t *record_at(ets_bytes bytes, uint64_t offset, const record_kind *kind) {
    bool found =
        ets_bytes_hold(bytes, offset, kind->size) && memcmp(bytes.data + offset, kind->signature, 4) == 0;
    return found ? bytes.data + offset : NULL;
}

static ets_status damaged(const ets_source *source, uint64_t position, const char *what) {
    position = ETS_MIN(position, source->bytes.size);
    return ets_fail_at(source->error, ETS_DAMAGED, position, "%s: damaged zip file: %s at byte %" PRIu64,
                       source->name, what, position);
}

bool ets_is_zip(ets_bytes bytes) {
    return ets_bytes_have(bytes, 0, LOCAL_HEADER.signature, 4) || record_at(bytes, 0, &END);
}

static ets_status find_directory(const ets_source *source, uint64_t *start, uint64_t *size) {
    ets_bytes bytes = source->bytes;
    const uint8_t *end = NULL;
    for (size_t back = END.size; !end && back <= ETS_MIN(bytes.size, END.size + LONGEST_COMMENT); back++) {
        end = record_at(bytes, bytes.size - back, &END);
    }
    if (!end) {
        return ets_fail_at(source->error, ETS_DAMAGED, bytes.size,
                           "%s: cut short at byte %zu: the zip directory that ends the file is missing",
                           source->name, bytes.size);
    }
    *size = field(end, 12, 4);
    *start = field(end, 16, 4);
    uint64_t position = (uint64_t)(end - bytes.data);
    const uint8_t *locator = record_at(bytes, position - END64_LOCATOR.size, &END64_LOCATOR);
    if (locator) {
        end = record_at(bytes, field(locator, 8, 8), &END64);
        if (!end) {
            return damaged(source, field(locator, 8, 8), "no Zip64 end record");
        }
        *size = field(end, 40, 8);
        *start = field(end, 48, 8);
    }
    return ets_bytes_hold(bytes, *start, *size) ? ETS_OK
                                                : damaged(source, position, "a directory outside the file");
}

/* A 32-bit field that is all ones has its real value in the Zip64 extra field. */
static bool widen(ets_zip_entry *entry, ets_bytes extra) {
    size_t at = 0;
    while (ets_bytes_hold(extra, at, 4) && field(extra.data, at, 2) != EXTRA_ZIP64) {
        at += 4 + field(extra.data, at + 2, 2);
    }
    uint64_t *values[] = {&entry->size, &entry->stored_size, &entry->header};
    at += 4;
    for (size_t i = 0; i < ETS_COUNT(values); i++) {
        if (*values[i] == UINT32_MAX) {
            if (!ets_bytes_hold(extra, at, 8)) {
                return false;
            }
            *values[i] = field(extra.data, at, 8);
            at += 8;
        }
    }
    return true;
}

/* Reads the entry at `*position` of `bytes`, which end with the directory, and moves past it. */
static ets_status read_entry(ets_zip *zip, ets_bytes bytes, uint64_t *position, ets_zip_entry *entry) {
    const uint8_t *record = record_at(bytes, *position, &DIRECTORY_ENTRY);
    if (!record) {
        return damaged(&zip->source, *position, "no directory entry");
    }
    size_t name_size = field(record, 28, 2);
    size_t extra_size = field(record, 30, 2);
    size_t size = DIRECTORY_ENTRY.size + name_size + extra_size + field(record, 32, 2);
    const uint8_t *name = record + DIRECTORY_ENTRY.size;
    *entry = (ets_zip_entry){.flags = (uint16_t)field(record, 8, 2),
                             .method = (uint16_t)field(record, 10, 2),
                             .checksum = (uint32_t)field(record, 16, 4),
                             .stored_size = field(record, 20, 4),
                             .size = field(record, 24, 4),
                             .header = field(record, 42, 4)};
    if (!ets_bytes_hold(bytes, *position, size) || !widen(entry, (ets_bytes){name + name_size, extra_size})) {
        return damaged(&zip->source, *position, "an incomplete directory entry");
    }
    uint32_t number = ets_keys_add(zip->source.arena, &zip->names, name, name_size);
    entry->name = zip->names.list.items[number].text;
    if (number == zip->entries.count) {
        ETS_PUSH(zip->source.arena, zip->entries, *entry);
    } else {
        zip->entries.items[number] = *entry;
    }
    *position += size;
    return ETS_OK;
}

ets_status ets_read_zip(const ets_source *source, ets_zip *zip) {
    uint64_t budget = ETS_ZIP_INFLATE_ALLOWANCE + (uint64_t)source->bytes.size * ETS_ZIP_INFLATE_RATIO;
    *zip = (ets_zip){.source = *source, .inflate_budget = ETS_MIN(budget, ETS_ZIP_MAX_INFLATED)};
    uint64_t position = 0;
    uint64_t size = 0;
    ETS_TRY(find_directory(source, &position, &size));
    ets_bytes to_directory_end = {source->bytes.data, (size_t)(position + size)};
    /* Entries that shared their bytes would let a small file ask for any amount of work. */
    uint64_t unclaimed = source->bytes.size;
    while (position < to_directory_end.size) {
        ets_zip_entry entry;
        ETS_TRY(read_entry(zip, to_directory_end, &position, &entry));
        if (entry.stored_size > unclaimed) {
            return damaged(source, entry.header, "entries that overlap or overrun the file");
        }
        unclaimed -= entry.stored_size;
    }
    return ETS_OK;
}

const ets_zip_entry *ets_zip_find(const ets_zip *zip, const char *name) {
    uint32_t number = ets_keys_find_text(&zip->names, name);
    return number == ETS_NONE ? NULL : &zip->entries.items[number];
}

static ets_status inflate_entry(ets_zip *zip, const ets_zip_entry *entry, ets_bytes *content) {
    const ets_source *source = &zip->source;
    if (entry->size > zip->inflate_budget) {
        return ets_fail(source->error, ETS_OVER_LIMIT,
                        "%s: entry %s inflates to %" PRIu64 " bytes, over the limit for a file of this "
                        "size; store it without compression",
                        source->name, entry->name, entry->size);
    }
    zip->inflate_budget -= entry->size;
    uint8_t *inflated = ETS_NEW(source->arena, uint8_t, (size_t)entry->size);
    z_stream stream = {.next_in = content->data,
                       .avail_in = (uInt)ETS_MIN(content->size, UINT32_MAX),
                       .next_out = inflated,
                       .avail_out = (uInt)entry->size};
    int result = inflateInit2(&stream, -MAX_WBITS);
    if (result == Z_OK) {
        result = inflate(&stream, Z_FINISH);
        inflateEnd(&stream);
    }
    if (result == Z_MEM_ERROR) {
        return ets_fail(source->error, ETS_OUT_OF_MEMORY, "out of memory");
    }
    *content = (ets_bytes){inflated, stream.total_out};
    return result == Z_STREAM_END ? ETS_OK : damaged(source, entry->header, "bad compressed data");
}

ets_status ets_zip_content(ets_zip *zip, const ets_zip_entry *entry, ets_bytes *content) {
    const ets_source *source = &zip->source;
    if (entry->flags & FLAG_ENCRYPTED) {
        return ets_fail(source->error, ETS_UNSUPPORTED, "%s: entry %s is encrypted", source->name,
                        entry->name);
    }
    if (entry->method != METHOD_STORED && entry->method != METHOD_DEFLATED) {
        return ets_fail(source->error, ETS_UNSUPPORTED,
                        "%s: entry %s uses zip compression method %u; store or deflate it", source->name,
                        entry->name, entry->method);
    }
    const uint8_t *header = record_at(source->bytes, entry->header, &LOCAL_HEADER);
    if (!header) {
        return damaged(source, entry->header, "no entry header");
    }
    uint64_t start = entry->header + LOCAL_HEADER.size + field(header, 26, 2) + field(header, 28, 2);
    if (!ets_bytes_hold(source->bytes, start, entry->stored_size)) {
        return damaged(source, entry->header, "an entry that overruns the file");
    }
    *content = (ets_bytes){source->bytes.data + start, (size_t)entry->stored_size};
    if (entry->method == METHOD_DEFLATED) {
        ETS_TRY(inflate_entry(zip, entry, content));
    }
    if (content->size != entry->size || crc32_z(0, content->data, content->size) != entry->checksum) {
        return damaged(source, start, ets_format(source->arena, "a wrong checksum for %s", entry->name));
    }
    return ETS_OK;
}
