/* The table of failures. */
#include "analysis/dataset/failures.h"
#include "views/dataset/dataset.h"

typedef struct failure_row {
    const ets_track_part *part;
    const ets_track_failure *failure;
} failure_row;

static const char *name_of_code(const ets_incident *incident) {
    const ets_error_code *code = ets_incident_code(incident);
    return code ? code->name : NULL;
}

#define INCIDENT (&row->failure->incident)
/* clang-format off */
#define FAILURE_FIELDS(FIELD) \
    ETS_TRACK_FIELD(FIELD, row->part) \
    ETS_RUN_FIELDS(FIELD, row->part, INCIDENT->run) \
    FIELD(runs, index, ETS_IN_CSV, row->failure->runs ? (int64_t)row->failure->runs : -1, \
          "The track's runs that went wrong in this way, of which `run` is the latest.") \
    FIELD(status, text, ETS_IN_CSV, row->failure->status, "error, unfinished or nan.") \
    FIELD(phase, text, ETS_IN_CSV, ets_phase_name(INCIDENT->phase), "load or execute.") \
    FIELD(method, text, ETS_IN_CSV, INCIDENT->method, "The method that was called.") \
    FIELD(code, index, ETS_IN_CSV, INCIDENT->code == ETS_NONE ? -1 : (int64_t)INCIDENT->code, "ExecuTorch's error code.") \
    FIELD(error, text, ETS_IN_CSV, name_of_code(INCIDENT), "The code's name.") \
    FIELD(op, text, ETS_IN_CSV, INCIDENT->operator_name, "What was running, or is missing.") \
    FIELD(instruction, index, ETS_IN_CSV, INCIDENT->instruction, "The instruction that went wrong, in this build.") \
    ETS_PLACE_FIELDS(FIELD, &row->failure->place) \
    FIELD(rule, text, ETS_IN_CSV, INCIDENT->rule, "The name of the kind of failure.") \
    FIELD(cause, text, ETS_IN_CSV, INCIDENT->cause, "What went wrong.")
/* clang-format on */
ETS_DEFINE_FIELDS(failure_fields, failure_row, row, FAILURE_FIELDS);

static void put_failures(ets_track_writer *writer) {
    ets_track_failures failures = ets_find_track_failures(writer->arena, &writer->part, &writer->warnings);
    for (size_t i = 0; i < failures.count; i++) {
        ets_put_row(writer->out, &failure_fields, &(failure_row){&writer->part, &failures.items[i]});
    }
}

const ets_dataset_view ets_failures_view = {&failure_fields, put_failures};
