#include <math.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

#include "formats/etrecord/formula.h"

/* The text's value where s0 is 7 and s1 is 10. */
static double value_of(const char *text) {
    ets_arena *arena = ets_arena_open();
    ets_keys symbols = {0};
    ets_keys_add_text(arena, &symbols, "s0");
    ets_keys_add_text(arena, &symbols, "s1");
    const ets_formula *formula =
        ets_parse_formula(arena, &symbols, (ets_bytes){(const uint8_t *)text, strlen(text)});
    double value = ets_evaluate(formula, &(ets_binding){(const double[]){7, 10}, 2, NAN});
    ets_arena_close(arena);
    return value;
}

static void formulas_follow_pythons_rules(void **state) {
    (void)state;
    static const struct {
        const char *text;
        double value;
    } cases[] = {
        {"16*s0", 112},
        {"s0 + s1", 17},
        {"s1 - s0 - 1", 2},
        {"3*s0**2", 147},
        {"-s0**2", -49},
        {"2**3**2", 512},
        {"(((s1 - 1)//2)) + 1", 5},
        {"s1//4*s0", 14},
        {"(-s0)//2", -4},
        {"-s0 % 4", 1},
        {"Mod(s1, s0)", 3},
        {"Max(1, s0, s1 - 5)", 7},
        {"Min(8, s1)", 8},
        {"CeilToInt(IntTrueDiv(s1, 4))", 3},
        {"TruncToInt(0.5*ToFloat(s0))", 3},
        {"floor(s0/2) + ceiling(s0/2)", 7},
    };
    for (size_t i = 0; i < ETS_COUNT(cases); i++) {
        if (value_of(cases[i].text) != cases[i].value) {
            fail_msg("%s gives %g", cases[i].text, value_of(cases[i].text));
        }
    }
}

static void what_cannot_be_worked_out_has_no_value(void **state) {
    (void)state;
    static const char *const texts[] = {"",        "u3",      "Max(1, u3)", "u3**0", "s0//0",
                                        "s0 +",    "(s0",     "s0 s1",      "2s0",   "Max()",
                                        "s0 >= 0", "Sin(s0)", "s1**999",    "1e999"};
    for (size_t i = 0; i < ETS_COUNT(texts); i++) {
        if (!isnan(value_of(texts[i]))) {
            fail_msg("%s gives %g", texts[i], value_of(texts[i]));
        }
    }
}

static void long_and_deep_formulas_are_refused(void **state) {
    (void)state;
    static char text[1 << 20];
    for (size_t i = 0; i + 1 < sizeof text; i++) {
        text[i] = "1+"[i % 2];
    }
    assert_true(isnan(value_of(text)));
    text[ETS_MAX_FORMULA_PARTS - 1] = '\0';
    assert_true(2 * value_of(text) == (double)ETS_MAX_FORMULA_PARTS);
    assert_true(isnan(value_of(memset(text, '(', sizeof text - 1))));
    assert_true(isnan(value_of(memset(text, '-', sizeof text - 1))));
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(formulas_follow_pythons_rules),
        cmocka_unit_test(what_cannot_be_worked_out_has_no_value),
        cmocka_unit_test(long_and_deep_formulas_are_refused),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
