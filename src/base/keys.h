/* A set of byte strings, each numbered from 0 in the order that it was added. With a list indexed by
 * that number, it is the analyser's hash map. A zeroed set is empty. */
#ifndef ETS_BASE_KEYS_H
#define ETS_BASE_KEYS_H

#include "base/text.h"

typedef struct ets_key {
    const char *text; /* A copy, aligned for any type, with a zero byte after it. */
    size_t size;
    uint64_t hash;
} ets_key;

typedef struct ets_keys {
    ETS_LIST(ets_key) list;
    uint32_t *slots; /* Number + 1, or 0 when empty. */
    size_t slot_count;
} ets_keys;

/* Returns the key's number, which is the set's old count if the key is new. A struct used as a key
 * must have no padding. */
uint32_t ets_keys_add(ets_arena *arena, ets_keys *keys, const void *key, size_t size);
uint32_t ets_keys_add_text(ets_arena *arena, ets_keys *keys, const char *text);
uint32_t ets_keys_add_address(ets_arena *arena, ets_keys *keys, const void *address);

/* Returns the key's number, or ETS_NONE. */
uint32_t ets_keys_find(const ets_keys *keys, const void *key, size_t size);
uint32_t ets_keys_find_text(const ets_keys *keys, const char *text);
uint32_t ets_keys_find_address(const ets_keys *keys, const void *address);

#endif
