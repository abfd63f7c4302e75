/* The tables of tracks and of their labels. */
#include <inttypes.h>

#include "views/dataset/dataset.h"

typedef struct track_row {
    const ets_track_part *part;
    const char *program, *etrecord;
} track_row;

static const char *fingerprint_of(ets_arena *arena, const ets_track *track) {
    return track->fingerprint ? ets_format(arena, "%016" PRIx64, track->fingerprint) : NULL;
}

#define TRACK row->part->track
/* clang-format off */
#define TRACK_FIELDS(FIELD) \
    ETS_TRACK_FIELD(FIELD, row->part) \
    FIELD(file, text, ETS_IN_CSV, TRACK->file, "The trace that has it.") \
    FIELD(recording, text, ETS_IN_CSV, ets_recording_key(arena, TRACK), \
          "Names its recorder, if that had an id, and is the same in each of its saves.") \
    FIELD(fingerprint, text, ETS_IN_CSV, fingerprint_of(arena, TRACK), "Of the program that ran, if it was recorded.") \
    FIELD(program, text, ETS_IN_CSV, row->program, "The program that matched it.") \
    FIELD(etrecord, text, ETS_IN_CSV, row->etrecord, "The ETRecord that gave its modules and lines.") \
    FIELD(runs, integer, ETS_IN_CSV, row->part->run_count, "Its loads and executions.") \
    FIELD(dropped_spans, integer, ETS_IN_CSV, ets_clamp_count(TRACK->dropped.spans), \
          "Those that the recorder had no room for.")
/* clang-format on */
ETS_DEFINE_FIELDS(track_fields, track_row, row, TRACK_FIELDS);

static void put_track(ets_track_writer *writer) {
    const ets_analysis *analysis = writer->part.analysis;
    track_row row = {&writer->part};
    uint64_t fingerprint = writer->part.track->fingerprint;
    for (size_t i = 0; i < analysis->groups.count; i++) {
        const ets_group *group = &analysis->groups.items[i];
        const ets_program *program = group->runs.count ? group->model.program : NULL;
        /* A load has no instructions to be matched by. */
        if (program && (group->method.plan || program->fingerprint == fingerprint)) {
            row.program = program->file;
        }
        if (group->runs.count && group->method.etrecord) {
            row.etrecord = group->model.etrecord->file;
        }
    }
    ets_put_row(writer->out, &track_fields, &row);
}

const ets_dataset_view ets_tracks_view = {&track_fields, put_track};

typedef struct label_row {
    const ets_track_part *part;
    const ets_track_attribute_entry *attribute;
} label_row;

#define LABEL_FIELDS(FIELD)                                                             \
    ETS_TRACK_FIELD(FIELD, row->part)                                                   \
    FIELD(key, text, ETS_IN_CSV, row->attribute->key, "Such as device or app_version.") \
    FIELD(value, text, ETS_IN_CSV, row->attribute->value, "What the recording gave it.")
ETS_DEFINE_FIELDS(label_fields, label_row, row, LABEL_FIELDS);

static void put_labels(ets_track_writer *writer) {
    const ets_track *track = writer->part.track;
    for (size_t i = 0; i < track->attributes.count; i++) {
        ets_put_row(writer->out, &label_fields, &(label_row){&writer->part, &track->attributes.items[i]});
    }
}

const ets_dataset_view ets_labels_view = {&label_fields, put_labels};
