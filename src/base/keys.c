#include "base/keys.h"

#include <string.h>

static uint64_t mix(uint64_t hash, uint64_t word) {
    hash = (hash ^ word) * 0x9e3779b97f4a7c15U;
    return hash ^ hash >> 32;
}

static uint64_t hash_bytes(const uint8_t *bytes, size_t size) {
    uint64_t hash = size;
    uint64_t tail = 0;
    if (size < sizeof tail) {
        for (size_t i = 0; i < size; i++) {
            tail = tail << 8 | bytes[i];
        }
    } else {
        for (size_t i = 0; i + sizeof tail < size; i += sizeof tail) {
            hash = mix(hash, ets_load_little(bytes + i, sizeof tail));
        }
        tail = ets_load_little(bytes + size - sizeof tail, sizeof tail);
    }
    return mix(mix(hash, tail), 0);
}

/* The slot that holds the key, or the empty one where it belongs. */
static uint32_t *find_slot(const ets_keys *keys, const void *key, size_t size, uint64_t hash) {
    for (size_t i = (size_t)hash;; i++) {
        uint32_t *slot = &keys->slots[i & (keys->slot_count - 1)];
        if (!*slot) {
            return slot;
        }
        const ets_key *held = &keys->list.items[*slot - 1];
        if (held->hash == hash && held->size == size && (!size || memcmp(held->text, key, size) == 0)) {
            return slot;
        }
    }
}

static void grow(ets_arena *arena, ets_keys *keys) {
    size_t count = keys->slot_count ? keys->slot_count * 4 : 16;
    keys->slots = ets_reallocate(arena, keys->slots, keys->slot_count, count, sizeof *keys->slots);
    keys->slot_count = count;
    memset(keys->slots, 0, count * sizeof *keys->slots);
    for (size_t i = 0; i < keys->list.count; i++) {
        const ets_key *key = &keys->list.items[i];
        *find_slot(keys, key->text, key->size, key->hash) = (uint32_t)i + 1;
    }
}

uint32_t ets_keys_add(ets_arena *arena, ets_keys *keys, const void *key, size_t size) {
    if (keys->list.count * 2 >= keys->slot_count) {
        grow(arena, keys);
    }
    uint64_t hash = hash_bytes(key, size);
    uint32_t *slot = find_slot(keys, key, size, hash);
    if (!*slot) {
        ETS_PUSH(arena, keys->list, (ets_key){ets_copy_text(arena, key, size), size, hash});
        *slot = (uint32_t)keys->list.count;
    }
    return *slot - 1;
}

uint32_t ets_keys_add_text(ets_arena *arena, ets_keys *keys, const char *text) {
    return ets_keys_add(arena, keys, text, strlen(text));
}

uint32_t ets_keys_add_address(ets_arena *arena, ets_keys *keys, const void *address) {
    return ets_keys_add(arena, keys, (const void *)&address, sizeof address);
}

uint32_t ets_keys_find(const ets_keys *keys, const void *key, size_t size) {
    return keys->slot_count ? *find_slot(keys, key, size, hash_bytes(key, size)) - 1 : ETS_NONE;
}

uint32_t ets_keys_find_text(const ets_keys *keys, const char *text) {
    return ets_keys_find(keys, text, strlen(text));
}

uint32_t ets_keys_find_address(const ets_keys *keys, const void *address) {
    return ets_keys_find(keys, (const void *)&address, sizeof address);
}
