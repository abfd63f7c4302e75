/* Both paths through the inner loop, against the closed forms for sums of 1, 2, ... n and of their squares.
 */
#include <math.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stdint.h>
#include <string.h>

#include <cmocka.h>

#include "analysis/numerics/numerics.h"
#include "analysis/numerics/sums.h"

enum {
    LONGEST = 37
};

static ets_sums (*const paths[])(const void *, const void *, size_t, bool) = {ets_sum_block,
                                                                              ets_sum_block_plainly};

/* Stores factor, 2 * factor and so on, one byte into `memory`. */
static void *fill(uint8_t *memory, double factor, bool wide) {
    for (size_t i = 0; i < LONGEST; i++) {
        double value = factor * (double)(i + 1);
        float narrow = (float)value;
        size_t size = wide ? sizeof value : sizeof narrow;
        memcpy(memory + 1 + i * size, wide ? (void *)&value : &narrow, size);
    }
    return memory + 1;
}

static void sums_are_right_at_every_length(void **state) {
    (void)state;
    uint8_t actual[1 + LONGEST * sizeof(double)], reference[sizeof actual];
    for (size_t variant = 0; variant < 4; variant++) {
        bool wide = variant % 2;
        for (size_t count = 1; count <= LONGEST; count++) {
            ets_sums sums = paths[variant / 2](fill(actual, -1, wide), fill(reference, 2, wide), count, wide);
            double n = (double)count, squares = n * (n + 1) * (2 * n + 1) / 6;
            ets_sums expected = {-n,          -1,           -n * (n + 1) / 2, squares,
                                 4 * squares, -2 * squares, 9 * squares,      3 * n};
            assert_memory_equal(&sums, &expected, sizeof sums);
        }
    }
}

static void a_value_that_is_not_finite_shows_in_any_position(void **state) {
    (void)state;
    for (size_t variant = 0; variant < 4; variant++) {
        for (size_t position = 0; position < LONGEST; position++) {
            float values[LONGEST] = {0};
            values[position] = variant % 2 ? NAN : INFINITY;
            assert_true(!isfinite(paths[variant / 2](values, values, LONGEST, false).error_power));
        }
    }
}

static ets_elements elements_of(const double values[5]) {
    static const int64_t size = 5;
    ets_trace_tensor tensor = {.shape = {&size, 1, 7}, .data = {(const uint8_t *)values, 5 * sizeof *values}};
    ets_elements elements;
    assert_int_equal(ets_resolve_tensor(&tensor, (ets_bytes){0}, &elements), ETS_PRESENT);
    return elements;
}

static void closeness_scales_with_the_reference(void **state) {
    (void)state;
    const double actual[] = {NAN, 111, 100, 1e308, 0}, reference[] = {NAN, 100, 88, INFINITY, NAN};
    ets_elements ours = elements_of(actual), theirs = elements_of(reference);
    ets_closeness closeness = ets_check_close(&ours, &theirs, 0.1, 1.5);
    assert_int_equal(closeness.outside, 3);
    assert_int_equal(closeness.first, 2);
    assert_true(closeness.actual == 100 && closeness.reference == 88);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(sums_are_right_at_every_length),
        cmocka_unit_test(a_value_that_is_not_finite_shows_in_any_position),
        cmocka_unit_test(closeness_scales_with_the_reference),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
