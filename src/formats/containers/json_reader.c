#include "formats/containers/json_reader.h"

enum {
    LONGEST_NUMBER = 400, /* In characters. A double written out in full takes some 330. */
    REPLACEMENT_CHARACTER = 0xfffd,
};

ets_json_reader ets_json_reader_over(ets_bytes bytes) {
    const char *start = bytes.size ? (const char *)bytes.data : "";
    return (ets_json_reader){.start = start, .at = start, .end = start + bytes.size};
}

void ets_json_reject(ets_json_reader *reader, const char *fault) {
    if (!reader->fault) {
        reader->fault = fault;
        reader->fault_position = (size_t)(reader->at - reader->start);
    }
    reader->at = reader->end;
}

/* Moves past white space and gives the byte there, or 0 at the end. */
static inline char next_byte(ets_json_reader *reader) {
    for (; reader->at < reader->end; reader->at++) {
        char byte = *reader->at;
        if (byte > ' ' || (byte != ' ' && byte != '\n' && byte != '\r' && byte != '\t')) {
            return byte;
        }
    }
    return 0;
}

static inline bool expect(ets_json_reader *reader, char byte, const char *fault) {
    if (next_byte(reader) != byte) {
        ets_json_reject(reader, reader->at == reader->end ? "the text ends early" : fault);
        return false;
    }
    reader->at++;
    return true;
}

static inline bool take_word(ets_json_reader *reader, const char *word) {
    size_t size = strlen(word);
    bool found = (size_t)(reader->end - reader->at) >= size && memcmp(reader->at, word, size) == 0;
    reader->at += found ? size : 0;
    return found;
}

static bool is_digit(char byte) {
    return byte >= '0' && byte <= '9';
}

bool ets_json_finish(ets_json_reader *reader) {
    next_byte(reader);
    if (reader->at != reader->end) {
        ets_json_reject(reader, "text after the value");
    }
    return !reader->fault;
}

ets_json_kind ets_json_peek(ets_json_reader *reader) {
    static const uint8_t kinds[256] = {
        ['n'] = ETS_JSON_NULL,   ['t'] = ETS_JSON_BOOL,   ['f'] = ETS_JSON_BOOL,
        ['-'] = ETS_JSON_NUMBER, ['I'] = ETS_JSON_NUMBER, ['N'] = ETS_JSON_NUMBER,
        ['"'] = ETS_JSON_STRING, ['['] = ETS_JSON_ARRAY,  ['{'] = ETS_JSON_OBJECT,
    };
    char byte = next_byte(reader);
    return is_digit(byte) ? ETS_JSON_NUMBER : (ets_json_kind)kinds[(uint8_t)byte];
}

static void enter(ets_json_reader *reader, char opener, const char *fault) {
    if (expect(reader, opener, fault) && ++reader->depth > ETS_JSON_MAX_DEPTH) {
        ets_json_reject(reader, "nesting is too deep");
    }
    reader->just_entered = true;
}

static inline bool advance(ets_json_reader *reader, char closer) {
    bool is_first = reader->just_entered;
    reader->just_entered = false;
    if (next_byte(reader) == closer) {
        reader->at++;
        reader->depth--;
        return false;
    }
    return is_first ? !reader->fault : expect(reader, ',', "expected a comma");
}

void ets_json_enter_object(ets_json_reader *reader) {
    enter(reader, '{', "expected an object");
}

bool ets_json_next_member(ets_json_reader *reader, ets_json_text *key) {
    if (!advance(reader, '}')) {
        return false;
    }
    *key = ets_json_read_text(reader);
    return expect(reader, ':', "expected a colon");
}

bool ets_json_next_present_member(ets_json_reader *reader, ets_json_text *key) {
    while (ets_json_next_member(reader, key)) {
        if (!ets_json_skip_null(reader)) {
            return true;
        }
    }
    return false;
}

bool ets_json_next_member_named(ets_json_reader *reader, const char *name) {
    for (ets_json_text key; ets_json_next_present_member(reader, &key); ets_json_skip(reader)) {
        if (ets_json_text_is(key, name)) {
            return true;
        }
    }
    return false;
}

void ets_json_enter_array(ets_json_reader *reader) {
    enter(reader, '[', "expected an array");
}

bool ets_json_next_element(ets_json_reader *reader) {
    return advance(reader, ']');
}

typedef char byte_vector __attribute__((vector_size(16)));

static inline byte_vector load_vector(const char *at) {
    byte_vector vector;
    memcpy(&vector, at, sizeof vector);
    return vector;
}

static inline size_t first_set_byte(uint64_t word) {
#if __BYTE_ORDER__ == __ORDER_BIG_ENDIAN__
    return (size_t)__builtin_clzll(word) / 8;
#else
    return (size_t)__builtin_ctzll(word) / 8;
#endif
}

/* The first quote from `at` that may end a string, or `end`. Most of a graph is JSON within strings, with
 * an escaped quote every few bytes, so this passes a quote behind a lone backslash without stopping. */
static inline const char *find_quote(const ets_json_reader *reader, const char *at) {
    for (; at - reader->start >= 2 && reader->end - at >= 16; at += 16) {
        byte_vector escaped = (byte_vector)((load_vector(at - 1) == '\\') & (load_vector(at - 2) != '\\'));
        byte_vector quotes = (byte_vector)(load_vector(at) == '"') & ~escaped;
        uint64_t halves[2];
        memcpy(halves, &quotes, sizeof halves);
        if (halves[0] | halves[1]) {
            return at + (halves[0] ? first_set_byte(halves[0]) : 8 + first_set_byte(halves[1]));
        }
    }
    const char *quote = memchr(at, '"', (size_t)(reader->end - at));
    return quote ? quote : reader->end;
}

ets_json_text ets_json_read_text(ets_json_reader *reader) {
    if (expect(reader, '"', "expected a string")) {
        const char *first = reader->at;
        for (const char *at = first; (at = find_quote(reader, at)) < reader->end; at++) {
            const char *backslashes = at;
            while (backslashes[-1] == '\\') {
                backslashes--;
            }
            if ((at - backslashes) % 2 == 0) {
                reader->at = at + 1;
                return (ets_json_text){first, (size_t)(at - first)};
            }
        }
        ets_json_reject(reader, "a string has no end");
    }
    return (ets_json_text){"", 0};
}

bool ets_json_skip_null(ets_json_reader *reader) {
    return next_byte(reader) == 'n' && take_word(reader, "null");
}

bool ets_json_read_bool(ets_json_reader *reader) {
    next_byte(reader);
    if (take_word(reader, "true")) {
        return true;
    }
    if (!take_word(reader, "false")) {
        ets_json_reject(reader, "expected true or false");
    }
    return false;
}

static bool take_digits(ets_json_reader *reader) {
    const char *first = reader->at;
    while (reader->at < reader->end && is_digit(*reader->at)) {
        reader->at++;
    }
    return reader->at > first;
}

/* Moves past a number, and says whether it is a plain integer. */
static bool take_number(ets_json_reader *reader) {
    if (take_word(reader, "NaN")) {
        return false;
    }
    take_word(reader, "-");
    if (take_word(reader, "Infinity")) {
        return false;
    }
    bool is_valid = take_word(reader, "0") || take_digits(reader);
    const char *integer_end = reader->at;
    if (is_valid && take_word(reader, ".")) {
        is_valid = take_digits(reader);
    }
    if (is_valid && (take_word(reader, "e") || take_word(reader, "E"))) {
        if (!take_word(reader, "+")) {
            take_word(reader, "-");
        }
        is_valid = take_digits(reader);
    }
    if (!is_valid) {
        ets_json_reject(reader, "expected a number");
    }
    return is_valid && reader->at == integer_end;
}

/* Converts the text from `first` to the reader's position, which is a plain integer. */
static bool convert_integer(const ets_json_reader *reader, const char *first, int64_t *value) {
    int sign = *first == '-' ? -1 : 1;
    for (const char *digit = first + (sign < 0); digit < reader->at; digit++) {
        if (__builtin_mul_overflow(*value, 10, value) ||
            __builtin_add_overflow(*value, sign * (*digit - '0'), value)) {
            return false;
        }
    }
    return true;
}

int64_t ets_json_read_integer(ets_json_reader *reader) {
    next_byte(reader);
    const char *first = reader->at;
    int64_t value = 0;
    if (take_number(reader) && convert_integer(reader, first, &value)) {
        return value;
    }
    ets_json_reject(reader, "expected a 64-bit integer");
    return 0;
}

int32_t ets_json_text_to_index(ets_json_reader *reader, ets_json_text text) {
    ets_json_reader digits = ets_json_reader_over((ets_bytes){(const uint8_t *)text.data, text.size});
    int64_t index = ets_json_read_integer(&digits);
    if (!ets_json_finish(&digits) || index < 0 || index > INT32_MAX) {
        ets_json_reject(reader, "expected an index in a string");
        return 0;
    }
    return (int32_t)index;
}

double ets_json_read_number(ets_json_reader *reader) {
    next_byte(reader);
    const char *first = reader->at;
    int64_t integer = 0;
    if (take_number(reader) && convert_integer(reader, first, &integer)) {
        return (double)integer;
    }
    size_t size = (size_t)(reader->at - first);
    if (reader->fault || size > LONGEST_NUMBER) {
        ets_json_reject(reader, "a number is too long");
        return 0;
    }
    char text[LONGEST_NUMBER + 1];
    memcpy(text, first, size);
    text[size] = 0;
    return strtod(text, NULL);
}

void ets_json_skip(ets_json_reader *reader) {
    ets_json_text key;
    switch (ets_json_peek(reader)) {
    case ETS_JSON_OBJECT:
        for (ets_json_enter_object(reader); ets_json_next_member(reader, &key);) {
            ets_json_skip(reader);
        }
        break;
    case ETS_JSON_ARRAY:
        for (ets_json_enter_array(reader); ets_json_next_element(reader);) {
            ets_json_skip(reader);
        }
        break;
    case ETS_JSON_STRING:
        ets_json_read_text(reader);
        break;
    case ETS_JSON_NUMBER:
        take_number(reader);
        break;
    case ETS_JSON_BOOL:
        ets_json_read_bool(reader);
        break;
    default:
        if (!ets_json_skip_null(reader)) {
            ets_json_reject(reader, reader->at == reader->end ? "the text ends early" : "expected a value");
        }
    }
}

/* The code unit of the \uXXXX at `at`, or 0 if there is none. */
static uint32_t code_unit(const char *at, const char *end) {
    if (end - at < 6 || at[0] != '\\' || at[1] != 'u') {
        return 0;
    }
    uint32_t unit = 0;
    for (int i = 2; i < 6; i++) {
        int letter = at[i] | 0x20;
        if (!is_digit(at[i]) && (letter < 'a' || letter > 'f')) {
            return 0;
        }
        unit = unit << 4 | (uint32_t)(is_digit(at[i]) ? at[i] - '0' : letter - 'a' + 10);
    }
    return unit;
}

/* Decodes the escape at `*at` and moves past it. */
static uint32_t take_escape(const char **at, const char *end) {
    static const char simple[256] = {['"'] = '"',  ['\\'] = '\\', ['/'] = '/',  ['b'] = '\b',
                                     ['f'] = '\f', ['n'] = '\n',  ['r'] = '\r', ['t'] = '\t'};
    uint32_t unit = code_unit(*at, end);
    if (!unit) {
        bool is_zero = end - *at >= 6 && memcmp(*at, "\\u0000", 6) == 0;
        uint8_t byte = end - *at >= 2 ? (uint8_t)simple[(uint8_t)(*at)[1]] : 0;
        *at += ETS_MIN(is_zero ? 6 : 2, end - *at);
        return byte ? byte : REPLACEMENT_CHARACTER;
    }
    *at += 6;
    uint32_t low = code_unit(*at, end);
    if ((unit & 0xfc00) == 0xd800 && (low & 0xfc00) == 0xdc00) {
        *at += 6;
        return 0x10000 + ((unit & 0x3ff) << 10 | (low & 0x3ff));
    }
    return (unit & 0xf800) == 0xd800 ? REPLACEMENT_CHARACTER : unit;
}

static char *put_utf8(char *out, uint32_t code_point) {
    static const uint8_t lead[] = {0, 0xc0, 0xe0, 0xf0};
    int more = (code_point >= 0x80) + (code_point >= 0x800) + (code_point >= 0x10000);
    *out++ = (char)(lead[more] | code_point >> (6 * more));
    while (more--) {
        *out++ = (char)(0x80 | (code_point >> (6 * more) & 0x3f));
    }
    return out;
}

char *ets_json_decode(ets_arena *arena, ets_json_text text) {
    const char *end = text.data + text.size;
    if (!memchr(text.data, '\\', text.size)) {
        return ets_copy_text(arena, text.data, text.size);
    }
    /* A bad escape grows from two bytes to three, or from one if the text ends in it. */
    char *decoded = ETS_NEW(arena, char, text.size + text.size / 2 + 3);
    char *out = decoded;
    for (const char *at = text.data; at < end;) {
        const char *escape = memchr(at, '\\', (size_t)(end - at));
        size_t plain = (size_t)((escape ? escape : end) - at);
        memcpy(out, at, plain);
        out += plain;
        at += plain;
        if (escape) {
            out = put_utf8(out, take_escape(&at, end));
        }
    }
    return decoded;
}

char *ets_json_read_string(ets_json_reader *reader, ets_arena *arena) {
    return ets_json_decode(arena, ets_json_read_text(reader));
}
