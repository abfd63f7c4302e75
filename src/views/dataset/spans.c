/* The table of spans, each with its site's labels and its self time. */
#include "analysis/timeline/run_clock.h"
#include "views/dataset/dataset.h"

typedef struct span_row {
    const ets_track_part *part;
    uint32_t run, index;
    const ets_span_time *time;
    const ets_site *site;
    double start;
    bool is_open;
} span_row;

/* clang-format off */
#define SPAN_FIELDS(FIELD) \
    ETS_TRACK_FIELD(FIELD, row->part) \
    ETS_RUN_FIELDS(FIELD, row->part, row->run) \
    FIELD(span, integer, ETS_IN_CSV, row->index, "Its number among the run's events.") \
    FIELD(parent, index, ETS_IN_CSV, row->time->parent == ETS_NONE ? -1 : (int64_t)row->time->parent, \
          "The span that it lies in.") \
    ETS_SITE_FIELDS(FIELD, row->site, &row->part->places[row->time->site]) \
    FIELD(start, number, ETS_IN_CSV, row->start, "From the start of its run, if it is on the host's clock.") \
    FIELD(duration, number, ETS_IN_CSV, row->time->duration, "With the spans within it.") \
    FIELD(self, number, ETS_IN_CSV, row->time->self, "Without them.") \
    FIELD(open, flag, ETS_IN_CSV, row->is_open, "Whether it never ended.")
/* clang-format on */
ETS_DEFINE_FIELDS(span_fields, span_row, row, SPAN_FIELDS);

static void put_spans(ets_track_writer *writer) {
    const ets_analysis *analysis = writer->part.analysis;
    ets_run_reader reader = ets_open_run_reader(writer->arena, analysis, "listing spans");
    for (uint32_t run = 0; run < analysis->runs.count && !writer->out->failed; run++) {
        ets_arena *scratch = ets_arena_open_child(writer->arena);
        ets_run_view view = ets_read_run_view(&reader, run);
        const double *starts = ets_starts_in_run(scratch, &view);
        for (uint32_t i = 0; i < view.count; i++) {
            const ets_site *site = ets_site_in(&view, i);
            if (site && site->reading.timing != ETS_TIMING_IGNORED) {
                ets_put_row(writer->out, &span_fields,
                            &(span_row){&writer->part, run, i, &view.spans[i], site, starts[i],
                                        view.events[i].flags & ETS_EVENT_OPEN});
            }
        }
        ets_arena_close(scratch);
    }
}

const ets_dataset_view ets_spans_view = {&span_fields, put_spans};
