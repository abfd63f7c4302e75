/* Writing compact JSON. Each call takes the member's name, or NULL within an array and at the top. Strings
 * come out as valid UTF-8 with "<" escaped, so the text is safe inside a script element. */
#ifndef ETS_VIEWS_OUTPUT_JSON_H
#define ETS_VIEWS_OUTPUT_JSON_H

#include "views/output/writer.h"

/* Start one as (ets_json){.out = out}. A value at the top ends its line. */
typedef struct ets_json {
    ets_writer *out;
    uint32_t depth;
    bool needs_comma;
} ets_json;

void ets_json_begin_object(ets_json *json, const char *key);
void ets_json_end_object(ets_json *json);
void ets_json_begin_array(ets_json *json, const char *key);
void ets_json_end_array(ets_json *json);

/* Begins the top object, with "schema" and "warnings". */
void ets_json_begin_document(ets_json *json, ets_texts warnings);

void ets_json_null(ets_json *json, const char *key);
void ets_json_bool(ets_json *json, const char *key, bool value);
void ets_json_integer(ets_json *json, const char *key, int64_t value);

/* A size or a count from a file as an integer of the output, which is signed. It stops at INT64_MAX. */
static inline int64_t ets_clamp_count(uint64_t count) {
    return (int64_t)ETS_MIN(count, (uint64_t)INT64_MAX);
}

/* With exactly three decimals. */
void ets_json_thousandths(ets_json *json, const char *key, uint64_t thousandths);

/* null if negative. */
void ets_json_index(ets_json *json, const char *key, int64_t value);

/* The shortest decimal that reads back the same; null if not finite. */
void ets_json_number(ets_json *json, const char *key, double value);

/* null for NULL. */
void ets_json_string(ets_json *json, const char *key, const char *text);
void ets_json_strings(ets_json *json, const char *key, ets_texts texts);

/* Members that many objects share need be formatted only once. Write them through this to a writer from
 * ets_open_capture, and give the captured bytes to ets_json_repeat within each object. */
static inline ets_json ets_json_members(ets_writer *capture) {
    return (ets_json){.out = capture, .depth = 1};
}

void ets_json_repeat(ets_json *json, ets_bytes members);

#endif
