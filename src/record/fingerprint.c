/* A program's fingerprint. Journals store it, so the result for given bytes must never change. */
#include <etscope/runtime.h>

enum {
    /* A .pte with segments has an extended header here: "eh00", its own length, and then the length of
     * the FlatBuffer that comes before the segments. */
    HEADER_AT = 8,
    HEADER_MAGIC = 0x30306865,
    FLATBUFFER_SIZE_AT = 16,
    MAX_HASHED = 16 << 20
};

static uint64_t little_endian(const uint8_t *bytes, size_t size) {
    uint64_t value = 0;
    while (size > 0) {
        value = value << 8 | bytes[--size];
    }
    return value;
}

static uint64_t mix(uint64_t hash, uint64_t word) {
    hash = (hash ^ word) * 0x9e3779b97f4a7c15U;
    return hash ^ hash >> 32;
}

uint64_t ets_program_fingerprint(const void *program, size_t size) {
    const uint8_t *bytes = program;
    if (size >= FLATBUFFER_SIZE_AT + 8 && little_endian(bytes + HEADER_AT, 4) == HEADER_MAGIC) {
        uint64_t flatbuffer_size = little_endian(bytes + FLATBUFFER_SIZE_AT, 8);
        size = flatbuffer_size < size ? (size_t)flatbuffer_size : size;
    }
    uint64_t hash = mix(0, size);
    size = size < MAX_HASHED ? size : MAX_HASHED;
    for (size_t at = 0; at < size; at += 8) {
        hash = mix(hash, little_endian(bytes + at, size - at < 8 ? size - at : 8));
    }
    return hash ? hash : 1;
}
