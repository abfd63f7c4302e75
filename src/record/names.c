/* The name table, and the index that finds a name by its content. The index is an open-addressed table of
 * names that lies just after them, and is no part of the format. */
#include "record/attached.h"
#include "record/state.h"

/* Past this many slots a search gives up, and the name is kept outside the index. */
enum {
    MAX_PROBES = 256
};

/* The names of events leave an eighth of a table free, up to this, for the names of methods and attributes.
 */
enum {
    MOST_SPARE_SIZE = 4096
};

ETS_ALWAYS_INLINE ets_word *index_of(const ets_state *state) {
    return (ets_word *)(ets_names_of(state) + state->names_size);
}

bool ets_make_name_room(ets_state *state, size_t length, size_t spare) {
    while (ETS_NAME_ENTRY_SIZE(length) + spare > state->names_size - state->header->names_used) {
        if (state->grow_names == NULL || !state->grow_names(state)) {
            return false;
        }
    }
    return true;
}

ETS_NEVER_INLINE ets_name ets_name_add(ets_recorder *recorder, const char *text) {
    ets_state *state = ets_state_of(recorder);
    if (text == NULL || state->header == NULL) {
        return ETS_NO_NAME;
    }
    size_t length = ets_text_length(text);
    if (ETS_HAS_SYSTEM) { /* Elsewhere only the tracer's journal grows, and the tracer interns its names. */
        (void)ets_make_name_room(state, length, 0);
    }
    ets_word *entry = ets_reserve_name(state, length);
    if (entry == NULL) {
        return ETS_NO_NAME;
    }
    ets_copy_bytes(entry + 1, text, length);
    return ets_commit_name(state, length);
}

#if ETS_HAS_FAST_LIBRARY

ETS_ALWAYS_INLINE uint64_t load_8(const char *bytes) {
    uint64_t word;
    __builtin_memcpy(&word, bytes, sizeof word);
    return word;
}

/* Folds 16 bytes into the hash with one wide multiplication. */
ETS_ALWAYS_INLINE uint64_t fold(uint64_t hash, uint64_t a, uint64_t b) {
    __extension__ unsigned __int128 product =
        (unsigned __int128)(a ^ hash ^ 0x9e3779b97f4a7c15U) * (b ^ 0xd6e8feb86659fd93U);
    return (uint64_t)product ^ (uint64_t)(product >> 64);
}

/* Both functions read the text in pairs of words, of which the last pair overlaps what came before, so
 * they never read past its end. */
ETS_ALWAYS_INLINE uint32_t hash_text(const char *text, size_t length) {
    uint64_t hash = length;
    if (ETS_UNLIKELY(length < 8)) {
        for (size_t i = 0; i < length; i++) {
            hash = hash << 8 | (uint8_t)text[i];
        }
        return (uint32_t)fold(0, hash, 0);
    }
    for (size_t i = 0; i + 16 < length; i += 16) {
        hash = fold(hash, load_8(text + i), load_8(text + i + 8));
    }
    return (uint32_t)fold(hash, load_8(text + (length < 16 ? 0 : length - 16)), load_8(text + length - 8));
}

ETS_ALWAYS_INLINE bool same_bytes(const char *a, const char *b, size_t length) {
    uint64_t difference = 0;
    if (ETS_UNLIKELY(length < 8)) {
        for (size_t i = 0; i < length; i++) {
            difference |= (uint8_t)(a[i] ^ b[i]);
        }
        return difference == 0;
    }
    for (size_t i = 0; i + 16 < length; i += 16) {
        difference |= (load_8(a + i) ^ load_8(b + i)) | (load_8(a + i + 8) ^ load_8(b + i + 8));
    }
    size_t first = length < 16 ? 0 : length - 16, last = length - 8;
    return (difference | (load_8(a + first) ^ load_8(b + first)) | (load_8(a + last) ^ load_8(b + last))) ==
           0;
}

#else

static uint32_t hash_text(const char *text, size_t length) {
    uint32_t hash = 2166136261U; /* FNV-1a */
    for (size_t i = 0; i < length; i++) {
        hash = (hash ^ (uint8_t)text[i]) * 16777619U;
    }
    return hash ^ hash >> 16;
}

static bool same_bytes(const char *a, const char *b, size_t length) {
    size_t i = 0;
    while (i < length && a[i] == b[i]) {
        i++;
    }
    return i == length;
}

#endif

ETS_ALWAYS_INLINE bool entry_is(const uint8_t *entry, const char *text, size_t length) {
    return *(const ets_word *)entry == length && same_bytes((const char *)entry + 4, text, length);
}

static ets_name find_by_scan(const ets_state *state, const char *text, size_t length) {
    const uint8_t *names = ets_names_of(state);
    for (uint32_t offset = 0; offset < state->header->names_used;
         offset += ETS_NAME_ENTRY_SIZE(*(const ets_word *)(names + offset))) {
        if (entry_is(names + offset, text, length)) {
            return ETS_NAME_AT_OFFSET(offset);
        }
    }
    return ETS_NO_NAME;
}

/* The slot that holds the text's name, or the empty one where it belongs, or NULL if the index is crowded. */
static inline ets_word *find_slot(const ets_state *state, const char *text, size_t length) {
    uint32_t hash = hash_text(text, length);
    for (uint32_t probe = 0; probe < MAX_PROBES; probe++) {
        ets_word *slot = &index_of(state)[(hash + probe) & state->index_mask];
        if (*slot == ETS_NO_NAME ||
            entry_is(ets_names_of(state) + ETS_NAME_OFFSET((size_t)*slot), text, length)) {
            return slot;
        }
    }
    return NULL;
}

/* This waits for the index's first use, and is done again after the table has grown. */
ETS_NEVER_INLINE static void build_index(ets_state *state) {
    uint32_t slots = 1;
    while (slots * 2 <= state->names_size / 16) {
        slots *= 2;
    }
    ets_clear_words(index_of(state), slots * sizeof(ets_word));
    state->index_mask = slots - 1;
    for (uint32_t offset = 0; offset < state->header->names_used;) {
        const ets_word *entry = (const ets_word *)(ets_names_of(state) + offset);
        ets_word *slot = find_slot(state, (const char *)(entry + 1), *entry);
        if (slot != NULL && *slot == ETS_NO_NAME) {
            *slot = ETS_NAME_AT_OFFSET(offset);
        }
        offset += ETS_NAME_ENTRY_SIZE(*entry);
    }
}

static ets_name intern(ets_recorder *recorder, const char *text, bool is_event) {
    ets_state *state = ets_state_of(recorder);
    if (text == NULL || state->header == NULL) {
        return ETS_NO_NAME;
    }
    size_t length = ets_text_length(text);
    ets_word *slot = NULL;
    bool is_large = state->names_size >= ETS_MIN_INDEXED_NAMES_SIZE;
    if (ETS_HAS_SYSTEM && is_large) {
        if (ETS_UNLIKELY(state->index_mask == 0)) {
            build_index(state);
        }
        slot = find_slot(state, text, length);
    }
    ets_name name = slot != NULL ? *slot : find_by_scan(state, text, length);
    if (name != ETS_NO_NAME) {
        return name;
    }
    size_t spare = is_event && is_large ? ets_smaller(state->names_size / 8, MOST_SPARE_SIZE) : 0;
    if (!ets_make_name_room(state, length, spare)) {
        state->header->lost_names++;
        return ETS_NO_NAME;
    }
    name = ets_name_add(recorder, text);
    /* If the table has just grown, its index is gone, and `slot` with it. */
    if (slot != NULL && state->index_mask != 0) {
        *slot = name;
    }
    return name;
}

ets_name ets_name_intern(ets_recorder *recorder, const char *text) {
    return intern(recorder, text, false);
}

ets_name ets_name_intern_for_event(ets_recorder *recorder, const char *text) {
    return intern(recorder, text, true);
}
