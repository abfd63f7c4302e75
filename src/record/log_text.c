#include "record/log_text.h"

ets_log_text ets_cut_log_text(const char *text, size_t limit) {
    ets_log_text cut = {text, 0};
    while (text != NULL && cut.length < limit && text[cut.length] != '\0') {
        cut.length++;
    }
    /* Steps back to the first byte of a character that the cut would split. */
    for (int i = 0; i < 3 && cut.length != 0 && ((uint8_t)text[cut.length] & 0xc0) == 0x80; i++) {
        cut.length--;
    }
    return cut;
}

const char *ets_log_file_name(const char *path) {
    const char *name = path;
    for (; path != NULL && *path != '\0'; path++) {
        name = *path == '/' ? path + 1 : name;
    }
    return name;
}
