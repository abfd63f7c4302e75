/* A stall makes a run long in one place, and in another place the next time. A larger input makes it long
 * nearly everywhere, and in the same places each time. So a run is of the long kind only if most of its sites
 * are slower even without its worst site, and the long runs are a kind only if they agree on where their time
 * goes. */
#include "analysis/table/long_runs.h"

#include <math.h>

#include "analysis/core/run_reader.h"
#include "analysis/numerics/statistics.h"

enum {
    FEWEST_OF_A_KIND = 3,
    COMPARED_RUNS = 7,
};

static const double clearly_longer = 4;
static const double slower_site = 2.5;

typedef struct run_comparer {
    ets_arena *scratch;
    const ets_analysis *analysis;
    const ets_group *group;
    ets_run_reader reader;
    double *times; /* By the group's site, in the run last read. Only the model's own work is kept. */
} run_comparer;

/* Roughly, and without reading the run; 0 for one that cannot be compared. */
static double length_of(const ets_analysis *analysis, uint32_t index) {
    const ets_run *run = ets_run_at(analysis, index);
    bool is_comparable = ets_ran_to_the_end(run) && !run->is_stepped;
    return is_comparable
               ? ets_block_of_run(analysis, index)->longest_span * analysis->tick_lengths[run->track]
               : 0;
}

static void read_times(run_comparer *comparer, uint32_t index) {
    memset(comparer->times, 0, comparer->group->sites.count * sizeof *comparer->times);
    ets_run_events run = ets_read_run(&comparer->reader, index, NULL);
    for (const ets_span_time *span = run.spans; span < run.spans + run.count; span++) {
        const ets_site *site = span->site == ETS_NONE ? NULL : &comparer->analysis->sites.items[span->site];
        if (site && site->counted && !site->wraps && site->role != ETS_ROLE_METHOD) {
            comparer->times[site->index_in_group] += span->self;
        }
    }
}

/* Each site's median time in a few of the runs. */
static const double *profile_of(run_comparer *comparer, ets_indices runs) {
    ets_indices sample = ets_sample_runs(comparer->scratch, runs, COMPARED_RUNS);
    size_t sites = comparer->group->sites.count;
    double *times = ets_allocate(comparer->scratch, sites, sample.count * sizeof(double));
    for (size_t i = 0; i < sample.count; i++) {
        read_times(comparer, sample.items[i]);
        for (size_t j = 0; j < sites; j++) {
            times[j * sample.count + i] = comparer->times[j];
        }
    }
    double *medians = ETS_NEW(comparer->scratch, double, sites);
    for (size_t i = 0; i < sites; i++) {
        ets_sort_samples(times + i * sample.count, sample.count);
        medians[i] = ets_percentile(times + i * sample.count, sample.count, 50);
    }
    return medians;
}

/* A run against a profile, without the site where it lost the most. */
typedef struct likeness {
    double time, profile_time, shared_time;
    size_t sites, slower_sites;
} likeness;

static likeness compare_run(run_comparer *comparer, const double *profile, uint32_t run) {
    read_times(comparer, run);
    const double *times = comparer->times;
    size_t worst = 0;
    for (size_t i = 0; i < comparer->group->sites.count; i++) {
        worst = times[i] - profile[i] > times[worst] - profile[worst] ? i : worst;
    }
    likeness found = {0};
    for (size_t i = 0; i < comparer->group->sites.count; i++) {
        if (i != worst && (times[i] > 0 || profile[i] > 0)) {
            found.time += times[i];
            found.profile_time += profile[i];
            found.shared_time += fmin(times[i], profile[i]);
            found.sites++;
            found.slower_sites += times[i] >= slower_site * profile[i];
        }
    }
    return found;
}

/* On a machine that is often slow for a while, a run must stand out from those spells too. */
static ets_indices keep_slower_throughout(run_comparer *comparer, const double *usual,
                                          ets_indices candidates) {
    ets_indices slower = {0}, kept = {0};
    ETS_LIST(double) slower_times = {0}, other_times = {0};
    for (size_t i = 0; i < candidates.count; i++) {
        likeness found = compare_run(comparer, usual, candidates.items[i]);
        if (found.time >= clearly_longer * found.profile_time && 2 * found.slower_sites > found.sites) {
            ETS_PUSH(comparer->scratch, slower, candidates.items[i]);
            ETS_PUSH(comparer->scratch, slower_times, found.time);
        } else {
            ETS_PUSH(comparer->scratch, other_times, found.time);
        }
    }
    ets_sort_samples(other_times.items, other_times.count);
    double least =
        other_times.count > slower.count ? 2 * ets_percentile(other_times.items, other_times.count, 50) : 0;
    for (size_t i = 0; i < slower.count; i++) {
        if (slower_times.items[i] >= least) {
            ETS_PUSH(comparer->scratch, kept, slower.items[i]);
        }
    }
    return kept;
}

/* Those that agree with most of the others; or none, unless there are enough of them. */
static ets_indices keep_agreeing(run_comparer *comparer, ets_indices runs) {
    const double *profile = profile_of(comparer, runs);
    ets_indices kept = {0};
    size_t complete = 0;
    for (size_t i = 0; i < runs.count; i++) {
        likeness found = compare_run(comparer, profile, runs.items[i]);
        if (found.shared_time >= fmax(found.time, found.profile_time) / 2) {
            ETS_PUSH(comparer->scratch, kept, runs.items[i]);
            complete += ets_run_at(comparer->analysis, runs.items[i])->state == ETS_STATE_COMPLETE;
        }
    }
    kept.count = complete >= FEWEST_OF_A_KIND && 2 * kept.count > runs.count ? kept.count : 0;
    return kept;
}

/* The length of a short run: nearly the least, since the short kind may be the rarer one. */
static double short_length(ets_arena *scratch, const ets_analysis *analysis, ets_indices runs) {
    ets_indices sample = ets_sample_runs(scratch, runs, 1024);
    ETS_LIST(double) lengths = {0};
    for (size_t i = 0; i < sample.count; i++) {
        if (length_of(analysis, sample.items[i]) > 0) {
            ETS_PUSH(scratch, lengths, length_of(analysis, sample.items[i]));
        }
    }
    ets_sort_samples(lengths.items, lengths.count);
    return lengths.count ? lengths.items[lengths.count / 10] : 0;
}

ets_indices ets_find_long_runs(ets_arena *arena, const ets_analysis *analysis, const ets_group *group,
                               ets_indices runs, bool are_expected) {
    ets_arena *scratch = ets_arena_open_child(arena);
    double threshold = clearly_longer * short_length(scratch, analysis, runs);
    ets_indices short_runs = {0}, candidates = {0}, long_runs = {0};
    for (size_t i = 0; i < runs.count; i++) {
        double length = length_of(analysis, runs.items[i]);
        if (length > 0) {
            ETS_PUSH(scratch, *(length < threshold ? &short_runs : &candidates), runs.items[i]);
        }
    }
    size_t fewest = are_expected ? 1 : FEWEST_OF_A_KIND;
    if (short_runs.count >= fewest && candidates.count >= fewest) {
        run_comparer comparer = {scratch, analysis, group,
                                 ets_open_run_reader(scratch, analysis, "comparing runs"),
                                 ETS_NEW(scratch, double, group->sites.count)};
        ets_indices found = keep_slower_throughout(&comparer, profile_of(&comparer, short_runs), candidates);
        found = are_expected ? found : keep_agreeing(&comparer, found);
        ETS_APPEND(arena, long_runs, found);
    }
    ets_arena_close(scratch);
    return long_runs;
}
