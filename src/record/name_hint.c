#include "record/name_hint.h"

#include "record/attached.h"
#include "record/state.h"

/* One pass over the text, where interning makes three: for its length, its hash and its content. */
ETS_ALWAYS_INLINE bool is_name_of(const ets_journal_header *header, ets_name name, const char *text) {
    size_t offset = ETS_NAME_OFFSET((size_t)name);
    return name != ETS_NO_NAME && text != NULL && header != NULL && offset < header->names_used &&
           ets_texts_equal((const char *)(header + 1) + offset + sizeof(ets_word), text);
}

ets_name ets_name_intern_hinted(ets_recorder *recorder, const char *text, ets_name hint) {
    return is_name_of(ets_state_of(recorder)->header, hint, text) ? hint
                                                                  : ets_name_intern_for_event(recorder, text);
}
