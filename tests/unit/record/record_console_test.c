/* The expected lines were made with Python's struct, zlib and base64. */
#include <etscope/record_console.h>
#include <setjmp.h>
#include <stdarg.h>
#include <string.h>

#include <cmocka.h>

typedef struct terminal {
    char text[512];
    size_t used;
    int refusals;
} terminal;

static int print(void *context, const void *line, size_t size) {
    terminal *screen = context;
    assert_in_range(size, 1, 79);
    assert_int_equal(((const char *)line)[size - 1], '\n');
    if (screen->refusals > 0) {
        return screen->refusals--;
    }
    memcpy(screen->text + screen->used, line, size);
    screen->used += size;
    return 0;
}

static void a_stream_is_printed_at_once(void **state) {
    (void)state;
    uint8_t data[50];
    for (size_t i = 0; i < sizeof data; i++) {
        data[i] = (uint8_t)(5 * i);
    }
    terminal screen = {0};
    ets_console console;
    ets_console_init(&console, 3, print, &screen);
    assert_int_equal(ets_console_stream(&console, data, sizeof data), 0);
    assert_int_equal(ets_console_stream(&console, data, 0), 0);
    assert_string_equal(screen.text,
                        "@ets[AwAAAAAFCg8UGR4jKC0yNzxBRktQVVpfZGluc3h9goeMkZaboKWqr7S5vsPIzdLX3OFFx5v3]\n"
                        "@ets[AwEAAObr8PW1FRLC]\n");
}

static void a_packet_may_end_anywhere_in_a_group_of_three(void **state) {
    (void)state;
    terminal screen = {0};
    ets_console console;
    ets_console_init(&console, 0, print, &screen);
    for (size_t size = 3; size > 0; size--) {
        assert_int_equal(ets_console_stream(&console, "\xff\xff\xff", size), 0);
    }
    assert_string_equal(screen.text, "@ets[AAAAAP///2z50p0]\n@ets[AAEAAP//7JqEMg]\n@ets[AAIAAP8b0ClB]\n");
}

static void pieces_of_a_file_share_lines_and_each_file_counts_from_zero(void **state) {
    (void)state;
    terminal screen = {0};
    ets_console console;
    ets_console_init(&console, 0, print, &screen);
    assert_int_equal(ets_console_write(&console, "ab", 2), 0);
    assert_int_equal(ets_console_write(&console, "c", 1), 0);
    assert_int_equal(screen.used, 0);
    assert_int_equal(ets_console_end(&console), 0);
    assert_int_equal(ets_console_end(&console), 0);
    assert_string_equal(screen.text, "@ets[wAAAAGFiYyXYFJs]\n@ets[wAAAABoxCVc]\n");
}

static void a_refused_line_leaves_a_gap_in_the_numbers(void **state) {
    (void)state;
    static const uint8_t two_lines[60];
    terminal screen = {.refusals = 1};
    ets_console console;
    ets_console_init(&console, 0, print, &screen);
    assert_int_not_equal(ets_console_stream(&console, two_lines, sizeof two_lines), 0);
    assert_int_equal(ets_console_stream(&console, "z", 1), 0);
    assert_string_equal(screen.text, "@ets[AAEAAHpaCE7O]\n");
}

static void a_file_may_come_between_the_chunks_of_a_stream(void **state) {
    (void)state;
    terminal screen = {0};
    ets_console console;
    ets_console_init(&console, 0, print, &screen);
    assert_int_equal(ets_console_stream(&console, "y", 1), 0);
    screen.used = 0;
    assert_int_equal(ets_console_write(&console, "abc", 3), 0);
    assert_int_equal(ets_console_end(&console), 0);
    assert_int_equal(ets_console_stream(&console, "z", 1), 0);
    assert_string_equal(screen.text, "@ets[wAAAAGFiYyXYFJs]\n@ets[AAEAAHpaCE7O]\n");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_stream_is_printed_at_once),
        cmocka_unit_test(a_packet_may_end_anywhere_in_a_group_of_three),
        cmocka_unit_test(pieces_of_a_file_share_lines_and_each_file_counts_from_zero),
        cmocka_unit_test(a_refused_line_leaves_a_gap_in_the_numbers),
        cmocka_unit_test(a_file_may_come_between_the_chunks_of_a_stream),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
