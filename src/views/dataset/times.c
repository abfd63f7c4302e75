/* The tables of runs, of sites and of histograms, which all come from the one table. */
#include "analysis/report/titles.h"
#include "views/dataset/dataset.h"

/* clang-format off */
#define KIND_FIELDS(FIELD, group, kind, sizes) \
    FIELD(phase, text, ETS_IN_CSV, ets_phase_name((group)->phase), "load or execute.") \
    FIELD(method, text, ETS_IN_CSV, (group)->method.name, "The method that ran.") \
    FIELD(stage, text, ETS_IN_CSV, ets_stage_name((kind)->stage), "prefill or decode.") \
    FIELD(threads, index, ETS_IN_CSV, (kind)->threads ? (int64_t)(kind)->threads : -1, "That it ran on.") \
    FIELD(size_class, index, ETS_IN_CSV, ets_size_class(sizes), \
          "The elements of its inputs, rounded up to a power of two.")
#define RUN_KIND_FIELD(FIELD, number) \
    FIELD(run_kind, index, ETS_IN_CSV, number, "Numbers the track's kinds of run, to join its tables by.")
/* clang-format on */

/* ---- Runs ---- */

typedef struct run_row {
    const ets_track_part *part;
    uint32_t index;
    const ets_run *run;
    const ets_group *group;
    ets_run_kind kind; /* With the run's own sizes. */
    int64_t kind_number;
    double time;
} run_row;

/* clang-format off */
#define RUN_FIELDS(FIELD) \
    ETS_TRACK_FIELD(FIELD, row->part) \
    ETS_RUN_FIELDS(FIELD, row->part, row->index) \
    RUN_KIND_FIELD(FIELD, row->kind_number) \
    KIND_FIELDS(FIELD, row->group, &row->kind, row->kind.largest) \
    FIELD(inputs, text, ETS_IN_CSV, ets_describe_inputs(arena, &row->kind), "The sizes of its inputs.") \
    FIELD(position, index, ETS_IN_CSV, ets_block_of_run(row->part->analysis, row->index)->position, \
          "How many tokens a language model had been given before it.") \
    FIELD(state, text, ETS_IN_CSV, ets_run_state_name(row->run->state), "complete, warm-up, cut, failed or unfinished.") \
    FIELD(unit, text, ETS_IN_CSV, ets_unit_name(row->group->unit), "ns, cycles or ticks.") \
    FIELD(time, number, ETS_IN_CSV, row->time, "How long it took, or as much of it as was recorded.") \
    FIELD(bucket, number, ETS_IN_CSV, isfinite(row->time) ? ets_bucket_middle(row->time) : NAN, \
          "The middle of the bucket that holds that time, which is within 0.8 % of it.")
/* clang-format on */
ETS_DEFINE_FIELDS(run_fields, run_row, row, RUN_FIELDS);

static void measure(ets_track_writer *writer, ets_time_tables *tables) {
    ets_measure_tables(writer->arena, tables);
    ETS_APPEND(writer->arena, writer->warnings, tables->warnings);
}

static void put_runs(ets_track_writer *writer) {
    const ets_analysis *analysis = writer->part.analysis;
    ets_time_tables *tables = ets_plan_track_tables(writer->arena, &writer->part);
    measure(writer, tables);
    for (uint32_t i = 0; i < analysis->runs.count; i++) {
        const ets_run *run = ets_run_at(analysis, i);
        run_row row = {&writer->part, i, run, &analysis->groups.items[run->group], .kind_number = -1, NAN};
        uint32_t table = tables->table_of_run[i];
        if (table != ETS_NONE) {
            row.kind = tables->list.items[table].kind;
            row.time = tables->run_totals[i];
            /* A run that is not complete may have been filed under a kind that is not its own. */
            row.kind_number = run->state == ETS_STATE_COMPLETE ? (int64_t)table : -1;
            row.kind.stage = run->state == ETS_STATE_COMPLETE ? row.kind.stage : ETS_NO_STAGE;
        }
        row.kind.smallest = row.kind.largest =
            ets_block_sizes(analysis->trace, ets_block_of_run(analysis, i));
        ets_put_row(writer->out, &run_fields, &row);
    }
}

const ets_dataset_view ets_runs_view = {&run_fields, put_runs};

/* ---- Sites, and their histograms ---- */

typedef struct site_row {
    const ets_track_part *part;
    const ets_time_table *table;
    int64_t kind_number;
    const ets_row_sums *sums;
    size_t index; /* Among the table's rows, and among the sums. */
    const ets_site_time *time;
    const ets_place *place;
    ets_summary self;
    double bucket; /* These two are for a histogram. */
    int64_t count;
} site_row;

/* Measures the track with a sum for each row, and calls `put` with each. */
static void visit_sites(ets_track_writer *writer, void (*put)(ets_track_writer *writer, site_row *row)) {
    ets_arena *arena = writer->arena;
    ets_time_tables *tables = ets_plan_track_tables(arena, &writer->part);
    for (size_t i = 0; i < tables->list.count; i++) {
        ets_time_table *table = &tables->list.items[i];
        uint32_t *itself = ETS_NEW(arena, uint32_t, table->rows.count);
        for (uint32_t j = 0; j < table->rows.count; j++) {
            itself[j] = j;
        }
        ets_add_row_sums(arena, table, itself, table->rows.count);
    }
    measure(writer, tables);
    for (size_t i = 0; i < tables->list.count; i++) {
        const ets_time_table *table = &tables->list.items[i];
        const ets_row_sums *sums = table->sums.items[0];
        double *scratch = ETS_NEW(arena, double, sums->sample_count), p99 = 0;
        for (size_t j = 0; j < table->rows.count; j++) {
            const ets_site_time *time = &table->rows.items[j];
            const ets_place *place = &writer->part.places[time->site - tables->analysis->sites.items];
            if (time->site->reading.timing != ETS_TIMING_IGNORED) {
                put(writer, &(site_row){&writer->part, table, (int64_t)i, sums, j, time, place,
                                        ets_summarise_sum(sums, j, scratch, &p99)});
            }
        }
    }
}

#define KIND (&row->table->kind)
/* clang-format off */
#define SITE_FIELDS(FIELD) \
    ETS_TRACK_FIELD(FIELD, row->part) \
    RUN_KIND_FIELD(FIELD, row->kind_number) \
    KIND_FIELDS(FIELD, KIND->group, KIND, KIND->largest) \
    ETS_SITE_FIELDS(FIELD, row->time->site, row->place) \
    FIELD(runs, integer, ETS_IN_CSV, (int64_t)row->table->runs.count, "The complete runs that its figures are of.") \
    FIELD(calls, number, ETS_IN_CSV, row->time->calls, "Its spans in one run, on average.") \
    FIELD(typical, number, ETS_IN_CSV, row->time->typical, "Its self time in a run, with stalls left out.") \
    FIELD(mean, number, ETS_IN_CSV, row->self.mean, "The mean of its self time in a run.") \
    FIELD(stddev, number, ETS_IN_CSV, row->self.stddev, "That time's standard deviation across the runs.") \
    FIELD(min, number, ETS_IN_CSV, row->self.min, "Its least.") \
    FIELD(max, number, ETS_IN_CSV, row->self.max, "Its greatest.") \
    FIELD(flops, positive, ETS_IN_CSV, row->time->flops, "Its FLOPs in one run.") \
    FIELD(bytes, positive, ETS_IN_CSV, row->time->bytes, "The least that it reads and writes in one run.")

#define HISTOGRAM_FIELDS(FIELD) \
    ETS_TRACK_FIELD(FIELD, row->part) \
    RUN_KIND_FIELD(FIELD, row->kind_number) \
    FIELD(site_key, text, ETS_IN_CSV, row->place->key, "As in the table of sites.") \
    FIELD(bucket, number, ETS_IN_CSV, row->bucket, "The middle of a bucket. Buckets are the same in every trace.") \
    FIELD(runs, integer, ETS_IN_CSV, row->count, "The runs in which the site's self time was in that bucket.")
/* clang-format on */
ETS_DEFINE_FIELDS(site_fields, site_row, row, SITE_FIELDS);
ETS_DEFINE_FIELDS(histogram_fields, site_row, row, HISTOGRAM_FIELDS);

static void put_site(ets_track_writer *writer, site_row *row) {
    ets_put_row(writer->out, &site_fields, row);
}

static void put_histogram(ets_track_writer *writer, site_row *row) {
    ets_arena *scratch = ets_arena_open_child(writer->arena);
    const ets_row_sums *sums = row->sums;
    ets_distribution times = sums->distributions ? sums->distributions[row->index] : (ets_distribution){0};
    for (size_t i = 0; !sums->distributions && i < sums->sample_count; i++) {
        ets_distribution_add(scratch, &times, sums->samples[row->index * sums->sample_count + i]);
    }
    for (int32_t i = 0; i < times.bucket_count; i++) {
        if (times.buckets[i]) {
            row->bucket = ets_distribution_middle(&times, i);
            row->count = times.buckets[i];
            ets_put_row(writer->out, &histogram_fields, row);
        }
    }
    ets_arena_close(scratch);
}

static void put_sites(ets_track_writer *writer) {
    visit_sites(writer, put_site);
}

static void put_histograms(ets_track_writer *writer) {
    visit_sites(writer, put_histogram);
}

const ets_dataset_view ets_sites_view = {&site_fields, put_sites};
const ets_dataset_view ets_histograms_view = {&histogram_fields, put_histograms};
