#include "analysis/inspector/inspect.h"

#include <math.h>
#include <string.h>

#include "analysis/numerics/statistics.h"

static const struct {
    const char *name;
    double per_second;
} SCALES[] = {
    [ETS_SCALE_DEFAULT] = {"ms", 1e3}, [ETS_SCALE_NS] = {"ns", 1e9}, [ETS_SCALE_US] = {"us", 1e6},
    [ETS_SCALE_MS] = {"ms", 1e3},      [ETS_SCALE_S] = {"s", 1},     [ETS_SCALE_CYCLES] = {"cycles", 1},
};

typedef struct measurer {
    ets_inspect *inspect;
    const ets_trace *trace;
    double *factors; /* By track: ticks in one unit of the target scale. */
    ETS_LIST(double) sorted;
    size_t backward_spans;
} measurer;

const char *ets_inspect_target_name(const ets_inspect *inspect) {
    return SCALES[inspect->options.target].name;
}

bool ets_inspect_row_is_printed(const ets_inspect_row *row) {
    return !strstr(row->shown.name, "OPERATOR_CALL");
}

bool ets_inspect_row_is_delegated(const ets_inspect_row *row) {
    return row->shown.delegate_id != -1 || row->shown.delegate_name;
}

static double factor_of(const ets_inspect *inspect, const ets_track *track) {
    double source = SCALES[inspect->options.source].per_second;
    if (inspect->options.source == ETS_SCALE_DEFAULT) {
        source = inspect->inputs->tick_rate > 0 ? inspect->inputs->tick_rate
                 : track->tick_rate > 0         ? track->tick_rate
                                                : SCALES[ETS_SCALE_NS].per_second;
    }
    return source / SCALES[inspect->options.target].per_second;
}

static measurer new_measurer(ets_inspect *inspect) {
    const ets_trace *trace = &inspect->inputs->trace;
    measurer in = {inspect, trace, .factors = ETS_NEW(inspect->arena, double, trace->tracks.count)};
    for (size_t i = 0; i < trace->tracks.count; i++) {
        in.factors[i] = factor_of(inspect, ets_track_at(trace, i));
    }
    return in;
}

static double duration_of(measurer *in, const ets_inspect_row *row, size_t sample) {
    uint64_t start = row->starts.items[sample], end = row->ends.items[sample];
    uint32_t track = row->tracks.count ? row->tracks.items[sample] : 0;
    bool is_delegated = ets_inspect_row_is_delegated(row);
    double factor = in->factors[track];
    if (start <= end) {
        /* The Inspector scales a delegated event's ends before it subtracts, which shows in the last bits. */
        return is_delegated ? (double)end / factor - (double)start / factor : (double)(end - start) / factor;
    }
    uint32_t width = is_delegated ? 0 : ets_track_at(in->trace, track)->clock_width;
    uint64_t ticks = ets_ticks_between(start, end, width);
    if (ticks > INT64_MAX || !ticks) {
        in->backward_spans++;
        return 0;
    }
    return (double)ticks / factor;
}

static void gather_metadata(const measurer *in, ets_inspect_row *row) {
    const uint8_t **data = ETS_NEW(in->inspect->arena, const uint8_t *, row->starts.count);
    size_t *sizes = ETS_NEW(in->inspect->arena, size_t, row->starts.count);
    for (size_t i = 0; i < row->metadata.count; i++) {
        data[i] = row->metadata.items[i].data;
        sizes[i] = row->metadata.items[i].size;
    }
    row->shown.metadata = data;
    row->shown.metadata_sizes = sizes;
}

static void summarise(measurer *in, ets_inspected_event *shown) {
    size_t count = shown->sample_count;
    if (!count) {
        shown->p10 = shown->p50 = shown->p90 = shown->mean = shown->min = shown->max = NAN;
        return;
    }
    ETS_RESERVE(in->inspect->arena, in->sorted, count);
    double *sorted = memcpy(in->sorted.items, shown->samples, count * sizeof *sorted);
    ets_sort_samples(sorted, count);
    shown->p10 = ets_percentile(sorted, count, 10);
    shown->p50 = ets_percentile(sorted, count, 50);
    shown->p90 = ets_percentile(sorted, count, 90);
    shown->mean = ets_mean(shown->samples, count);
    shown->min = sorted[0];
    shown->max = sorted[count - 1];
}

static void measure(measurer *in, ets_inspect_row *row) {
    size_t count = row->starts.count;
    double *samples = ETS_NEW(in->inspect->arena, double, count);
    for (size_t i = 0; i < count; i++) {
        samples[i] = duration_of(in, row, i);
    }
    row->shown.sample_count = count;
    row->shown.samples = samples;
    row->shown.starts = row->starts.items;
    row->shown.ends = row->ends.items;
    summarise(in, &row->shown);
    if (row->metadata.count) {
        gather_metadata(in, row);
    }
}

/* Returns how many spans end before they start. */
static size_t measure_all(ets_inspect *inspect) {
    measurer in = new_measurer(inspect);
    for (size_t i = 0; i < inspect->blocks.count; i++) {
        ets_inspect_block *block = &inspect->blocks.items[i];
        const ets_inspected_event **events =
            ETS_NEW(inspect->arena, const ets_inspected_event *, block->rows.count);
        for (size_t j = 0; j < block->rows.count; j++) {
            measure(&in, &block->rows.items[j]);
            events[j] = &block->rows.items[j].shown;
        }
        block->shown.events = events;
        block->shown.event_count = block->rows.count;
    }
    return in.backward_spans;
}

/* The table has one unit for all its rows, so it cannot be right for those in another. */
static void warn_of_other_units(ets_inspect *inspect) {
    const ets_analysis *analysis = inspect->analysis;
    for (size_t i = 0; i < analysis->sites.count; i++) {
        const ets_site *site = &analysis->sites.items[i];
        bool is_rescaled = site->reading.scale != 0 && site->reading.scale != 1;
        if (site->reading.timing != ETS_TIMING_IGNORED &&
            (site->unit != analysis->groups.items[site->group].unit || is_rescaled)) {
            ets_add_text(inspect->arena, &inspect->warnings,
                         "some delegated events, such as \"%s\", are not measured on the host's "
                         "clock, yet are scaled here as if they were; `etscope report` gives each "
                         "its own unit",
                         site->name);
            return;
        }
    }
}

/* An ETDump never knows its clock's rate, and the Inspector's users expect no word of that. */
static const char *doubt_about_scale(const ets_inspect *inspect, const ets_track *track) {
    ets_time_scale source = inspect->options.source;
    if (!track->is_journal || source == ETS_SCALE_CYCLES) {
        return NULL;
    }
    if (source == ETS_SCALE_DEFAULT && track->tick_rate <= 0 && inspect->inputs->tick_rate <= 0) {
        return ets_format(inspect->arena,
                          "%s: its clock has no known rate, so ticks are assumed to be ns; for the ticks "
                          "themselves, make both time scales cycles",
                          track->file);
    }
    if (source != ETS_SCALE_DEFAULT && track->tick_rate > 0 &&
        track->tick_rate != SCALES[source].per_second) {
        return ets_format(inspect->arena,
                          "%s: its clock ticks %.0f times a second, yet the source time scale is %s; leave "
                          "that out for true times",
                          track->file, track->tick_rate, SCALES[source].name);
    }
    return NULL;
}

static void warn_of_doubtful_scale(ets_inspect *inspect) {
    const ets_trace *trace = &inspect->inputs->trace;
    for (size_t i = 0; i < trace->tracks.count; i++) {
        const char *doubt = doubt_about_scale(inspect, ets_track_at(trace, i));
        if (doubt) {
            ETS_PUSH(inspect->arena, inspect->warnings, doubt);
            return;
        }
    }
}

static ets_status check_request(const ets_inputs *inputs, const ets_inspect_options *options,
                                ets_error *error) {
    if ((size_t)options->source >= ETS_COUNT(SCALES) || (size_t)options->target >= ETS_COUNT(SCALES)) {
        return ets_fail(error, ETS_INVALID_ARGUMENT, "unknown time scale");
    }
    if ((options->source == ETS_SCALE_CYCLES) != (options->target == ETS_SCALE_CYCLES)) {
        return ets_fail(error, ETS_INVALID_ARGUMENT,
                        "cycles must be both the source and the target time scale, or neither");
    }
    if (options->requires_etrecord && !inputs->etrecord && !inputs->bundle) {
        return ets_fail(error, ETS_INVALID_ARGUMENT, "%s: is a %s, not an ETRecord",
                        inputs->program ? inputs->program->file : ETS_LAST(inputs->trace.tracks).file,
                        inputs->program ? "program" : "trace");
    }
    return ets_require_one_model(inputs, error);
}

ets_status ets_inspect_inputs(ets_arena *arena, const ets_inputs *inputs, const ets_inspect_options *options,
                              ets_inspect *inspect, ets_error *error) {
    ETS_TRY(check_request(inputs, options, error));
    *inspect = (ets_inspect){arena, inputs, *options, .analysis = ets_analyse(arena, inputs)};
    ETS_APPEND(arena, inspect->warnings, inspect->analysis->warnings);
    ets_inspect_group(inspect);
    size_t backward = measure_all(inspect);
    if (backward) {
        ets_add_text(arena, &inspect->warnings,
                     "%zu span%s ended before starting, with a duration taken as 0", backward,
                     ets_plural(backward));
    }
    warn_of_doubtful_scale(inspect);
    if (!options->converts_delegated) {
        warn_of_other_units(inspect);
    }
    ets_inspect_find_values(inspect);
    return ets_inspect_join(inspect, error);
}
