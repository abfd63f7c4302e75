/* A trace with its companions, each recognised by content. */
#ifndef ETS_FORMATS_INPUTS_H
#define ETS_FORMATS_INPUTS_H

#include "formats/etrecord/etrecord.h"
#include "formats/program/bundle.h"
#include "formats/program/data_file.h"
#include "formats/program/program.h"
#include "formats/traces/runtime_log.h"
#include "formats/traces/trace.h"

/* A bad file among many, which was left out. */
typedef struct ets_skipped_file {
    const char *file, *reason;
} ets_skipped_file;

/* Zeroed, it is empty. What was not given stays NULL or empty. */
typedef struct ets_inputs {
    ets_trace trace;
    ETS_LIST(ets_runtime_log) logs; /* ExecuTorch's own, which hold no trace. */
    ETS_LIST(const ets_program *) programs;
    ETS_LIST(const ets_etrecord *) etrecords;
    const ets_program *program; /* These are the first of each. */
    const ets_bundle *bundle;
    const ets_etrecord *etrecord;
    ets_data_files data_files;
    const char *debug_buffer_file;
    ets_bytes debug_buffer;
    ets_mappings mappings; /* Those of the files that are mapped. */
    double tick_rate;      /* The user's, which overrides the tracks'; 0 if not given. */
    double delegate_tick_rate;
    const char *kernel_names;      /* The text of the user's list. */
    uint32_t first_run, run_count; /* Those that the user chose. A count of 0 is all from the first on. */
    ETS_LIST(ets_skipped_file) skipped;
    ets_keys shelved_texts; /* Those that shelved tracks point to. */
    ets_texts warnings;
} ets_inputs;

/* In Hz; 0 if unknown. */
static inline double ets_tick_rate(const ets_inputs *inputs, const ets_track *track) {
    return inputs->tick_rate > 0 ? inputs->tick_rate : track->tick_rate;
}

static inline bool ets_run_is_chosen(const ets_inputs *inputs, size_t run) {
    return run >= inputs->first_run && (!inputs->run_count || run - inputs->first_run < inputs->run_count);
}

/* Fails if the user chose runs, and a trace of `run_count` has none of them. */
ets_status ets_require_chosen_runs(const ets_inputs *inputs, size_t run_count, ets_error *error);

static inline bool ets_has_several_models(const ets_inputs *inputs) {
    return inputs->programs.count > 1 || inputs->etrecords.count > 1;
}

/* Fails if there are several programs or several ETRecords, for a question that is about one. */
ets_status ets_require_one_model(const ets_inputs *inputs, ets_error *error);

/* Whether ets_inputs_add would read the bytes as a trace, leaving gzip aside. */
bool ets_is_trace(ets_bytes bytes);

/* Reads `bytes`, which must live as long as `arena`, as whatever they are. On failure it adds no run and no
 * companion. */
ets_status ets_inputs_add(ets_arena *arena, ets_inputs *inputs, const char *name, ets_bytes bytes,
                          ets_error *error);

#endif
