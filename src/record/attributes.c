/* A recording's attributes, which are entries in the table of names.
 *
 * A value is never changed where it lies, since a crash could tear it. The new one goes into a vacant entry,
 * which one store then makes live, and only after that is the old entry vacated. */
#include <etscope/record_attributes.h>

#include "record/cursor.h"
#include "record/state.h"

/* Entries come in steps of this many bytes, so that a number which gains a digit still fits a vacant one. */
enum {
    ATTRIBUTE_STEP = 8
};

static ets_attribute_entry *find_live_entry(const ets_state *state, const char *key, const char **value) {
    ets_attribute_cursor cursor;
    ets_attribute attribute;
    ets_attribute_cursor_init(&cursor, ets_names_of(state), state->header->names_used);
    while (ets_attribute_cursor_next(&cursor, &attribute)) {
        if (ets_texts_equal(attribute.key, key)) {
            *value = attribute.value;
            return (ets_attribute_entry *)attribute.key - 1;
        }
    }
    return NULL;
}

/* Gives a vacant entry with room for `text_size` bytes, or NULL. Adding one may move the journal. */
static ets_attribute_entry *find_vacant_entry(ets_state *state, size_t text_size) {
    size_t length = sizeof(uint32_t) + text_size;
    for (uint32_t offset = 0; offset < state->header->names_used;) {
        ets_attribute_entry *entry = (ets_attribute_entry *)(ets_names_of(state) + offset);
        if (entry->length >= length && entry->mark == ETS_ATTRIBUTE_VACANT) {
            return entry;
        }
        offset += ETS_NAME_ENTRY_SIZE(entry->length);
    }
    length |= ATTRIBUTE_STEP - 1;
    (void)ets_make_name_room(state, length, 0);
    ets_attribute_entry *entry = (ets_attribute_entry *)ets_reserve_name(state, length);
    if (entry != NULL) {
        entry->mark = ETS_ATTRIBUTE_VACANT;
        ets_commit_name(state, length);
    }
    return entry;
}

static bool add_live_entry(ets_state *state, const char *key, const char *value) {
    size_t key_size = ets_text_length(key) + 1, value_size = ets_text_length(value) + 1;
    ets_attribute_entry *entry = find_vacant_entry(state, key_size + value_size);
    if (entry == NULL) {
        return false;
    }
    ets_clear_words(entry + 1, ETS_NAME_ENTRY_SIZE(entry->length) - sizeof *entry);
    ets_copy_bytes(entry + 1, key, key_size);
    ets_copy_bytes((char *)(entry + 1) + key_size, value, value_size);
    ets_publish(&entry->mark, ETS_ATTRIBUTE_LIVE);
    return true;
}

/* The text is wiped, so that a value which the app took back is in no later copy of the journal. */
static void vacate_entry(ets_attribute_entry *entry) {
    ets_publish_first(&entry->mark, ETS_ATTRIBUTE_VACANT);
    ets_clear_words(entry + 1, ETS_NAME_ENTRY_SIZE(entry->length) - sizeof *entry);
}

ets_status ets_recorder_set_attribute(ets_recorder *recorder, const char *key, const char *value) {
    ets_state *state = ets_state_of(recorder);
    if (key == NULL || key[0] == '\0') {
        return ETS_INVALID_ARGUMENT;
    }
    if (state->header == NULL) {
        return ETS_FULL;
    }
    const char *old_value = NULL;
    const ets_attribute_entry *old = find_live_entry(state, key, &old_value);
    if (old != NULL && value != NULL && ets_texts_equal(old_value, value)) {
        return ETS_OK;
    }
    size_t old_offset = old != NULL ? (size_t)((const uint8_t *)old - ets_names_of(state)) : 0;
    bool stored = value == NULL || add_live_entry(state, key, value);
    if (old != NULL) {
        vacate_entry((ets_attribute_entry *)(ets_names_of(state) + old_offset));
    }
    if (state->write != NULL) {
        state->policy.stream.bytes_until_header = 0;
    }
    return stored ? ETS_OK : ETS_FULL;
}
