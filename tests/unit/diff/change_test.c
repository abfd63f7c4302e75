#include <math.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

#include "analysis/diff/change.h"

/* From scipy.stats.t.isf. */
static const struct {
    double tail, freedom, quantile;
} quantiles[] = {
    {0.025, 1, 12.7062047362},    {1e-08, 1, 31830988.6184},     {0.025, 1.37, 6.88507315664},
    {0.025, 2, 4.30265272975},    {1e-05, 3.5, 31.5850222307},   {0.4, 4, 0.270722294708},
    {0.025, 29, 2.04522964213},   {0.025, 299, 1.96792966907},   {0.025, 301, 1.96787653129},
    {1e-06, 5000, 4.75903795351}, {0.025, 1e+06, 1.95996635681}, {1e-08, 1e+06, 5.61204683437},
};

static void student_quantiles_equal_scipys(void **state) {
    (void)state;
    for (size_t i = 0; i < ETS_COUNT(quantiles); i++) {
        double found = ets_student_quantile(quantiles[i].tail, quantiles[i].freedom);
        assert_true(fabs(found / quantiles[i].quantile - 1) < 1e-8);
    }
}

static void levels_with_no_variance_have_no_margin(void **state) {
    (void)state;
    ets_intervals found = ets_compare_levels((ets_level){4, 0, 2}, (ets_level){5, 0, 2}, 0.05);
    assert_true(found.margin == 0 && found.ratio_low == 1.25 && found.ratio_high == 1.25);
}

static void an_assumed_variance_alone_gives_the_normal_margin(void **state) {
    (void)state;
    ets_intervals found = ets_compare_levels((ets_level){5, 0, 2, 1, 5}, (ets_level){6, 0, 2, 3, 6}, 0.05);
    assert_true(fabs(found.margin - 2 * 1.95996) < 1e-4);
}

/* At either end, the new level less the scaled base is exactly at the edge of being noise. */
static void the_ratios_bounds_solve_fiellers_equation(void **state) {
    (void)state;
    ets_intervals found =
        ets_compare_levels((ets_level){100, 0, 0, 9, 100}, (ets_level){120, 0, 0, 16, 120}, 0.05);
    const double bounds[] = {found.ratio_low, found.ratio_high};
    for (size_t i = 0; i < ETS_COUNT(bounds); i++) {
        double score = (120 - bounds[i] * 100) / sqrt(16 + bounds[i] * bounds[i] * 9);
        assert_true(fabs(score - (i ? -1.95996 : 1.95996)) < 1e-4);
    }
    assert_true(isnan(ets_compare_levels((ets_level){5, .assumed = 9}, (ets_level){6}, 0.05).ratio_high));
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(student_quantiles_equal_scipys),
        cmocka_unit_test(levels_with_no_variance_have_no_margin),
        cmocka_unit_test(an_assumed_variance_alone_gives_the_normal_margin),
        cmocka_unit_test(the_ratios_bounds_solve_fiellers_equation),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
