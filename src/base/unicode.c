#include "base/unicode.h"

#include "base/system/system.h"

ets_character ets_first_character(const char *text) {
    /* By a sequence's size, the least code point that needs it. */
    static const uint32_t least[] = {0, 0, 0x80, 0x800, 0x10000};
    static const ets_character invalid = {ETS_INVALID_CODE_POINT, 1, -1};
    const uint8_t *bytes = (const uint8_t *)text;
    if (*bytes >= 0xf8 || (*bytes & 0xc0) == 0x80) {
        return invalid;
    }
    size_t size = *bytes < 0x80 ? 1 : *bytes < 0xe0 ? 2 : *bytes < 0xf0 ? 3 : 4;
    uint32_t code_point = size == 1 ? *bytes : *bytes & 0x7fU >> size;
    for (size_t i = 1; i < size; i++) {
        if ((bytes[i] & 0xc0) != 0x80) {
            return invalid;
        }
        code_point = code_point << 6 | (bytes[i] & 0x3f);
    }
    bool is_surrogate = code_point >= 0xd800 && code_point <= 0xdfff;
    if (code_point < least[size] || is_surrogate || code_point >= ETS_INVALID_CODE_POINT) {
        return invalid;
    }
    return (ets_character){code_point, size, ets_character_columns(code_point)};
}
