/* Reading JSON as Python writes it, which allows NaN and Infinity. The caller pulls the values that it
 * wants and skips the rest, so nothing is allocated but the strings that it asks for:
 *
 *     ets_json_reader reader = ets_json_reader_over(bytes);
 *     ets_json_text key;
 *     for (ets_json_enter_object(&reader); ets_json_next_member(&reader, &key);) {
 *         if (ets_json_text_is(key, "cycles")) {
 *             cycles = ets_json_read_integer(&reader);
 *         } else {
 *             ets_json_skip(&reader);
 *         }
 *     }
 *     if (!ets_json_finish(&reader)) ...
 *
 * The first fault sticks. From then on every loop ends, and every value reads as zero or empty. */
#ifndef ETS_FORMATS_CONTAINERS_JSON_READER_H
#define ETS_FORMATS_CONTAINERS_JSON_READER_H

#include <string.h>

#include "base/text.h"

enum {
    ETS_JSON_MAX_DEPTH = 128
};

typedef enum ets_json_kind {
    ETS_JSON_NOTHING, /* The end of the text, a fault, or a byte that begins no value. */
    ETS_JSON_NULL,
    ETS_JSON_BOOL,
    ETS_JSON_NUMBER,
    ETS_JSON_STRING,
    ETS_JSON_ARRAY,
    ETS_JSON_OBJECT,
} ets_json_kind;

/* A string as stored: what lies between its quotes, escapes and all. */
typedef struct ets_json_text {
    const char *data;
    size_t size;
} ets_json_text;

/* May be copied, to come back to a place. */
typedef struct ets_json_reader {
    const char *start, *at, *end;
    const char *fault; /* Such as "expected a string"; NULL while all is well. */
    size_t fault_position;
    uint32_t depth;
    bool just_entered;
} ets_json_reader;

ets_json_reader ets_json_reader_over(ets_bytes bytes);

/* Whether there was no fault, and only white space is left. */
bool ets_json_finish(ets_json_reader *reader);

/* Records a fault of the caller's own at the current position, unless there is one already. */
void ets_json_reject(ets_json_reader *reader, const char *fault);

ets_json_kind ets_json_peek(ets_json_reader *reader);

/* After each `true`, read or skip exactly one value. `false` leaves the container. */
void ets_json_enter_object(ets_json_reader *reader);
bool ets_json_next_member(ets_json_reader *reader, ets_json_text *key);
void ets_json_enter_array(ets_json_reader *reader);
bool ets_json_next_element(ets_json_reader *reader);

/* As ets_json_next_member, but passes over members that are null. */
bool ets_json_next_present_member(ets_json_reader *reader, ets_json_text *key);

/* Moves to the object's next member that has this name and is not null, skipping all others. */
bool ets_json_next_member_named(ets_json_reader *reader, const char *name);

/* Checks the value's structure, but not what its strings hold. */
void ets_json_skip(ets_json_reader *reader);

/* Skips the next value if it is null, and says whether it was. */
bool ets_json_skip_null(ets_json_reader *reader);

/* A value of another kind is a fault. So, for an integer, is a fraction or what does not fit. */
bool ets_json_read_bool(ets_json_reader *reader);
int64_t ets_json_read_integer(ets_json_reader *reader);
double ets_json_read_number(ets_json_reader *reader);
ets_json_text ets_json_read_text(ets_json_reader *reader);
char *ets_json_read_string(ets_json_reader *reader, ets_arena *arena);

/* The string in UTF-8, ended by a zero. A bad escape, half a surrogate pair and U+0000 become U+FFFD. */
char *ets_json_decode(ets_arena *arena, ets_json_text text);

/* The number in a string such as "12", from 0 to INT32_MAX. Any other string is a fault in `reader`. */
int32_t ets_json_text_to_index(ets_json_reader *reader, ets_json_text text);

/* Compares the stored form, so `plain` must need no escapes. */
static inline bool ets_json_text_is(ets_json_text text, const char *plain) {
    return text.size == strlen(plain) && memcmp(text.data, plain, strlen(plain)) == 0;
}

#endif
