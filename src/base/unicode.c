#include "base/unicode.h"

#include <locale.h>
#include <pthread.h>
#include <string.h>
#include <wchar.h>

static locale_t utf8; /* Kept for the life of the process. */

static void load_locale(void) {
    utf8 = newlocale(LC_CTYPE_MASK, "C.UTF-8", (locale_t)0);
}

ets_character ets_first_character(const char *text) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, load_locale);
    locale_t outer = uselocale(utf8);
    wchar_t wide = 0;
    size_t size = mbrtowc(&wide, text, strnlen(text, 4), &(mbstate_t){0});
    ets_character character = {ETS_INVALID_CODE_POINT, 1, -1};
    if (size <= 4 && wide < ETS_INVALID_CODE_POINT) {
        character = (ets_character){(uint32_t)wide, size, wcwidth(wide)};
    }
    uselocale(outer);
    return character;
}
