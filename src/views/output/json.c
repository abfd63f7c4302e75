#include "views/output/json.h"

#include <math.h>
#include <string.h>

#include "base/bytes.h"
#include "base/unicode.h"
#include "base/units.h"

enum {
    SCHEMA = 1,
    SHORT_KEY = 32,
};

static bool is_plain(char character) {
    return character >= ' ' && character <= '~' && character != '"' && character != '\\' && character != '<';
}

/* The same for eight characters at once. Subtracting sets the top bit of a byte that is too small. */
static bool are_plain(uint64_t word) {
    const uint64_t ones = 0x0101010101010101;
    uint64_t outside = word | (word + ones) | (word - ' ' * ones);
    uint64_t special =
        ((word ^ '"' * ones) - ones) | ((word ^ '\\' * ones) - ones) | ((word ^ '<' * ones) - ones);
    return ((outside | special) & 0x80 * ones) == 0;
}

static size_t plain_length(const char *text, size_t size) {
    size_t length = 0;
    while (length + 8 <= size && are_plain(ets_load_little((const uint8_t *)text + length, 8))) {
        length += 8;
    }
    while (is_plain(text[length])) {
        length++;
    }
    return length;
}

/* Returns the bytes that it took. */
static size_t put_special(ets_writer *out, const char *text) {
    ets_character character = ets_first_character(text);
    uint32_t code_point = character.code_point;
    if (code_point == '"' || code_point == '\\') {
        ets_print(out, "\\%c", *text);
    } else if (code_point == ETS_INVALID_CODE_POINT) {
        ets_put(out, "\\ufffd");
    } else if (code_point < 0xa0 || (code_point >= 0x2000 && code_point < 0x2070)) {
        ets_print(out, "\\u%04x", code_point);
    } else {
        ets_put_bytes(out, text, character.size);
    }
    return character.size;
}

static void put_string(ets_writer *out, const char *text) {
    ets_put(out, "\"");
    for (const char *end = text + strlen(text); text < end;) {
        size_t plain = plain_length(text, (size_t)(end - text));
        ets_put_bytes(out, text, plain);
        text += plain;
        text += text < end ? put_special(out, text) : 0;
    }
    ets_put(out, "\"");
}

/* Nearly every key is a short word, which is quickest copied as it is checked. */
static void put_key(ets_writer *out, const char *key) {
    char *at = ets_writer_room(out, SHORT_KEY + sizeof "\"\":");
    size_t length = 0;
    for (; length < SHORT_KEY && key[length] >= '_' && key[length] <= 'z'; length++) {
        at[1 + length] = key[length];
    }
    if (key[length]) {
        put_string(out, key);
    } else {
        at[0] = at[1 + length] = '"';
        out->used += length + 2;
    }
    ets_put(out, ":");
}

static void begin_value(ets_json *json, const char *key) {
    if (json->needs_comma) {
        ets_put(json->out, ",");
    }
    if (key) {
        put_key(json->out, key);
    }
}

static void end_value(ets_json *json) {
    json->needs_comma = json->depth > 0;
    if (json->depth == 0) {
        ets_put(json->out, "\n");
    }
}

static inline void put_literal(ets_json *json, const char *key, const char *literal) {
    begin_value(json, key);
    ets_put(json->out, literal);
    end_value(json);
}

static inline void begin_container(ets_json *json, const char *key, const char *bracket) {
    begin_value(json, key);
    ets_put(json->out, bracket);
    json->depth++;
    json->needs_comma = false;
}

static inline void end_container(ets_json *json, const char *bracket) {
    ets_put(json->out, bracket);
    json->depth--;
    end_value(json);
}

void ets_json_begin_object(ets_json *json, const char *key) {
    begin_container(json, key, "{");
}

void ets_json_end_object(ets_json *json) {
    end_container(json, "}");
}

void ets_json_begin_array(ets_json *json, const char *key) {
    begin_container(json, key, "[");
}

void ets_json_end_array(ets_json *json) {
    end_container(json, "]");
}

void ets_json_begin_document(ets_json *json, ets_texts warnings) {
    ets_json_begin_object(json, NULL);
    ets_json_integer(json, "schema", SCHEMA);
    ets_json_strings(json, "warnings", warnings);
}

void ets_json_null(ets_json *json, const char *key) {
    put_literal(json, key, "null");
}

void ets_json_bool(ets_json *json, const char *key, bool value) {
    put_literal(json, key, value ? "true" : "false");
}

static void put_digits(ets_writer *out, uint64_t value) {
    size_t length = ets_print_integer(ets_writer_room(out, ETS_NUMBER_SIZE), value);
    out->used += length;
}

void ets_json_integer(ets_json *json, const char *key, int64_t value) {
    begin_value(json, key);
    ets_put_bytes(json->out, "-", value < 0);
    put_digits(json->out, value < 0 ? -(uint64_t)value : (uint64_t)value);
    end_value(json);
}

void ets_json_thousandths(ets_json *json, const char *key, uint64_t thousandths) {
    unsigned rest = (unsigned)(thousandths % 1000);
    const char decimals[] = {'.', (char)('0' + rest / 100), (char)('0' + rest / 10 % 10),
                             (char)('0' + rest % 10)};
    begin_value(json, key);
    put_digits(json->out, thousandths / 1000);
    ets_put_bytes(json->out, decimals, sizeof decimals);
    end_value(json);
}

void ets_json_index(ets_json *json, const char *key, int64_t value) {
    if (value < 0) {
        ets_json_null(json, key);
    } else {
        ets_json_integer(json, key, value);
    }
}

void ets_json_number(ets_json *json, const char *key, double value) {
    char text[ETS_NUMBER_SIZE] = "null";
    if (isfinite(value)) {
        ets_print_number(text, value);
    }
    put_literal(json, key, text);
}

void ets_json_string(ets_json *json, const char *key, const char *text) {
    if (!text) {
        ets_json_null(json, key);
        return;
    }
    begin_value(json, key);
    put_string(json->out, text);
    end_value(json);
}

void ets_json_strings(ets_json *json, const char *key, ets_texts texts) {
    ets_json_begin_array(json, key);
    for (size_t i = 0; i < texts.count; i++) {
        ets_json_string(json, NULL, texts.items[i]);
    }
    ets_json_end_array(json);
}

void ets_json_repeat(ets_json *json, ets_bytes members) {
    if (members.size) {
        begin_value(json, NULL);
        ets_put_bytes(json->out, members.data, members.size);
        end_value(json);
    }
}
