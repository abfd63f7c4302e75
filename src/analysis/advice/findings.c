#include "analysis/advice/findings.h"

#include <math.h>
#include <string.h>

#include "analysis/backends/backends.h"
#include "analysis/labels/describe.h"
#include "analysis/numerics/statistics.h"
#include "base/units.h"

static const double notable_share = 0.1;
static const double slow_first_run = 1.5; /* Times the median of the others. */
static const double notable_drift = 0.1;

enum {
    MOST_SPLITTERS = 3,
    FEWEST_RUNS_FOR_DRIFT = 12
};

typedef struct noticing {
    ets_arena *arena;
    const ets_analysis *analysis;
    const ets_report_table *table;
    const double *times;
    uint32_t skip;
    ets_texts findings;
} noticing;

#define NOTE(work, ...) ets_add_text((work)->arena, &(work)->findings, __VA_ARGS__)

static const char *amount(const noticing *work, double time) {
    return ets_format_amount(work->arena, time, work->table->group->unit);
}

static void notice_shares(noticing *work) {
    const ets_report_table *table = work->table;
    const double *shares = table->kind_shares;
    if (isnan(table->delegated_share)) {
        return;
    }
    if (!table->delegate_calls) {
        NOTE(work, "Nothing is delegated. A backend such as XNNPACK is often much faster than these kernels: "
                   "give its partitioner to to_edge_transform_and_lower.");
        return;
    }
    if (1 - table->delegated_share >= notable_share) {
        NOTE(work, "%s of the time is outside delegates: %s in kernels and %s in the framework.",
             ets_format_share(work->arena, 1 - table->delegated_share),
             ets_format_share(work->arena, shares[ETS_ROW_KERNEL]),
             ets_format_share(work->arena, shares[ETS_ROW_FRAMEWORK]));
    }
    if (table->inserted_share >= notable_share) {
        NOTE(work, "%s of the time goes to layout changes and conversions that the backend added.",
             ets_format_share(work->arena, table->inserted_share));
    }
}

/* One operator's calls between delegate calls. */
typedef struct splitter {
    const ets_site *slowest;
    double slowest_time, time;
    size_t calls;
} splitter;

typedef ETS_LIST(splitter) splitters;

static int compare_splitters(const void *a, const void *b) {
    return ETS_COMPARE(((const splitter *)b)->time, ((const splitter *)a)->time);
}

static splitters find_splitters(const noticing *work, const char **backend) {
    const ets_indices *sites = &work->table->sites;
    int32_t first = INT32_MAX;
    int32_t last = INT32_MIN;
    for (size_t i = 0; i < sites->count; i++) {
        const ets_site *site = &work->analysis->sites.items[sites->items[i]];
        if (site->role == ETS_ROLE_DELEGATE_CALL) {
            first = ETS_MIN(first, site->event->instruction);
            last = ETS_MAX(last, site->event->instruction);
            *backend = *backend ? *backend : site->label.backend;
        }
    }
    ets_keys names = {0};
    splitters found = {0};
    for (size_t i = 0; i < sites->count; i++) {
        const ets_site *site = &work->analysis->sites.items[sites->items[i]];
        double time = work->times[sites->items[i]] / (double)work->table->runs.count;
        if (site->role != ETS_ROLE_KERNEL || site->event->instruction <= first ||
            site->event->instruction >= last) {
            continue;
        }
        uint32_t index = ets_keys_add_text(work->arena, &names, site->op);
        if (index == found.count) {
            ETS_PUSH(work->arena, found, (splitter){site, time});
        }
        splitter *known = &found.items[index];
        *known = (splitter){time > known->slowest_time ? site : known->slowest,
                            ETS_MAX(time, known->slowest_time), known->time + time, known->calls + 1};
    }
    ETS_SORT(found, compare_splitters);
    return found;
}

/* The first input may be only a mask or an index. */
static const ets_shape *largest_input(const ets_label *label) {
    const ets_shape *largest = &label->shapes.items[0];
    for (size_t i = 1; i < label->shapes.count; i++) {
        const ets_shape *shape = &label->shapes.items[i];
        largest = ets_shape_elements(shape) > ets_shape_elements(largest) ? shape : largest;
    }
    return largest;
}

static void describe_splitter(noticing *work, const splitter *found) {
    ets_arena *arena = work->arena;
    const ets_label *label = &found->slowest->label;
    const char *text =
        ets_format(arena, "%s splits the partitions: %s (%s)", found->slowest->op, amount(work, found->time),
                   ets_format_share(arena, found->time / work->table->total.mean));
    if (found->calls > 1) {
        bool says_more = label->shapes.count || label->sources.count;
        text = ets_format(arena, "%s in %zu calls%s", text, found->calls, says_more ? ", the slowest" : "");
    }
    if (label->shapes.count) {
        const ets_shape *shape = largest_input(label);
        const char *type = ets_scalar_name(shape->type);
        text = ets_format(arena, "%s on %s %s", text, type ? type : "a tensor",
                          ets_describe_shape(arena, shape));
    }
    if (label->sources.count) {
        text = ets_format(arena, "%s at %s", text, ets_describe_sources(arena, label));
    }
    NOTE(work, "%s.", text);
}

static void notice_splitters(noticing *work) {
    const char *backend = NULL;
    splitters found = find_splitters(work, &backend);
    for (size_t i = 0; i < found.count && i < MOST_SPLITTERS; i++) {
        describe_splitter(work, &found.items[i]);
    }
    if (found.count) {
        NOTE(work, "%s", ets_partitioner_advice(backend));
    }
}

static const double *sorted_totals(const noticing *work, size_t first, size_t count) {
    double *sorted =
        memcpy(ETS_NEW(work->arena, double, count), work->table->totals + first, count * sizeof(double));
    ets_sort_samples(sorted, count);
    return sorted;
}

static void notice_slow_start(noticing *work) {
    const ets_report_table *table = work->table;
    if (table->runs.count < 3) {
        return;
    }
    size_t count = table->runs.count - 1;
    const double *others = sorted_totals(work, 1, count);
    double usual = ets_percentile(others, count, 50);
    if (usual > 0 && table->totals[0] >= slow_first_run * usual && table->totals[0] > others[count - 1]) {
        NOTE(work, "The first run took %s, %.1f times the median of the others; --skip %zu leaves it out.",
             amount(work, table->totals[0]), table->totals[0] / usual, (size_t)work->skip + 1);
    }
}

/* The first and last quarters of the runs must differ in their medians and hardly overlap. */
static void notice_drift(noticing *work) {
    size_t runs = work->table->runs.count;
    if (runs < FEWEST_RUNS_FOR_DRIFT) {
        return;
    }
    size_t count = runs / 4;
    const double *early = sorted_totals(work, 0, count);
    const double *late = sorted_totals(work, runs - count, count);
    double before = ets_percentile(early, count, 50);
    double after = ets_percentile(late, count, 50);
    bool slows = ets_percentile(late, count, 25) > ets_percentile(early, count, 75);
    bool speeds = ets_percentile(late, count, 75) < ets_percentile(early, count, 25);
    if ((slows || speeds) && fabs(after - before) >= notable_drift * before) {
        NOTE(work,
             "Runs drift %s: the median goes from %s in the first %zu to %s in the last %zu. See --by run.",
             slows ? "slower" : "faster", amount(work, before), count, amount(work, after), count);
    }
}

static void notice_tracing_cost(noticing *work) {
    const ets_analysis *analysis = work->analysis;
    const ets_run *run = &analysis->runs.items[work->table->runs.items[0]];
    uint32_t track = run->track;
    size_t spans = 0;
    bool has_tensors = false;
    for (size_t i = run->first_event; i < run->first_event + run->event_count; i++) {
        const ets_event *event = &analysis->trace->events.items[i];
        spans += event->type == ETS_EVENT_SPAN && !ets_event_is_delegated(event);
        has_tensors = has_tensors || (event->type == ETS_EVENT_VALUE && event->chain != -1);
    }
    double cost =
        (double)spans * analysis->trace->tracks.items[track].span_cost * analysis->tick_lengths[track];
    if (has_tensors) {
        NOTE(work, "Tensors were logged, and these times include that.");
    } else if (cost >= notable_share * work->table->total.mean) {
        NOTE(work, "The operators are so short that tracing them takes about %s of each run.",
             amount(work, cost));
    }
}

ets_texts ets_find_findings(ets_arena *arena, const ets_analysis *analysis, const ets_report_table *table,
                            const double *times, uint32_t skip) {
    noticing work = {arena, analysis, table, times, skip};
    notice_shares(&work);
    notice_splitters(&work);
    notice_slow_start(&work);
    notice_drift(&work);
    notice_tracing_cost(&work);
    return work.findings;
}
