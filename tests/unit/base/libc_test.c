/* What stands in for parts of the C library on macOS and Windows, against glibc on every short input. */
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

#include <locale.h>
#include <wchar.h>

#include "base/list.h"
#include "base/system/libc.h"
#include "base/unicode.h"

/* Counting from 0 gives every word of these letters, the shortest first. */
static char *spell(unsigned number, const char *letters, char word[16]) {
    unsigned base = (unsigned)strlen(letters);
    char *end = word;
    for (; number > 0; number = (number - 1) / base) {
        *end++ = letters[(number - 1) % base];
    }
    *end = '\0';
    return word;
}

static void test_patterns_match_as_in_glibc(void **unused) {
    (void)unused;
    static const char *const patterns[] = {"",       "a",   "*",    "a*",    "*B",     "*a*B*", "?",
                                           "a?*",    "**-", "[aB]", "[!a]*", "[^a-c]", "[]a]*", "[a-]?",
                                           "*[A-C]", "[",   "a[B",  "\\a",   "\\*",    "a\\[*", "[\\]]"};
    static const int flags[] = {0, FNM_CASEFOLD, FNM_NOESCAPE};
    char text[16];
    for (size_t i = 0; i < ETS_COUNT(patterns) * ETS_COUNT(flags); i++) {
        const char *pattern = patterns[i / ETS_COUNT(flags)];
        int flag = flags[i % ETS_COUNT(flags)];
        for (unsigned number = 0; number < 4681; number++) {
            spell(number, "aBb-[]*\\", text);
            if (ets_fnmatch(pattern, text, flag) != fnmatch(pattern, text, flag)) {
                fail_msg("\"%s\" on \"%s\" with flags %d", pattern, text, flag);
            }
        }
    }
}

static void test_text_is_found_and_split_as_in_glibc(void **unused) {
    (void)unused;
    char text[16], wanted[16], ours[16], theirs[16];
    for (unsigned number = 0; number < 364 * 40; number++) {
        size_t size = strlen(spell(number / 40, "aAb", text));
        size_t wanted_size = strlen(spell(number % 40, "aAb", wanted));
        assert_ptr_equal(ets_memmem(text, size, wanted, wanted_size),
                         memmem(text, size, wanted, wanted_size));
        assert_ptr_equal(ets_strcasestr(text, wanted), strcasestr(text, wanted));
        assert_int_equal(ets_stpcpy(ours, text) - ours, stpcpy(theirs, text) - theirs);
        char *our_rest = ours, *their_rest = theirs;
        while (their_rest) {
            assert_string_equal(ets_strsep(&our_rest, wanted), strsep(&their_rest, wanted));
        }
        assert_null(ets_strsep(&our_rest, wanted));
    }
}

static int by_tens(const void *left, const void *right) {
    return *(const int *)left % 100 / 10 - *(const int *)right % 100 / 10;
}

static void test_a_sort_keeps_ties_in_order(void **unused) {
    (void)unused;
    for (int count = 0; count < 70; count++) {
        int items[70], expected[70], placed = 0;
        for (int i = 0; i < count; i++) {
            items[i] = i * 37;
        }
        for (int i = 0; i < 10 * count; i++) {
            if (items[i % count] % 100 / 10 == i / count) {
                expected[placed++] = items[i % count];
            }
        }
        ets_stable_sort(items, (size_t)count, sizeof *items, by_tens);
        assert_memory_equal(items, expected, (size_t)count * sizeof *items);
    }
}

/* The bytes are those on each side of every boundary in UTF-8. */
static void test_utf8_is_decoded_as_in_glibc(void **unused) {
    (void)unused;
    assert_non_null(setlocale(LC_CTYPE, "C.UTF-8"));
    const char *bytes = "\x7f\x80\x8f\x90\x9f\xa0\xbf\xc0\xc1\xc2\xdf\xe0\xed\xef\xf0\xf4\xf5\xf8";
    char text[16];
    for (unsigned number = 1; strlen(spell(number, bytes, text)) <= 4; number++) {
        wchar_t wide = 0;
        size_t size = mbrtowc(&wide, text, strlen(text), &(mbstate_t){0});
        bool is_valid = size <= 4 && wide < ETS_INVALID_CODE_POINT;
        ets_character character = ets_first_character(text);
        assert_int_equal(character.code_point, is_valid ? wide : ETS_INVALID_CODE_POINT);
        assert_int_equal(character.size, is_valid ? size : 1);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_patterns_match_as_in_glibc),
        cmocka_unit_test(test_text_is_found_and_split_as_in_glibc),
        cmocka_unit_test(test_a_sort_keeps_ties_in_order),
        cmocka_unit_test(test_utf8_is_decoded_as_in_glibc),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
