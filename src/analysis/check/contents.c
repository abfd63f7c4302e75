/* Ranges are filed under their size and a few samples of their bytes. Only those under one key are compared.
 */
#include "analysis/check/contents.h"

enum {
    SAMPLE_COUNT = 4,
    SAMPLE_SIZE = 32,
    CHUNK_SIZE = 4096,
};

typedef struct sample_key {
    uint64_t size;
    uint8_t samples[SAMPLE_COUNT][SAMPLE_SIZE];
} sample_key;

static sample_key key_of(ets_bytes bytes) {
    sample_key key = {bytes.size};
    size_t size = ETS_MIN(bytes.size, (size_t)SAMPLE_SIZE);
    for (size_t i = 0; size && i < SAMPLE_COUNT; i++) {
        memcpy(key.samples[i], bytes.data + (bytes.size - size) / (SAMPLE_COUNT - 1) * i, size);
    }
    return key;
}

void ets_add_content(ets_arena *arena, ets_contents *contents, ets_bytes bytes, uint32_t owner) {
    sample_key key = key_of(bytes);
    uint32_t number = ets_keys_add(arena, &contents->samples, &key, sizeof key);
    if (number == contents->first.count) {
        ETS_PUSH(arena, contents->first, ETS_NONE);
    }
    ETS_PUSH(arena, contents->all, (ets_content){bytes, owner, contents->first.items[number]});
    contents->first.items[number] = (uint32_t)contents->all.count - 1;
}

static bool are_equal(ets_contents *contents, ets_bytes a, ets_bytes b) {
    for (size_t at = 0; at < a.size; at += CHUNK_SIZE) {
        size_t size = ETS_MIN(a.size - at, (size_t)CHUNK_SIZE);
        contents->budget -= ETS_MIN(contents->budget, ETS_MAX(size, sizeof(sample_key)));
        if (!contents->budget || memcmp(a.data + at, b.data + at, size) != 0) {
            return false;
        }
    }
    return true;
}

uint32_t ets_find_content(ets_contents *contents, ets_bytes bytes) {
    sample_key key = key_of(bytes);
    uint32_t number = bytes.size ? ets_keys_find(&contents->samples, &key, sizeof key) : ETS_NONE;
    uint32_t index = number == ETS_NONE ? ETS_NONE : contents->first.items[number];
    for (; index != ETS_NONE && contents->budget; index = contents->all.items[index].next) {
        if (are_equal(contents, bytes, contents->all.items[index].bytes)) {
            return contents->all.items[index].owner;
        }
    }
    return ETS_NONE;
}
