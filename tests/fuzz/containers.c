/* Puts a fuzzer's bytes into the containers that check them. */
#include <zlib.h>

#include "formats/containers/flatbuffer.h"
#include "formats/containers/zip.h"
#include "fuzz.h"
#include "record/console_line.h"
#include "record/layout.h"

int fuzz_append(void *buffer, const void *data, size_t size) {
    fuzz_buffer *out = buffer;
    if (size) {
        ETS_RESERVE(out->arena, out->bytes, size);
        memcpy(out->bytes.items + out->bytes.count, data, size);
        out->bytes.count += size;
    }
    return 0;
}

uint8_t *fuzz_copy(ets_arena *arena, ets_bytes bytes) {
    uint8_t *copy = ETS_NEW(arena, uint8_t, bytes.size);
    return bytes.size ? memcpy(copy, bytes.data, bytes.size) : copy;
}

ets_bytes fuzz_finish(const fuzz_buffer *buffer) {
    size_t size = buffer->bytes.count;
    return (ets_bytes){fuzz_copy(buffer->arena, (ets_bytes){buffer->bytes.items, size}), size};
}

/* ---- Zip files ---- */

static ets_zip open_zip(ets_arena *arena, ets_bytes bytes) {
    ets_zip zip;
    if (ets_read_zip(&(ets_source){"zip", bytes, arena, ETS_NEW(arena, ets_texts, 1)}, &zip) != ETS_OK) {
        fuzz_fail("the model's archive is read");
    }
    return zip;
}

static ets_bytes content_of(ets_zip *zip, const ets_zip_entry *entry) {
    ets_bytes content;
    if (ets_zip_content(zip, entry, &content) != ETS_OK) {
        fuzz_fail("the model's entries are read");
    }
    return content;
}

ets_bytes fuzz_zip_entry(ets_arena *arena, ets_bytes zip, const char *suffix) {
    ets_zip opened = open_zip(arena, zip);
    for (size_t i = 0; i < opened.entries.count; i++) {
        if (ets_ends_with(opened.entries.items[i].name, suffix)) {
            return content_of(&opened, &opened.entries.items[i]);
        }
    }
    fuzz_fail("the model's archive has the entry");
}

/* `size` may pass 8 for a run of zeros. */
static void put_number(fuzz_buffer *out, uint64_t value, size_t size) {
    for (size_t i = 0; i < size; i++, value >>= 8) {
        fuzz_append(out, &(uint8_t){(uint8_t)value}, 1);
    }
}

/* What a local header and a directory record have in common. */
static void put_entry_fields(fuzz_buffer *out, const char *name, ets_bytes content) {
    put_number(out, 20, 10); /* The version needed; then flags, method, time and date. */
    put_number(out, crc32_z(0, content.data, content.size), 4);
    put_number(out, content.size, 4);
    put_number(out, content.size, 4);
    put_number(out, strlen(name), 4); /* And no extra field. */
}

ets_bytes fuzz_replace_entry(ets_arena *arena, ets_bytes zip, const char *suffix, ets_bytes content) {
    ets_zip opened = open_zip(arena, zip);
    fuzz_buffer out = {arena};
    fuzz_buffer directory = {arena};
    for (size_t i = 0; i < opened.entries.count; i++) {
        const char *name = opened.entries.items[i].name;
        ets_bytes kept =
            ets_ends_with(name, suffix) ? content : content_of(&opened, &opened.entries.items[i]);
        fuzz_append(&directory, "PK\1\2\24", 6);
        put_entry_fields(&directory, name, kept);
        put_number(&directory, 0, 10); /* Comment, disk and attributes. */
        put_number(&directory, out.bytes.count, 4);
        fuzz_append(&directory, name, strlen(name));

        fuzz_append(&out, "PK\3\4", 4);
        put_entry_fields(&out, name, kept);
        fuzz_append(&out, name, strlen(name));
        fuzz_append(&out, kept.data, kept.size);
    }
    size_t start = out.bytes.count;
    fuzz_append(&out, directory.bytes.items, directory.bytes.count);
    fuzz_append(&out, "PK\5\6\0\0\0", 8);
    put_number(&out, opened.entries.count, 2);
    put_number(&out, opened.entries.count, 2);
    put_number(&out, directory.bytes.count, 4);
    put_number(&out, start, 6); /* And no comment. */
    return fuzz_finish(&out);
}

/* ---- Streamed journals ---- */

static uint32_t word_at(const uint8_t *bytes) {
    return (uint32_t)ets_load_little(bytes, 4);
}

/* Returns the size of the header or chunk at the start of `packet`, or 0. */
static size_t seal_packet(uint8_t *packet, size_t room) {
    size_t size = 0;
    size_t check_at = 0;
    if (room >= sizeof(ets_chunk) && word_at(packet) == ETS_CHUNK_MAGIC) {
        size = sizeof(ets_chunk) + ETS_FILL_BYTES(word_at(packet + offsetof(ets_chunk, fill)));
        check_at = offsetof(ets_chunk, check);
    } else if (room >= sizeof(ets_journal_header) && word_at(packet) == ETS_JOURNAL_MAGIC_0 &&
               packet[offsetof(ets_journal_header, layout)] == ETS_LAYOUT_PACKET) {
        size = word_at(packet + offsetof(ets_journal_header, chunks_offset));
        check_at = offsetof(ets_journal_header, check);
    }
    if (size == 0 || size > room) {
        return 0;
    }
    uint32_t check = 1;
    for (size_t i = check_at + 4; i + 4 <= size; i += 4) {
        check = ets_check_word(check, word_at(packet + i));
    }
    memcpy(packet + check_at, &check, sizeof check);
    return size;
}

void fuzz_seal_stream(uint8_t *stream, size_t size) {
    for (size_t offset = 0; offset < size;) {
        size_t sealed = seal_packet(stream + offset, size - offset);
        offset += sealed ? sealed : 1;
    }
}

/* ---- Console logs ---- */

static const char alphabet[] = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";

static void seal_line(uint8_t *digits, size_t room) {
    uint8_t packet[ETS_LINE_PACKET_SIZE + 1] = {0};
    size_t count = 0;
    for (; count < ETS_MIN(room, ETS_LINE_DIGITS) && digits[count] && strchr(alphabet, digits[count]);
         count++) {
        unsigned bits = (unsigned)(strchr(alphabet, digits[count]) - alphabet) << (10 - count * 6 % 8);
        packet[count * 6 / 8] |= (uint8_t)(bits >> 8);
        packet[count * 6 / 8 + 1] |= (uint8_t)bits;
    }
    if (count * 6 / 8 < ETS_LINE_HEADER_SIZE + ETS_LINE_CHECKSUM_SIZE) {
        return;
    }
    size_t checked = count * 6 / 8 - ETS_LINE_CHECKSUM_SIZE;
    uint32_t checksum = (uint32_t)crc32_z(0, packet, checked);
    memcpy(packet + checked, &checksum, sizeof checksum);
    for (size_t i = 0; i < count; i++) {
        unsigned bits = (unsigned)packet[i * 6 / 8] << 8 | packet[i * 6 / 8 + 1];
        digits[i] = (uint8_t)alphabet[bits >> (10 - i * 6 % 8) & 63];
    }
}

void fuzz_seal_console(uint8_t *log, size_t size) {
    size_t mark = strlen(ETS_LINE_OPENING);
    for (size_t offset = 0; offset + mark < size; offset++) {
        if (memcmp(log + offset, ETS_LINE_OPENING, mark) == 0) {
            seal_line(log + offset + mark, size - offset - mark);
        }
    }
}
