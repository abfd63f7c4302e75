/* Findings on how runs differ from each other. */
#include <math.h>

#include "analysis/report/finder.h"

static const double slow_first_run = 1.5; /* Times the median of the others. */
static const double notable_drift = 0.1;
static const double notable_growth = 0.02; /* Of a step, between the earliest steps and the latest. */

enum {
    MOST_CULPRITS = 3,
    FEWEST_RUNS_FOR_DRIFT = 12
};

static const double *sorted_totals(const ets_finder *finder, size_t first, size_t count) {
    const ets_trace *trace = finder->report->analysis->trace;
    double *sorted = ETS_NEW(finder->arena, double, count);
    for (size_t i = 0; i < count; i++) {
        sorted[i] = *(double *)ets_use_indexed(trace, &finder->times->totals[first + i]);
    }
    ets_sort_samples(sorted, count);
    return sorted;
}

void ets_find_slow_start(ets_finder *finder) {
    const ets_time_table *times = finder->times;
    if (times->runs.count < 3) {
        return;
    }
    size_t count = times->runs.count - 1;
    const double *others = sorted_totals(finder, 1, count);
    double usual = ets_percentile(others, count, 50);
    finder->has_slow_start =
        usual > 0 && times->totals[0] >= slow_first_run * usual && times->totals[0] > others[count - 1];
    if (!finder->has_slow_start) {
        return;
    }
    /* --skip counts all the method's runs, so where those are of several kinds it would leave out another. */
    bool can_skip = times->kind.runs.count == times->kind.group->runs.count;
    ETS_FIND(finder, "The first run took %s, %.1f times the median of the others%s.",
             ets_time_text(finder, times->totals[0]), times->totals[0] / usual,
             can_skip ? ets_format(finder->arena, "; --skip %zu leaves it out",
                                   (size_t)finder->report->options.skip + 1)
                      : "");
}

static double slow_excess(const ets_site_time *part) {
    return part->slow_runs * (part->slow_time - part->usual_time);
}

static double stalled_time(const ets_site_time *part) {
    return part->is_recurrent ? 0 : slow_excess(part);
}

/* "relu", "relu (60.0%) and add", or "relu (60.0%) and 4 other places". */
static const char *describe_places(const ets_finder *finder, ets_culprits culprits) {
    double sum = 0;
    for (size_t i = 0; i < culprits.count; i++) {
        sum += culprits.items[i].amount;
    }
    const ets_culprit *first = culprits.items;
    if (culprits.count == 1 || first->amount >= 0.95 * sum) {
        return first->name;
    }
    const char *others = culprits.count == 2
                             ? first[1].name
                             : ets_format(finder->arena, "%zu other places", culprits.count - 1);
    return ets_format(finder->arena, "%s (%s) and %s", first->name,
                      ets_format_share(finder->arena, first->amount / sum), others);
}

void ets_find_stalls(ets_finder *finder) {
    const ets_stalls *stalls = &finder->times->stalls;
    if (stalls->runs <= (size_t)(finder->has_slow_start && stalls->has_first_run)) {
        return;
    }
    ets_culprits culprits = ets_rank_culprits(finder, stalled_time);
    const char *places = culprits.count ? describe_places(finder, culprits) : "no one place";
    size_t runs = finder->times->runs.count;
    if (stalls->runs == 1) {
        ETS_FIND(finder, "1 of %zu runs stalled: run %u lost %s in %s. Typical times leave that out.", runs,
                 stalls->worst_run, ets_time_text(finder, stalls->worst), places);
        return;
    }
    ETS_FIND(
        finder,
        "%zu of %zu runs stalled, for %s in all and up to %s (run %u), in %s. Typical times leave that out.",
        stalls->runs, runs, ets_time_text(finder, stalls->time), ets_time_text(finder, stalls->worst),
        stalls->worst_run, places);
}

static double recurrent_time(const ets_site_time *part) {
    return part->is_recurrent ? slow_excess(part) : 0;
}

void ets_find_recurrent_rows(ets_finder *finder) {
    const ets_time_table *times = finder->times;
    ets_culprits culprits = ets_rank_culprits(finder, recurrent_time);
    for (size_t i = 0; i < ETS_MIN(culprits.count, (size_t)MOST_CULPRITS); i++) {
        const ets_site_time *part = culprits.items[i].largest;
        if (culprits.items[i].amount >= 0.02 * times->typical * (double)times->runs.count) {
            ETS_FIND(
                finder,
                "%s is slow again and again: %s in %u of %zu runs, and %s in the others. That is its own "
                "behaviour, so its typical time includes it.",
                culprits.items[i].name, ets_time_text(finder, part->slow_time), part->slow_runs,
                times->runs.count, ets_time_text(finder, part->usual_time));
        }
    }
}

static double growth_of(const ets_site_time *part) {
    return part->growth;
}

static double typical_if_growing(const ets_site_time *part) {
    return part->growth != 0 ? part->typical : 0;
}

static double amount_named(ets_culprits culprits, const char *name) {
    for (size_t i = 0; i < culprits.count; i++) {
        if (strcmp(culprits.items[i].name, name) == 0) {
            return culprits.items[i].amount;
        }
    }
    return 0;
}

/* A large row's noise may be a notable part of a step, so a row must also grow by a good part of itself, and
 * by more on a busy machine. */
void ets_find_growth(ets_finder *finder) {
    const ets_time_table *times = finder->times;
    double tokens = times->late_position - times->early_position;
    if (!(tokens > 0)) {
        return;
    }
    ets_culprits culprits = ets_rank_culprits(finder, growth_of),
                 sizes = ets_rank_culprits(finder, typical_if_growing);
    ets_culprits growing = {0};
    double least_part = times->stalls.runs > times->runs.count / 2 ? 0.5 : 0.15;
    double growth = 0;
    for (size_t i = 0;
         i < culprits.count && culprits.items[i].amount * tokens >= notable_growth / 4 * times->typical;
         i++) {
        if (culprits.items[i].amount * tokens >= least_part * amount_named(sizes, culprits.items[i].name)) {
            ETS_PUSH(finder->arena, growing, culprits.items[i]);
            growth += culprits.items[i].amount;
        }
    }
    const char *range =
        ets_format(finder->arena, "%s %.0f to %.0f", times->kind.is_stage_inferred ? "step" : "position",
                   times->early_position, times->late_position);
    finder->has_growth = growing.count > 0;
    if (!finder->has_growth) {
        ETS_FIND(finder, "No row grows clearly from %s.", range);
        return;
    }
    ETS_FIND(finder, "From %s, a step grows by %s (%s) for each 100 tokens, in %s.", range,
             ets_time_text(finder, growth * 100),
             ets_format_share(finder->arena, growth * 100 / times->typical),
             describe_places(finder, growing));
}

/* The first and last quarters of the runs must differ in their medians and hardly overlap. */
void ets_find_drift(ets_finder *finder) {
    size_t runs = finder->times->runs.count;
    if (runs < FEWEST_RUNS_FOR_DRIFT || finder->has_growth) {
        return;
    }
    size_t count = runs / 4;
    const double *early = sorted_totals(finder, 0, count);
    const double *late = sorted_totals(finder, runs - count, count);
    double before = ets_percentile(early, count, 50);
    double after = ets_percentile(late, count, 50);
    bool slows = ets_percentile(late, count, 25) > ets_percentile(early, count, 75);
    bool speeds = ets_percentile(late, count, 75) < ets_percentile(early, count, 25);
    if ((slows || speeds) && fabs(after - before) >= notable_drift * before) {
        ETS_FIND(
            finder,
            "Runs drift %s: the median goes from %s in the first %zu to %s in the last %zu. See --by run.",
            slows ? "slower" : "faster", ets_time_text(finder, before), count, ets_time_text(finder, after),
            count);
    }
}
