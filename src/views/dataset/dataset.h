/* The tables for other engines. Each is written a track at a time. */
#ifndef ETS_VIEWS_DATASET_DATASET_H
#define ETS_VIEWS_DATASET_DATASET_H

#include "analysis/dataset/tracks.h"
#include "views/labels/label.h"

/* What the rows of one track are written with. */
typedef struct ets_track_writer {
    ets_writer *out;
    ets_arena *arena; /* It is closed after the track. */
    ets_track_part part;
    ets_texts warnings; /* Those that the table adds. */
} ets_track_writer;

typedef struct ets_dataset_view {
    const ets_fields *fields;
    void (*put_rows)(ets_track_writer *writer);
} ets_dataset_view;

extern const ets_dataset_view ets_tracks_view, ets_labels_view, ets_runs_view, ets_sites_view,
    ets_histograms_view, ets_failures_view, ets_spans_view;

/* clang-format off */
#define ETS_TRACK_FIELD(FIELD, part) \
    FIELD(track, integer, ETS_IN_CSV, (part)->index, "Its track, numbered through the traces from 0.")

#define ETS_RUN_FIELDS(FIELD, part, index) \
    FIELD(run, integer, ETS_IN_CSV, (part)->first_run + (index), "Its run, numbered through the traces from 0.") \
    FIELD(run_key, integer, ETS_IN_CSV, ets_run_key((part)->analysis, index), \
          "Tells the run from the others of its recording, and is the same in each save of that.")

#define ETS_PLACE_FIELDS(FIELD, place) \
    FIELD(module, text, ETS_IN_CSV, (place)->module, "The path of the innermost module that holds all of it.") \
    FIELD(source_file, text, ETS_IN_CSV, (place)->frame.file, "The file of its source line, if it has one line.") \
    FIELD(line, index, ETS_IN_CSV, (place)->line_key ? (int64_t)(place)->frame.line : -1, "That line's number.") \
    FIELD(line_text, text, ETS_IN_CSV, (place)->frame.text, "That line's text.") \
    FIELD(line_key, text, ETS_IN_CSV, (place)->line_key, "Names that line, even after it has moved in its file.")

#define ETS_SITE_FIELDS(FIELD, site, place) \
    FIELD(site_key, text, ETS_IN_CSV, (place)->key, "Names the site within its method, in every trace and build.") \
    FIELD(op, text, ETS_IN_CSV, (site)->op, "Its operator or kernel.") \
    FIELD(kind, text, ETS_IN_CSV, ets_row_kind_name(ets_site_kind(site)), \
          "kernel, delegated, delegate_overhead, framework or counter.") \
    FIELD(backend, text, ETS_IN_CSV, (site)->label.backend, "The backend that ran it.") \
    FIELD(instruction, index, ETS_IN_CSV, (site)->event->chain < 0 ? -1 : (site)->event->instruction, \
          "Its instruction, in this build.") \
    ETS_PLACE_FIELDS(FIELD, place) \
    FIELD(attribution, text, ETS_IN_CSV, ets_attribution_name((site)->label.attribution), \
          "How sure its module and line are: exact, inferred, inserted, partition or none.") \
    FIELD(unit, text, ETS_IN_CSV, ets_unit_name((site)->unit), "ns, cycles, ticks, bytes or count.") \
    FIELD(counted, flag, ETS_IN_CSV, (site)->counted, "Whether its self time is part of the run's time.")
/* clang-format on */

#endif
