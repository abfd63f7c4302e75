#include "formats/inputs.h"

#include <string.h>

#include "formats/containers/gzip.h"
#include "formats/traces/console.h"
#include "formats/traces/etdump.h"
#include "formats/traces/journal.h"
#include "formats/unreadable.h"

static ets_status refuse_second(const char *file, const char *kind, const char *first, ets_error *error) {
    return ets_fail(error, ETS_INVALID_ARGUMENT,
                    "%s: only one %s can be given to this command, and %s is one too", file, kind, first);
}

ets_status ets_require_one_model(const ets_inputs *inputs, ets_error *error) {
    if (inputs->programs.count > 1) {
        return refuse_second(inputs->programs.items[1]->file, "program", inputs->program->file, error);
    }
    return inputs->etrecords.count > 1
               ? refuse_second(inputs->etrecords.items[1]->file, "ETRecord", inputs->etrecord->file, error)
               : ETS_OK;
}

static ets_status add_program(const ets_source *source, ets_inputs *inputs) {
    ets_program *program = ETS_NEW(source->arena, ets_program, 1);
    ETS_TRY(ets_read_program(source, program));
    ETS_PUSH(source->arena, inputs->programs, program);
    inputs->program = inputs->programs.items[0];
    return ETS_OK;
}

static ets_status add_bundle(const ets_source *source, ets_inputs *inputs) {
    ets_bundle *bundle = ETS_NEW(source->arena, ets_bundle, 1);
    ETS_TRY(ets_read_bundle(source, bundle));
    ets_source inner = *source;
    inner.bytes = bundle->program;
    ETS_TRY(add_program(&inner, inputs));
    inputs->bundle = inputs->programs.count == 1 ? bundle : inputs->bundle;
    return ETS_OK;
}

static ets_status add_etrecord(const ets_source *source, ets_inputs *inputs) {
    ets_etrecord *etrecord = ETS_NEW(source->arena, ets_etrecord, 1);
    ETS_TRY(ets_read_etrecord(source, etrecord));
    ETS_PUSH(source->arena, inputs->etrecords, etrecord);
    inputs->etrecord = inputs->etrecords.items[0];
    return ETS_OK;
}

static ets_status add_data_file(const ets_source *source, ets_inputs *inputs) {
    ets_data_file file;
    ETS_TRY(ets_read_data_file(source, &file));
    ETS_PUSH(source->arena, inputs->data_files, file);
    return ETS_OK;
}

static ets_status add_etdump(const ets_source *source, ets_inputs *inputs) {
    return ets_read_etdump(source, &inputs->trace);
}

static ets_status add_journal(const ets_source *source, ets_inputs *inputs) {
    return ets_read_journal(source, &inputs->trace);
}

static ets_status add_console(const ets_source *source, ets_inputs *inputs) {
    size_t first = inputs->trace.tracks.count;
    ETS_TRY(ets_read_console(source, &inputs->trace));
    for (size_t i = first; i < inputs->trace.tracks.count; i++) {
        inputs->trace.tracks.items[i].growth = (ets_growth){true}; /* Its tracks are decoded copies. */
    }
    return ETS_OK;
}

typedef struct format {
    bool (*recognises)(ets_bytes bytes);
    ets_input_reader add;
    bool is_trace;
} format;

/* The last two search the whole file, so they come after those that are known by their first bytes. */
static const format formats[] = {
    {ets_is_etdump, add_etdump, true},   {ets_is_program, add_program},   {ets_is_bundle, add_bundle},
    {ets_is_data_file, add_data_file},   {ets_is_etrecord, add_etrecord}, {ets_is_journal, add_journal, true},
    {ets_is_console, add_console, true},
};

static const format *format_of(ets_bytes bytes) {
    for (size_t i = 0; bytes.size && i < ETS_COUNT(formats); i++) {
        if (formats[i].recognises(bytes)) {
            return &formats[i];
        }
    }
    return NULL;
}

bool ets_is_trace(ets_bytes bytes) {
    const format *found = format_of(bytes);
    return found && found->is_trace;
}

ets_status ets_require_chosen_runs(const ets_inputs *inputs, size_t run_count, ets_error *error) {
    if ((!inputs->first_run && !inputs->run_count) || inputs->first_run < run_count) {
        return ETS_OK;
    }
    return ets_fail(error, ETS_NOT_FOUND, "%s: has no run %" PRIu32 "; it has %zu, numbered from 0",
                    inputs->trace.tracks.items[0].file, inputs->first_run, run_count);
}

ets_status ets_inputs_add(ets_arena *arena, ets_inputs *inputs, const char *name, ets_bytes bytes,
                          ets_error *error) {
    ets_source source = {
        name, bytes, arena, &inputs->warnings, error, ets_find_mapping(&inputs->mappings, bytes)};
    ets_arena_set_task(arena, "reading %s", name);
    if (ets_is_gzip(bytes)) {
        ETS_TRY(ets_gunzip(&source, &source.bytes));
        source.mapping = (ets_mapping){0};
    }
    const format *found = format_of(source.bytes);
    if (found) {
        ets_trace before = inputs->trace;
        ets_status status = ets_read_or_blame_transfer(&source, inputs, found->add);
        status = status == ETS_OK ? ets_limit_trace_names(&source, &inputs->trace) : status;
        if (status != ETS_OK) {
            ets_roll_back_trace(&inputs->trace, &before);
        }
        return status;
    }
    ets_runtime_log log;
    if (!ets_read_runtime_log(&source, &log)) {
        return ets_refuse_unknown(&source);
    }
    ETS_PUSH(arena, inputs->logs, log);
    return ETS_OK;
}
