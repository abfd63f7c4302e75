/* A trace with its companions, each recognised by content. */
#ifndef ETS_FORMATS_INPUTS_H
#define ETS_FORMATS_INPUTS_H

#include "formats/etrecord/etrecord.h"
#include "formats/program/bundle.h"
#include "formats/program/data_file.h"
#include "formats/program/program.h"
#include "formats/traces/runtime_log.h"
#include "formats/traces/trace.h"

/* Zeroed, it is empty. What was not given stays NULL or empty. */
typedef struct ets_inputs {
    ets_trace trace;
    ETS_LIST(ets_runtime_log) logs; /* ExecuTorch's own, which hold no trace. */
    const ets_program *program;
    const ets_bundle *bundle;
    const ets_etrecord *etrecord;
    ets_data_files data_files;
    const char *debug_buffer_file;
    ets_bytes debug_buffer;
    ets_mappings mappings; /* Those of the files that are mapped. */
    double tick_rate;      /* The user's, which overrides the tracks'; 0 if not given. */
    ets_texts warnings;
} ets_inputs;

/* Reads `bytes`, which must live as long as `arena`, as whatever they are. */
ets_status ets_inputs_add(ets_arena *arena, ets_inputs *inputs, const char *name, ets_bytes bytes,
                          ets_error *error);

#endif
