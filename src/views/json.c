#include "views/json.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>

#include "base/units.h"

enum {
    SCHEMA = 1
};

static bool is_plain(char character) {
    return character >= ' ' && character <= '~' && character != '"' && character != '\\' && character != '<';
}

/* Returns the bytes that it took. */
static size_t put_special(ets_writer *out, const char *text) {
    uint32_t code_point = 0;
    size_t size = ets_decode_utf8(text, strnlen(text, 4), &code_point);
    if (code_point == '"' || code_point == '\\') {
        ets_print(out, "\\%c", *text);
    } else if (code_point == ETS_INVALID_CODE_POINT) {
        ets_put(out, "\\ufffd");
    } else if (code_point < 0xa0 || (code_point >= 0x2000 && code_point < 0x2070)) {
        ets_print(out, "\\u%04x", code_point);
    } else {
        ets_put_bytes(out, text, size);
    }
    return size;
}

static void put_string(ets_writer *out, const char *text) {
    ets_put_bytes(out, "\"", 1);
    while (*text) {
        size_t plain = 0;
        while (is_plain(text[plain])) {
            plain++;
        }
        ets_put_bytes(out, text, plain);
        text += plain;
        text += *text ? put_special(out, text) : 0;
    }
    ets_put_bytes(out, "\"", 1);
}

static void begin_value(ets_json *json, const char *key) {
    ets_put_bytes(json->out, ",", json->needs_comma);
    if (key) {
        put_string(json->out, key);
        ets_put_bytes(json->out, ":", 1);
    }
}

static void end_value(ets_json *json) {
    json->needs_comma = json->depth > 0;
    ets_put_bytes(json->out, "\n", json->depth == 0);
}

static void put_literal(ets_json *json, const char *key, const char *literal) {
    begin_value(json, key);
    ets_put(json->out, literal);
    end_value(json);
}

static void begin_container(ets_json *json, const char *key, const char *bracket) {
    begin_value(json, key);
    ets_put(json->out, bracket);
    json->depth++;
    json->needs_comma = false;
}

static void end_container(ets_json *json, const char *bracket) {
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

void ets_json_integer(ets_json *json, const char *key, int64_t value) {
    if (value >= 0 && value <= UINT32_MAX) {
        ets_json_number(json, key, (double)value); /* Much quicker than printf. */
        return;
    }
    begin_value(json, key);
    ets_print(json->out, "%" PRId64, value);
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
