#include <math.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

#include "analysis/diff/paired.h"
#include "base/list.h"

enum {
    MOST = 1000
};

static double base[MOST], changed[MOST], scratch[MOST];

/* Pair i differs by i + 1, so a bound's value is its rank, before the 0.5% that is allowed for placement. */
static ets_paired_change compare_ranks(size_t count, double risk) {
    for (size_t i = 0; i < count; i++) {
        base[i] = 100;
        changed[i] = 100 + (double)(count - i);
    }
    return ets_compare_pairs(base, changed, count, risk, scratch);
}

/* Worked out in whole numbers: sum(2**n >= comb(n, k) * (n + 1) / Fraction(risk) for k in range(n // 2)). */
static const struct {
    size_t count;
    double risk, rank;
} ranks[] = {{8, 0.05, 1},      {20, 0.05, 4},   {101, 0.05, 35},
             {1000, 0.05, 445}, {30, 0.0001, 3}, {1000, 0.0001, 422}};

static void the_bounds_are_the_exact_order_statistics(void **state) {
    (void)state;
    for (size_t i = 0; i < ETS_COUNT(ranks); i++) {
        ets_paired_change found = compare_ranks(ranks[i].count, ranks[i].risk);
        double count = (double)ranks[i].count;
        assert_true(found.base == 100 && found.amount.value == (count + 1) / 2);
        assert_true(fabs(found.amount.low - (ranks[i].rank - 0.5)) < 1e-9);
        assert_true(fabs(found.amount.high - (count + 1 - ranks[i].rank + 0.5)) < 1e-9);
        assert_true(fabs(found.relative.low - (ranks[i].rank - 0.5) / 100) < 1e-12);
    }
}

static void too_few_pairs_give_no_interval(void **state) {
    (void)state;
    ets_paired_change few = compare_ranks(ETS_LEAST_PAIRS - 1, 0.05);
    assert_true(few.amount.value == 4 && isnan(few.amount.low) && isnan(few.relative.high));
    assert_false(ets_pairs_decide(&few, NAN));
    assert_true(isnan(compare_ranks(0, 0.05).amount.value));
}

static void a_base_of_zero_gives_no_nan(void **state) {
    (void)state;
    for (size_t i = 0; i < 10; i++) {
        base[i] = 0;
        changed[i] = i > 0;
    }
    ets_paired_change found = ets_compare_pairs(base, changed, 10, 0.05, scratch);
    assert_true(found.amount.value == 1 && isinf(found.relative.value) && found.relative.low == -0.005);
}

/* A time from 50 to 130, or in one run in five a stall of 2,400 or more. */
static double disturbed_time(uint64_t *seed) {
    *seed = *seed * 6364136223846793005U + 1442695040888963407U;
    double uniform = (double)(*seed >> 11) / 0x1p53;
    return uniform < 0.8 ? 50 + 100 * uniform : 3000 * uniform;
}

/* Both sides are the same, so an interval is wrong if it would leave out 0 but for the allowance. */
static void looking_after_every_pair_keeps_the_risk(void **state) {
    (void)state;
    enum {
        TRIALS = 400,
        PAIRS = 100
    };
    uint64_t seed = 1;
    int wrong = 0;
    for (int trial = 0; trial < TRIALS; trial++) {
        bool misled = false;
        for (size_t i = 0; i < PAIRS && !misled; i++) {
            base[i] = disturbed_time(&seed);
            changed[i] = disturbed_time(&seed);
            ets_estimate found = ets_compare_pairs(base, changed, i + 1, 0.05, scratch).relative;
            misled = found.low > -0.005 || found.high < 0.005;
        }
        wrong += misled;
    }
    assert_in_range(wrong, 1, TRIALS / 20);
}

static void pairs_decide_when_the_limit_and_the_direction_are_settled(void **state) {
    (void)state;
    static const struct {
        double low, high, limit;
        bool decided;
    } cases[] = {
        {0.06, 0.2, 0.05, true},     {0.04, 0.2, 0.05, false},    {0.04, 0.2, NAN, true},
        {0.015, 0.045, 0.05, true},  {-0.01, 0.045, 0.05, false}, {-0.01, 0.01, 0.05, true},
        {-0.01, 0.01, 0.005, false}, {-0.3, -0.1, 0.05, true},    {-0.3, 0.01, NAN, false},
    };
    for (size_t i = 0; i < ETS_COUNT(cases); i++) {
        ets_paired_change change = {.relative = {.low = cases[i].low, .high = cases[i].high}};
        assert_int_equal(ets_pairs_decide(&change, cases[i].limit), cases[i].decided);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_bounds_are_the_exact_order_statistics),
        cmocka_unit_test(too_few_pairs_give_no_interval),
        cmocka_unit_test(a_base_of_zero_gives_no_nan),
        cmocka_unit_test(looking_after_every_pair_keeps_the_risk),
        cmocka_unit_test(pairs_decide_when_the_limit_and_the_direction_are_settled),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
