/* A confidence interval that may be looked at after every pair.
 *
 * The problem. `etscope run --against` stops as soon as the interval answers the question. An ordinary 95%
 * interval that is looked at again and again will sooner or later leave out the truth by chance, and stopping
 * there reports that chance as a finding.
 *
 * The assumption. The two runs of a pair meet the same machine, and a coin decides which goes first. So if m
 * is the median change, each pair falls below m with a chance of one half, whatever else the machine is
 * doing. Nothing is assumed about how far a pair may stray, so a stall counts as one pair and no more.
 *
 * The method. Suppose that k of n pairs fall below m. The likelihood of that under a coin of unknown bias,
 * drawn uniformly, divided by its likelihood under a fair coin, is
 *
 *     2^n / ((n + 1) * C(n, k)).
 *
 * If m is the true median, this ratio is a martingale that starts at 1, so by Ville's inequality the chance
 * that it ever reaches 1 / risk is at most risk. The interval is every m for which it is below that: the
 * sorted changes, with as many cut from each end as the ratio allows.
 *
 * For example, with 20 pairs the ratio is 43.8 for k = 3 and 10.3 for k = 4. At a risk of 0.05, an m with
 * three pairs or fewer on one side of it is ruled out, so the interval runs from the 4th change to the 17th.
 */
#include "analysis/diff/paired.h"

#include <math.h>

#include "analysis/numerics/statistics.h"

/* A change that is surely smaller than this is not worth more pairs to find its direction. */
#define NEGLIGIBLE_CHANGE 0.02

/* Two copies of one model differ by about this fraction, in every pair alike, because of where their memory
 * happens to lie. More pairs cannot show that, so each end of an interval is moved out by it. */
#define PLACEMENT 0.005

/* The rank, from 1, of the change at which the interval begins. It is 0 if no value can be ruled out. */
static size_t rank_of_bound(size_t count, double risk) {
    double log_ratio = (double)count * log(2) - log((double)count + 1);
    size_t below = 0;
    for (; 2 * below < count && log_ratio >= -log(risk); below++) {
        log_ratio -= log((double)(count - below) / (double)(below + 1));
    }
    return below;
}

/* It sorts the values. The middle two are averaged directly, since interpolation would turn infinity to NaN.
 */
static ets_estimate estimate_median(double *values, size_t count, size_t rank) {
    if (count == 0) {
        return (ets_estimate){NAN, NAN, NAN};
    }
    ets_sort_samples(values, count);
    return (ets_estimate){(values[(count - 1) / 2] + values[count / 2]) / 2, rank ? values[rank - 1] : NAN,
                          rank ? values[count - rank] : NAN};
}

static ets_estimate estimate_excess(const double *base, double factor, const double *changed, size_t count,
                                    size_t rank, double *scratch) {
    for (size_t i = 0; i < count; i++) {
        scratch[i] = changed[i] - factor * base[i];
    }
    return estimate_median(scratch, count, rank);
}

ets_paired_change ets_compare_pairs(const double *base, const double *changed, size_t count, double risk,
                                    double *scratch) {
    ets_paired_change change;
    size_t rank = rank_of_bound(count, risk);
    for (size_t i = 0; i < count; i++) {
        scratch[i] = base[i];
    }
    change.base = estimate_median(scratch, count, 0).value;
    change.amount.value = estimate_excess(base, 1, changed, count, rank, scratch).value;
    change.amount.low = estimate_excess(base, 1 + PLACEMENT, changed, count, rank, scratch).low;
    change.amount.high = estimate_excess(base, 1 - PLACEMENT, changed, count, rank, scratch).high;
    for (size_t i = 0; i < count; i++) {
        scratch[i] = changed[i] == base[i] ? 0 : changed[i] / base[i] - 1;
    }
    change.relative = estimate_median(scratch, count, rank);
    change.relative.low -= PLACEMENT;
    change.relative.high += PLACEMENT;
    return change;
}

bool ets_pairs_decide(const ets_paired_change *change, double limit) {
    double low = change->relative.low, high = change->relative.high;
    bool clear_of_limit = isnan(limit) || low > limit || high < limit;
    return clear_of_limit && (low > 0 || high < 0 || (low > -NEGLIGIBLE_CHANGE && high < NEGLIGIBLE_CHANGE));
}
